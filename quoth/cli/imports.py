"""`quoth import`."""

import json
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from quoth.types.common.plurals import counted

from ..types.errors import QuothError, Unreachable
from .output import fail, json_option, print_json, progress_bar, yes_option
from .remote import connected

if TYPE_CHECKING:
    from ..client.connection import Connection


PIECE_BYTES = 256 * 1024
PATIENCE_SECONDS = 120  # For a server that is busy, or restarts. The import goes on by itself.
SKIPS_SHOWN, DOUBTS_SHOWN = 20, 5

Import = dict[str, Any]


DATE_ORDERS = ("day-first", "month-first")


@click.command("import")
@click.argument(
    "path",
    type=click.Path(path_type=Path),
    required=False,
    help="An export, a transcript, a CSV file, or a folder.",
)
@click.option("--user-id", help="Whose memory all of it becomes.")
@click.option("--workspace", help="The workspace that it applies to.")
@click.option("--scope", help="The scope to store it in.")
@click.option(
    "--dates", type=click.Choice(DATE_ORDERS), help="How to read a date such as 03/04/2025."
)
@click.option(
    "--timezone", help="Of times with no offset. The default is the user's or the project's."
)
@click.option(
    "--column", metavar="USE=HEADING", multiple=True, help="Which holds what, as in text=Notes."
)
@click.option(
    "--role", metavar="SPEAKER=ROLE", multiple=True, help="user, assistant, other, tool or system."
)
@click.option(
    "--compile/--no-compile", default=True, help="In Intelligence mode, send it to the compiler."
)
@click.option("--dry-run/--no-dry-run", help="Show the preview, and store nothing.")
@yes_option
@click.option("--undo", metavar="ID", help="Erase what this import added.")
@json_option
def import_history(
    path: Path | None,
    user_id: str | None,
    workspace: str | None,
    scope: str | None,
    dates: str | None,
    timezone: str | None,
    column: tuple[str, ...],
    role: tuple[str, ...],
    compile: bool,
    dry_run: bool,
    yes: bool,
    undo: str | None,
    as_json: bool,
) -> None:
    """Import chat history. The format is told from the content, and only what is new is stored."""
    if (path is None) == (undo is None):
        fail("Name a file or folder to import, or give --undo ID.", 2)
    given = {"user_id": user_id, "workspace": workspace, "scope": scope, "timezone": timezone}
    given |= {"dates": dates, "compile": None if compile else "false"}
    given |= {"columns": _pairs(column, "--column"), "roles": _pairs(role, "--role")}
    choices = {name: value for name, value in given.items() if value is not None}
    with connected() as server:
        if path is None:
            _undo(server, undo or "", as_json)
            return
        found = _upload(server, path, choices)
        with _discarded_unless_started(server, found):
            found = _follow(server, found, "reading")
            if found["status"] == "ready":
                click.echo(_preview(found), err=as_json or not dry_run)
            if found["status"] == "ready" and not dry_run:
                answers = _answers(found, may_ask=not yes and sys.stdin.isatty())
                found = server.request("POST", f"imports/{found['id']}/start", json=answers)
        found = _follow(server, found, "running")
        if as_json:
            print_json(found)
        elif found["done"]:
            _report(server, found)
    if found["status"] not in ("complete", "ready"):
        fail(f"{path}: {found['error'] or 'The import was stopped.'}")


def _pairs(given: tuple[str, ...], option: str) -> str | None:
    """As a JSON object, for a URL."""
    if any("=" not in pair for pair in given):
        fail(f"{option} takes two words with = between them.", 2)
    return json.dumps(dict(pair.split("=", 1) for pair in given)) if given else None


def _upload(server: "Connection", path: Path, choices: dict[str, str]) -> Import:
    from .uploads import packed

    unread: list[str] = []
    name = "".join(filter(str.isprintable, path.absolute().name))[:200].strip() or "upload"
    try:
        with packed(path, unread) as file, progress_bar("Uploading") as show:
            size = os.fstat(file.fileno()).st_size

            def pieces() -> Iterator[bytes]:
                file.seek(0)
                while piece := file.read(min(PIECE_BYTES, size - file.tell())):
                    show(file.tell(), size)
                    yield piece

            how = {"params": {"name": name, **choices}, "headers": {"Content-Length": str(size)}}
            sent = _patiently(lambda: server.request("POST", "imports", content=pieces(), **how))
    except OSError as error:
        fail(f"{path} cannot be read: {error.strerror}.")
    for line in unread:
        click.echo(f"Not read: {line}.", err=True)
    return sent


@contextmanager
def _discarded_unless_started(server: "Connection", found: Import) -> Iterator[None]:
    """So that a dry run, a refusal or Ctrl-C leaves no upload on the server."""
    try:
        yield
    finally:
        if server.request("GET", f"imports/{found['id']}")["status"] in ("reading", "ready"):
            server.request("POST", f"imports/{found['id']}/cancel")


def _follow(server: "Connection", found: Import, status: str) -> Import:
    route, pause = f"imports/{found['id']}", 0.05
    with progress_bar("Reading" if status == "reading" else "Importing") as show:
        while found["status"] == status:
            show(found["done"], found["preview"] and found["preview"]["items"])
            time.sleep(pause := min(1.2 * pause, 0.25))
            found = _patiently(lambda: server.request("GET", route), also=Unreachable)
    return found


def _patiently(ask: Callable[[], Import], also: type[QuothError] | tuple[()] = ()) -> Import:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        try:
            return ask()
        except QuothError as error:
            passes = isinstance(error, also) or error.code in ("busy", "rate_limited")
            if not passes or time.monotonic() > deadline:
                raise
            time.sleep(1)


def _preview(found: Import) -> str:
    seen, user_id = found["preview"], found["choices"]["user_id"]
    line = f"{', '.join(seen['formats'])}: {counted(seen['records'], 'record')}"
    line += f" in {counted(seen['conversations'], 'conversation')}" * bool(seen["conversations"])
    line += f", {seen['first_at'][:10]} to {seen['last_at'][:10]}." if seen["first_at"] else "."
    lines = [line, *seen["notes"], *map(_plain, _remarks(found))]
    if seen["abandoned"]:
        lines.append(f"On side branches, and kept as abandoned: {seen['abandoned']:,}.")
    if seen["users"]:
        whose = f"All of it goes to {user_id}." if user_id else "Each keeps their own."
        lines.append(f"The file names {counted(seen['users'], 'user')}. {whose}")
    lines += [f"To skip, {count:,}: {reason}" for reason, count in seen["reasons"].items()]
    for sample in seen["samples"][:3]:
        said = f"{sample['speaker'] or sample['role']}: {' '.join(sample['text'].split())}"
        lines.append(f"  > {_plain(said)[:90]}")
    return "\n".join(lines)


def _remarks(found: Import) -> Iterator[str]:
    """A server of 0.1.0 sends none of these."""
    seen = found["preview"]
    if table := seen.get("table"):
        yield f"Columns: {', '.join(f'{use}={name}' for use, name in table['used'].items())}."
    if roles := seen.get("roles"):
        yield f"Speakers: {', '.join(f'{name}={role}' for name, role in roles.items())}."
        if "other" in roles.values() or len(roles) > 2:
            yield "To change one, give --role NAME=user, or assistant, other, tool or system."
    yield from dict.fromkeys(doubt["reason"] for doubt in seen.get("doubts", [])[:DOUBTS_SHOWN])
    if before := seen.get("imported_before"):
        whose = f" for {before['user_id']}" if before["user_id"] else ""
        yield f"It was imported before{whose}, on {before['at'][:10]}, in {before['timezone']}."
        if before["user_id"] == found["choices"]["user_id"]:
            yield (
                "Only what is new is stored. To change the zone, columns or speakers, "
                f"first run: quoth import --undo {before['id']}"
            )
    if (sent := seen.get("compiling")) and found["choices"]["compile"] is not False:
        cost = f", for ${sent['cost_usd']:,.2f} or more" if sent["cost_usd"] is not None else ""
        yield (
            f"About {sent['tokens']:,} tokens go to the compiler {sent['compiler']}{cost}. "
            "--no-compile keeps them back."
        )


def _option(doubt: dict[str, str]) -> str:
    pair = _plain(f"{doubt['name']}={doubt['value']}")
    return f"--{doubt['option'].removesuffix('s')} {shlex.quote(pair)}"


def _answers(found: Import, *, may_ask: bool) -> dict[str, str]:
    answers = {}
    if (doubts := found["preview"].get("doubts")) and not may_ask:
        options = " ".join(map(_option, doubts[:DOUBTS_SHOWN]))
        fail(f"Nothing is stored on a guess. If that is right, give {options}. If not, change it.")
    if (asked := found["preview"]["date_question"]) and not found["choices"]["dates"]:
        doubt = "The date {written} ({place}) is ambiguous: {day_first} or {month_first}."
        if not may_ask:
            fail(f"{doubt.format(**asked)} Give --dates day-first or --dates month-first.")
        click.echo(doubt.format(**asked), err=True)
        is_day_first = click.confirm(f"Is it {asked['day_first']}?", default=None, err=True)
        answers["dates"] = "day-first" if is_day_first else "month-first"
    if may_ask:
        click.confirm("Import it?", default=not doubts, abort=True, err=True)
    return answers


def _report(server: "Connection", found: Import) -> None:
    updated = f", updated {found['updated']:,}" * bool(found["updated"])
    counts = f"duplicate {found['duplicate']:,}, skipped {found['skipped']:,}"
    click.echo(f"Stored {found['stored']:,}{updated}, {counts}.")
    if found["cut_off"]:
        took = counted(found["cut_off"], "character")
        click.echo(f"Blocks that were never closed, such as <private>, took {took} with them.")
    route = f"imports/{found['id']}/skips"
    for skip in server.request("GET", route, params={"limit": SKIPS_SHOWN})["results"]:
        click.echo(_plain(f"  {skip['place']}: {skip['reason']}"))
    if found["skipped"] > SKIPS_SHOWN:
        click.echo(f"  The Sources page and GET /api/v1/{route} list them all.")
    if found["stored"]:
        click.echo(f"To take it back: quoth import --undo {found['id']}")


def _undo(server: "Connection", import_id: str, as_json: bool) -> None:
    from urllib.parse import quote

    receipt = server.request("POST", f"imports/{quote(import_id, safe='')}/undo", timeout=None)
    if as_json:
        print_json(receipt)
    else:
        click.echo(f"Erased {counted(receipt['erased'], 'record')}.")


def _plain(text: str) -> str:
    """A file's text must not steer the terminal."""
    return "".join(filter(str.isprintable, text))
