"""`quoth sync`, `quoth sources` and `quoth trim`."""

import sys
from os.path import abspath
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..client.calls import Call, route_to
from ..client.errors import ApiError
from ..wording import counted
from . import trim
from .output import Json, Yes, fail, print_json, progress_bar, say
from .remembering import UserId, Workspace
from .remote import connected, every_result

if TYPE_CHECKING:
    from ..syncing import Report

commands = typer.Typer()
sources = typer.Typer(no_args_is_help=True, help="List and remove synced folders.")

DEGRADED = 3  # The exit status of a command that worked, and found a source that is not ok.
NOTES_SHOWN = 20


@commands.command(rich_help_panel="Client")
def sync(
    folder: Annotated[Path, typer.Argument(help="A folder, or one file.", readable=False)],
    name: Annotated[str | None, typer.Option(help="The default is the folder's name.")] = None,
    user_id: UserId = None,
    shared: Annotated[bool, typer.Option("--shared", help="Let every user recall it.")] = False,
    scope: Annotated[str | None, typer.Option(help="An audience label.")] = None,
    workspace: Workspace = None,
    stale_after_days: Annotated[int | None, typer.Option(help="At first 7. 0 is never.")] = None,
    include: Annotated[list[str] | None, typer.Option(help="Read these too: '*.csv'.")] = None,
    exclude: Annotated[list[str] | None, typer.Option(help="As in .gitignore.")] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Send every file, even from another folder than before.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Keep a folder of Markdown, text or code in memory. Exits 3 if a file could not be read."""
    from ..syncing import Syncer, Unavailable

    name = name or Path(abspath(folder)).name  # noqa: PTH100 (A link keeps its own name.)
    options = {"shared": shared or None, "scope": scope, "workspace": workspace, "force": force}
    with connected() as server, progress_bar("Syncing") as progress:
        syncer = Syncer(server, folder, name, user_id, include or (), exclude or ())
        try:
            report = syncer.run(progress, stale_after_days=stale_after_days, **options)
        except Unavailable as error:
            fail(str(error))
        except ApiError as error:
            if error.field != "folder":
                raise
            fail(
                f"{error}. Give it another --name, or use --force if it has taken that one's place."
            )
    if as_json:
        print_json(vars(report))
    else:
        _print(report)
    raise typer.Exit(DEGRADED if report.problems else 0)


@sources.command("list")
def list_sources(
    user_id: Annotated[str | None, typer.Option(help="This user's alone.")] = None,
    as_json: Json = False,
) -> None:
    """Each source's health and last sync. Exits 3 if one is not ok."""
    with connected() as server:
        found = list(every_result(server, "sources", {"user_id": user_id}))
    if as_json:
        print_json(found)
    elif not found:
        say("There are no sources. Add one with `quoth sync FOLDER`.")
    else:
        width = max(len(source["name"]) for source in found)
        for source in found:
            when = source["synced_at"] and f"synced {source['synced_at'][:16]}Z"
            user = source["user_id"] and f"user {source['user_id']}"
            about = ", ".join(filter(None, (counted(source["files"], "file"), when, user)))
            say(f"{source['name']:<{width}}  {source['health']:<11}  {about}")
            if source["detail"]:
                say(f"{'':<{width}}  {source['detail']}")
    raise typer.Exit(DEGRADED if any(source["health"] != "ok" for source in found) else 0)


@sources.command()
def remove(
    name: str,
    user_id: UserId = None,
    reason: Annotated[str | None, typer.Option(help="For the audit trail.")] = None,
    yes: Yes = False,
    as_json: Json = False,
) -> None:
    """Retire all of a source's files. The folder itself is left alone."""
    if not yes and not sys.stdin.isatty():
        raise typer.BadParameter("With no terminal to ask on, removing a source needs --yes.")
    with connected() as server:
        user_id = user_id or server.send(Call.get("status"))["user_id"]
        named = every_result(server, "sources", {"name": name, "user_id": user_id})
        source = next((one for one in named if one["user_id"] == user_id), None)
        if source is None:
            fail(f"There is no source {name} for this user. See `quoth sources list`.")
        if not yes:
            typer.confirm(f"Remove {name}, with {_extent(source)}?", abort=True, err=True)
        removed = server.request(
            "DELETE", route_to("source", source["id"]), json={"reason": reason}
        )
    if as_json:
        print_json(removed)
    else:
        say(f"Removed {name}, with {_extent(removed)}.")


commands.add_typer(sources, name="sources", rich_help_panel="Client")
commands.command(rich_help_panel="Client")(trim.trim)


def _print(report: "Report") -> None:
    source = report.source
    say(f"Synced {source['name']}: {source['health']}, with {_extent(source)}.")
    for label, counts in (("Files", report.files), ("Sections", report.sections)):
        if said := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
            say(f"{label}: {said}.")
    if kinds := report.passed_over:
        common = ", ".join(f"{count:,} {suffix}" for suffix, count in kinds.most_common(6))
        say(f"Passed over {counted(kinds.total(), 'file')} of other kinds ({common}).")
    for note in report.notes[:NOTES_SHOWN]:
        say(f"Note: {note['path']}: {note['detail']}")
    if len(report.notes) > NOTES_SHOWN:
        say(f"Add --json to see all {len(report.notes):,} notes.")
    for problem in report.problems:
        say(f"Not read: {problem['path']}: {problem['detail']}")


def _extent(counts: dict[str, Any]) -> str:
    return f"{counted(counts['sections'], 'section')} in {counted(counts['files'], 'file')}"
