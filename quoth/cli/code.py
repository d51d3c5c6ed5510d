"""`quoth code`: decisions anchored to code, and the guard."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .output import Json, fail, filled, print_json
from .remote import connected

if TYPE_CHECKING:
    from ..code.change import Change
    from ..code.checkout import Checkout
    from ..code.repository import Repository

BLOCKED = 3

commands = typer.Typer()
code = typer.Typer(no_args_is_help=True, help="Tie decisions to code, and guard them.")
commands.add_typer(code, name="code", rich_help_panel="Coding agents")

Id = Annotated[str, typer.Argument(help="The decision's id, or the start of it.")]
Reason = Annotated[str, typer.Option(help="Why. It is kept in the audit trail.", callback=filled)]
Anchor = Annotated[
    str | None, typer.Option(metavar="PATH::NAME", help="Such as src/auth.py::Session.save.")
]
Budget = Annotated[int, typer.Option(min=100, help="The most tokens to print.")]


class ReportFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


@code.command()
def index(as_json: Json = False) -> None:
    """Read the symbols, imports and calls of the files that have changed. It needs no server."""
    from dataclasses import asdict

    from ..code.index import opened

    with _repository() as repository, opened(repository) as symbols:
        done = symbols.refresh()
    print_json(asdict(done)) if as_json else typer.echo(done)


@code.command()
def decide(
    text: Annotated[str, typer.Argument(help="What was decided.")],
    anchor: Anchor = None,
    rationale: Annotated[str | None, typer.Option(help="Why.")] = None,
    forbid: Annotated[
        list[str] | None, typer.Option(metavar="PHRASE", help="No change may add this.")
    ] = None,
    require: Annotated[
        list[str] | None, typer.Option(metavar="PHRASE", help="No change may remove this.")
    ] = None,
    path: Annotated[
        list[str] | None, typer.Option(metavar="GLOB", help="The files that the rules cover.")
    ] = None,
    supersedes: Annotated[
        str | None, typer.Option(metavar="ID", help="The decision that this replaces.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Record a decision about a symbol, for the whole team."""
    from ..code import reports
    from ..code.checkout import rules_from

    if not (anchor or supersedes):
        fail("A decision needs --anchor PATH::NAME, such as src/auth.py::Session.save.", 2)
    with _checkout() as checkout:
        rules = rules_from(forbid or [], require or [], path or [])
        made = checkout.decide(text, anchor, rules, rationale, supersedes)
    _print(made, reports.decided(made), as_json)


@code.command()
def confirm(
    id: Id,
    anchor: Anchor = None,
    reason: Annotated[str | None, typer.Option(help="For the audit trail.")] = None,
    as_json: Json = False,
) -> None:
    """Say that a decision still holds for its code as it is now, or for a new anchor."""
    from ..code import reports

    with _checkout() as checkout:
        decision = checkout.confirm(id, anchor, reason)
    _print(decision, reports.changed("Confirmed", decision), as_json)


@code.command()
def retire(id: Id, reason: Reason, as_json: Json = False) -> None:
    """End a decision that nothing replaces."""
    from ..code import reports

    with _checkout() as checkout:
        decision = checkout.retire(id, reason)
    _print(decision, reports.changed("Retired", decision), as_json)


@code.command()
def why(
    subject: Annotated[str, typer.Argument(help="A file, PATH::NAME, or a name.")],
    as_json: Json = False,
) -> None:
    """Show the decisions on a symbol or a file, and its callers."""
    from ..code import reports

    with _checkout() as checkout:
        about = checkout.why(subject)
    _print(about, reports.why(about), as_json)


@code.command()
def context(file: str, token_budget: Budget = 400) -> None:
    """Print the least that an agent needs before it edits a file."""
    with _checkout() as checkout:
        typer.echo(checkout.context(file, token_budget))


@code.command()
def brief(token_budget: Budget = 800) -> None:
    """Print the repository's decisions, for the start of a session."""
    with _checkout() as checkout:
        typer.echo(checkout.context(None, token_budget))


@code.command()
def review(as_json: Json = False) -> None:
    """List what is stale, orphaned or in conflict, and update the team's view."""
    from ..code import reports

    with _checkout() as checkout:
        found = checkout.review()
    _print(found, reports.review(found), as_json)


@code.command()
def check(
    staged: Annotated[bool, typer.Option("--staged", help="Check what is staged.")] = False,
    diff: Annotated[
        typer.FileBinaryRead | None,
        typer.Option(metavar="FILE", help="Check a unified diff. - is stdin."),
    ] = None,
    since: Annotated[
        str | None, typer.Option(metavar="REV", help="Check this branch's commits since REV.")
    ] = None,
    format: Annotated[
        ReportFormat, typer.Option(help="The form of the report.")
    ] = ReportFormat.TEXT,
    as_json: Json = False,
    judge: Annotated[bool, typer.Option("--judge", help="Ask the project's model too.")] = False,
    show_payload: Annotated[
        bool, typer.Option("--show-payload", help="Print what the model would get, and stop.")
    ] = False,
) -> None:
    """Check a change. Exit codes: 0 clear, 1 could not check, 2 wrong usage, 3 blocked."""
    from ..code import reports

    if [staged, diff is not None, since is not None].count(True) != 1:
        fail("Give one of --staged, --diff FILE and --since REV.", 2)
    with _checkout() as checkout:
        guard = checkout.guard(_change(checkout.repository, diff.read() if diff else None, since))
        if show_payload:
            return _print_payload(guard.payload())
        report = guard.check(judge=judge)
    write = reports.check_as_markdown if format == ReportFormat.MARKDOWN else reports.check
    _print(report, write(report), as_json or format == ReportFormat.JSON)
    raise typer.Exit(BLOCKED if report.verdict == "blocked" else 0)


@code.command()
def override(
    run: Annotated[str, typer.Argument(help="The id that the blocked check printed.")],
    by: Annotated[str, typer.Option(help="Who answers for it.")],
    reason: Reason,
    as_json: Json = False,
) -> None:
    """Let one blocked change through."""
    from ..code import reports

    with _checkout() as checkout:
        done = checkout.team("override", run, by=by, reason=reason)
    _print(done, reports.overridden(done), as_json)


@code.command()
def agents_md(
    file: Annotated[Path | None, typer.Option(help="In place of the root's AGENTS.md.")] = None,
    remove: Annotated[bool, typer.Option("--remove", help="Take the block out again.")] = False,
) -> None:
    """Add a block to AGENTS.md that tells agents to use decisions."""
    from ..code import instructions

    with _repository() as repository:
        file = file or repository.root / "AGENTS.md"
        changed = instructions.write(file, remove=remove)
    done = "Removed the block from" if remove else "Wrote the block to"
    typer.echo(f"{done} {file}." if changed else f"{file} needs no change.")


@code.command()
def demo() -> None:
    """See a block, an override, a supersession and a stale decision. It needs no server."""
    from tempfile import TemporaryDirectory

    from ..code.demo import run
    from ..engine.memory import Memory

    with TemporaryDirectory() as folder, _explained():
        (shop := Path(folder, "shop")).mkdir()
        with Memory(Path(folder, "memory.db"), embedding_model="none") as memory:
            run(shop, memory, typer.echo)


@contextmanager
def _explained() -> Iterator[None]:
    from ..code.errors import CodeError
    from ..code.team import sendable

    try:
        yield
    except CodeError as error:
        fail(sendable(str(error)), error.status)


@contextmanager
def _repository() -> Iterator["Repository"]:
    from ..code.repository import Repository

    with _explained():
        yield Repository(Path())


@contextmanager
def _checkout() -> Iterator["Checkout"]:
    from ..code import team
    from ..code.checkout import Checkout

    with _repository() as repository, connected(retries=1) as connection:
        yield Checkout(repository, team.over(connection))


def _change(repository: "Repository", diff: bytes | None, since: str | None) -> "Change":
    from ..code.change import Change

    if diff is not None:
        return Change.saved(repository, diff)
    return Change.staged(repository) if since is None else Change.since(repository, since)


def _print(result: Any, text: str, as_json: bool) -> None:
    from ..code.reports import jsonable

    print_json(jsonable(result)) if as_json else typer.echo(text)


def _print_payload(shown: dict[str, Any] | None) -> None:
    if shown is None:
        return typer.echo("Nothing would be sent: the change comes near no decision.", err=True)
    if shown["detail"]:
        typer.echo(f"Nothing would be sent now. {shown['detail']}", err=True)
    return typer.echo(shown["payload"])
