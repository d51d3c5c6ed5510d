"""`quoth code`: decisions anchored to code, and the guard."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import click

from .output import fail, filled, json_option, listed, print_json
from .remote import connected

if TYPE_CHECKING:
    from ..code.change import Change
    from ..code.checkout import Checkout
    from ..code.repository import Repository

BLOCKED = 3

code = click.Group("code", help="Tie decisions to code, and guard them.")

id_argument = click.argument("id", help="The decision's id, or the start of it.")
reason_option = click.option(
    "--reason", required=True, callback=filled, help="Why. It is kept in the audit trail."
)
anchor_option = click.option(
    "--anchor", metavar="PATH::NAME", help="Such as src/auth.py::Session.save."
)
budget_option = partial(
    click.option, "--token-budget", type=click.IntRange(min=100), help="The most tokens to print."
)


FORMATS = ("text", "json", "markdown")


@code.command()
@json_option
def index(as_json: bool) -> None:
    """Read the symbols, imports and calls of the files that have changed. It needs no server."""
    from dataclasses import asdict

    from ..code.index import opened

    with _repository() as repository, opened(repository) as symbols:
        done = symbols.refresh()
    print_json(asdict(done)) if as_json else click.echo(done)


@code.command()
@click.argument("text", help="What was decided.")
@anchor_option
@click.option("--rationale", help="Why.")
@click.option(
    "--forbid", multiple=True, callback=listed, metavar="PHRASE", help="No change may add this."
)
@click.option(
    "--require", multiple=True, callback=listed, metavar="PHRASE", help="No change may remove this."
)
@click.option(
    "--path", multiple=True, callback=listed, metavar="GLOB", help="The files that the rules cover."
)
@click.option("--supersedes", metavar="ID", help="The decision that this replaces.")
@json_option
def decide(
    text: str,
    anchor: str | None,
    rationale: str | None,
    forbid: list[str] | None,
    require: list[str] | None,
    path: list[str] | None,
    supersedes: str | None,
    as_json: bool,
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
@id_argument
@anchor_option
@click.option("--reason", help="For the audit trail.")
@json_option
def confirm(id: str, anchor: str | None, reason: str | None, as_json: bool) -> None:
    """Say that a decision still holds for its code as it is now, or for a new anchor."""
    from ..code import reports

    with _checkout() as checkout:
        decision = checkout.confirm(id, anchor, reason)
    _print(decision, reports.changed("Confirmed", decision), as_json)


@code.command()
@id_argument
@reason_option
@json_option
def retire(id: str, reason: str, as_json: bool) -> None:
    """End a decision that nothing replaces."""
    from ..code import reports

    with _checkout() as checkout:
        decision = checkout.retire(id, reason)
    _print(decision, reports.changed("Retired", decision), as_json)


@code.command()
@click.argument("subject", help="A file, PATH::NAME, or a name.")
@json_option
def why(subject: str, as_json: bool) -> None:
    """Show the decisions on a symbol or a file, and its callers."""
    from ..code import reports

    with _checkout() as checkout:
        about = checkout.why(subject)
    _print(about, reports.why(about), as_json)


@code.command()
@click.argument("file")
@budget_option(default=400)
def context(file: str, token_budget: int) -> None:
    """Print the least that an agent needs before it edits a file."""
    with _checkout() as checkout:
        click.echo(checkout.context(file, token_budget))


@code.command()
@budget_option(default=800)
def brief(token_budget: int) -> None:
    """Print the repository's decisions, for the start of a session."""
    with _checkout() as checkout:
        click.echo(checkout.context(None, token_budget))


@code.command()
@json_option
def review(as_json: bool) -> None:
    """List what is stale, orphaned or in conflict, and update the team's view."""
    from ..code import reports

    with _checkout() as checkout:
        found = checkout.review()
    _print(found, reports.review(found), as_json)


@code.command()
@click.option("--staged", is_flag=True, help="Check what is staged.")
@click.option(
    "--diff", type=click.File("rb"), metavar="FILE", help="Check a unified diff. - is stdin."
)
@click.option("--since", metavar="REV", help="Check this branch's commits since REV.")
@click.option(
    "--format", type=click.Choice(FORMATS), default="text", help="The form of the report."
)
@json_option
@click.option("--judge", is_flag=True, help="Ask the project's model too.")
@click.option("--show-payload", is_flag=True, help="Print what the model would get, and stop.")
def check(
    staged: bool,
    diff: IO[bytes] | None,
    since: str | None,
    format: str,
    as_json: bool,
    judge: bool,
    show_payload: bool,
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
    write = reports.check_as_markdown if format == "markdown" else reports.check
    _print(report, write(report), as_json or format == "json")
    raise SystemExit(BLOCKED if report.verdict == "blocked" else 0)


@code.command()
@click.argument("run", help="The id that the blocked check printed.")
@click.option("--by", required=True, help="Who answers for it.")
@reason_option
@json_option
def override(run: str, by: str, reason: str, as_json: bool) -> None:
    """Let one blocked change through."""
    from ..code import reports

    with _checkout() as checkout:
        done = checkout.team("override", run, by=by, reason=reason)
    _print(done, reports.overridden(done), as_json)


@code.command()
@click.option("--file", type=click.Path(path_type=Path), help="In place of the root's AGENTS.md.")
@click.option("--remove", is_flag=True, help="Take the block out again.")
def agents_md(file: Path | None, remove: bool) -> None:
    """Add a block to AGENTS.md that tells agents to use decisions."""
    from ..code import instructions

    with _repository() as repository:
        file = file or repository.root / "AGENTS.md"
        changed = instructions.write(file, remove=remove)
    done = "Removed the block from" if remove else "Wrote the block to"
    click.echo(f"{done} {file}." if changed else f"{file} needs no change.")


@code.command()
def demo() -> None:
    """See a block, an override, a supersession and a stale decision. It needs no server."""
    from tempfile import TemporaryDirectory

    from ..code.demo import run
    from ..engine.memory import Memory

    with TemporaryDirectory() as folder, _explained():
        (shop := Path(folder, "shop")).mkdir()
        with Memory(Path(folder, "memory.db"), embedding_model="none") as memory:
            run(shop, memory, click.echo)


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

    print_json(jsonable(result)) if as_json else click.echo(text)


def _print_payload(shown: dict[str, Any] | None) -> None:
    if shown is None:
        return click.echo("Nothing would be sent: the change comes near no decision.", err=True)
    if shown["detail"]:
        click.echo(f"Nothing would be sent now. {shown['detail']}", err=True)
    return click.echo(shown["payload"])
