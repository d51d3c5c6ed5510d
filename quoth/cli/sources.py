"""`quoth sync`, `quoth sources` and `quoth trim`."""

import shlex
import sys
from collections.abc import Iterator
from os.path import abspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from quoth.types.common.plurals import counted

from ..client.calls import Call, route_to
from ..types.errors import QuothError
from ..workspace import named, of_file
from .output import fail, json_option, listed, print_json, progress_bar, say, yes_option
from .records import user_id_option
from .remote import connected, every_result

if TYPE_CHECKING:
    from ..sources.sync import SyncReport

sources = click.Group("sources", help="List and remove synced folders.")

DEGRADED = 3  # The exit status of a command that worked, and found a source that is not ok.
NOTES_SHOWN = 20


KEPT = "Kept until you give others; '' clears them."


@click.command()
@click.argument(
    "folder", type=click.Path(readable=False, path_type=Path), help="A folder, or one file."
)
@click.option("--name", help="The default is the folder's name.")
@user_id_option
@click.option("--shared", is_flag=True, help="Let every user recall it.")
@click.option("--scope", help="An audience label.")
@click.option("--workspace", help="At first its git checkout's. 'global' is every workspace.")
@click.option("--stale-after-days", type=int, help="At first 7. 0 is never.")
@click.option("--include", multiple=True, callback=listed, help=f"Read these too: '*.csv'. {KEPT}")
@click.option(
    "--exclude", multiple=True, callback=listed, help=f"Leave these out, as in .gitignore. {KEPT}"
)
@click.option(
    "--force", is_flag=True, help="Send every file, even to change its folder or workspace."
)
@json_option
def sync(
    folder: Path,
    name: str | None,
    user_id: str | None,
    shared: bool,
    scope: str | None,
    workspace: str | None,
    stale_after_days: int | None,
    include: list[str] | None,
    exclude: list[str] | None,
    force: bool,
    as_json: bool,
) -> None:
    """Keep a folder of notes, documents or code in memory. Exits 3 if a file could not be read."""
    from ..sources.sync import Syncer, Unavailable

    name = name or Path(abspath(folder)).name  # noqa: PTH100 (A link keeps its own name.)
    options = {"shared": shared or None, "scope": scope, "force": force}
    options |= {"workspace": named(workspace), "checkout": of_file(str(folder))}
    patterns = (_checked("--include", include), _checked("--exclude", exclude))
    with connected() as server, progress_bar("Syncing") as progress:
        syncer = Syncer(server, folder, name, user_id, *patterns)
        try:
            report = syncer.run(progress, stale_after_days=stale_after_days, **options)
        except Unavailable as error:
            fail(str(error))
        except QuothError as error:
            if error.field != "folder":
                raise
            fail(
                f"{error}. Give it another --name, or use --force if it has taken that one's place."
            )
    if as_json:
        print_json(vars(report))
    else:
        _print(report, syncer.before)
    raise SystemExit(DEGRADED if report.problems else 0)


@sources.command("list")
@click.option("--user-id", help="This user's alone.")
@json_option
def list_sources(user_id: str | None, as_json: bool) -> None:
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
            for line in filter(None, [source["detail"], *_choices(source)]):
                say(f"{'':<{width}}  {line}")
    raise SystemExit(DEGRADED if any(source["health"] != "ok" for source in found) else 0)


@sources.command()
@click.argument("name")
@user_id_option
@click.option("--reason", help="For the audit trail.")
@yes_option
@json_option
def remove(name: str, user_id: str | None, reason: str | None, yes: bool, as_json: bool) -> None:
    """Retire all of a source's files. The folder itself is left alone."""
    if not yes and not sys.stdin.isatty():
        raise click.BadParameter("With no terminal to ask on, removing a source needs --yes.")
    with connected() as server:
        user_id = user_id or server.send(Call.get("status"))["user_id"]
        found = every_result(server, "sources", {"name": name, "user_id": user_id})
        source = next((one for one in found if one["user_id"] == user_id), None)
        if source is None:
            fail(f"There is no source {name} for this user. See `quoth sources list`.")
        if not yes:
            click.confirm(f"Remove {name}, with {_extent(source)}?", abort=True, err=True)
        removed = server.request(
            "DELETE", route_to("source", source["id"]), json={"reason": reason}
        )
    if as_json:
        print_json(removed)
    else:
        say(f"Removed {name}, with {_extent(removed)}.")


def _checked(option: str, patterns: list[str] | None) -> list[str] | None:
    from ..sources.folders import is_pattern

    for pattern in patterns or ():
        if not is_pattern(pattern):
            raise click.BadParameter(
                f"{pattern} is no pattern as in .gitignore.", param_hint=option
            )
    return patterns and [pattern for pattern in patterns if pattern.strip()]


def _choices(source: dict[str, Any]) -> Iterator[str]:
    if source["workspace"]:
        yield f"Workspace: {source['workspace']}"
    for which in ("include", "exclude"):
        if source[which]:
            yield f"{which.capitalize()}s: {shlex.join(source[which])}"


def _changes(before: dict[str, Any], source: dict[str, Any]) -> Iterator[str]:
    """What this sync changed about who sees which files, where that may not have been meant."""
    if before["workspace"] is None and source["workspace"]:
        yield "It was in every workspace. For that, sync it with --workspace global --force."
    if dropped := [one for one in before["exclude"] or () if one not in source["exclude"]]:
        yield f"No longer excluded: {shlex.join(dropped)}"


def _print(report: "SyncReport", before: dict[str, Any]) -> None:
    from ..sources.conversion import INSTALL

    source = report.source
    say(f"Synced {source['name']}: {source['health']}, with {_extent(source)}.")
    for line in [*_choices(source), *(_changes(before, source) if before else ())]:
        say(line)
    for label, counts in (("Files", report.files), ("Sections", report.sections)):
        if said := ", ".join(f"{count:,} {what}" for what, count in counts.items() if count):
            say(f"{label}: {said}.")
    if kinds := report.passed_over:
        common = ", ".join(f"{count:,} {suffix}" for suffix, count in kinds.most_common(6))
        say(f"Passed over {counted(kinds.total(), 'file')} of other kinds ({common}).")
    if waiting := report.needs_extra:
        more = " and more (see --json)" if waiting[NOTES_SHOWN:] else ""
        say(f"Passed over {', '.join(waiting[:NOTES_SHOWN])}{more}.")
        say(f"PDF, Word and HTML files need an extra. In Quoth's folder, run: {INSTALL}")
    for note in report.notes[:NOTES_SHOWN]:
        say(f"Note: {note['path']}: {note['detail']}")
    if len(report.notes) > NOTES_SHOWN:
        say(f"Add --json to see all {len(report.notes):,} notes.")
    for problem in report.problems:
        outcome = "Stored in part" if problem.get("status") == "stored" else "Not read"
        say(f"{outcome}: {problem['path']}: {problem['detail']}")


def _extent(counts: dict[str, Any]) -> str:
    return f"{counted(counts['sections'], 'section')} in {counted(counts['files'], 'file')}"
