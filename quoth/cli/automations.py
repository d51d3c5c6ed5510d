"""`quoth automation`."""

from collections.abc import Iterator
from typing import Any, TypeVar, get_args

import click
from pydantic import TypeAdapter

from ..client.calls import Call
from ..types import automation_phrases as phrases
from ..types.automations import (
    Automation,
    AutomationName,
    Automations,
    FullRunReceipt,
    RunReceipt,
    RunReceiptPage,
    Stopped,
)
from ..types.common.nulls import without_nulls
from .output import json_option, print_json, say
from .remote import connected

T = TypeVar("T")

_NAMES = click.Choice(get_args(AutomationName))
_name = click.argument("name", type=_NAMES)
_reason = click.option("--reason", help="For the audit trail.")

automation = click.Group("automation", help="Watch, pause and stop what changes memory by itself.")


@automation.command("list")
@json_option
def list_automations(as_json: bool) -> None:
    """Show each one's state, budget and latest run."""
    for one in _ask(Call.get("automations"), Automations, as_json).results:
        say("\n  ".join(_described(one)))


@automation.command()
@click.argument("name", type=_NAMES, required=False)
@click.option("--limit", default=20, help="How many, up to 200.")
@json_option
def receipts(name: str | None, limit: int, as_json: bool) -> None:
    """List the latest runs."""
    call = Call.get("automation-receipts", {"automation": name, "limit": limit})
    runs = _ask(call, RunReceiptPage, as_json).results
    say("\n".join(map(_summary, runs)) or "There are no receipts.")


@automation.command()
@click.argument("number", type=click.IntRange(min=1))
@json_option
def receipt(number: int, as_json: bool) -> None:
    """Show one run, with the records that it read and changed."""
    run = _ask(Call.get(f"automation-receipts/{number}"), FullRunReceipt, as_json)
    say(_summary(run))
    for one in run.records:
        say(f"  {one.part:<9} {one.record.id}  {' '.join(one.record.text[:80].split())}")


@automation.command()
@_name
@_reason
@json_option
def pause(name: str, reason: str | None, as_json: bool) -> None:
    """Finish the step in hand, and have the rest wait."""
    say("\n  ".join(_described(_ask(_order(name, "pause", reason=reason), Automation, as_json))))


@automation.command()
@_name
@_reason
@json_option
def resume(name: str, reason: str | None, as_json: bool) -> None:
    """Go on after a pause or a stop."""
    say("\n  ".join(_described(_ask(_order(name, "resume", reason=reason), Automation, as_json))))


@automation.command()
@_name
@_reason
@click.option("--clear-queue", is_flag=True, help="For compiling: take what waits off the queue.")
@json_option
def stop(name: str, as_json: bool, **options: Any) -> None:
    """End the run in hand, so that it stores nothing more, and pause."""
    say(phrases.stopping(_ask(_order(name, "stop", **options), Stopped, as_json)))


def _order(name: str, verb: str, **options: Any) -> Call:
    return Call.post(f"automations/{name}/{verb}", without_nulls(options))


def _ask(call: Call, kind: type[T], as_json: bool) -> T:
    """With `as_json`, the reply is printed and the command ends."""
    with connected() as server:
        reply = server.send(call)
    if as_json:
        print_json(reply)
        raise SystemExit(0)
    return TypeAdapter(kind).validate_python(reply)


def _described(one: Automation) -> Iterator[str]:
    state = f"paused by {one.paused.actor}" if one.paused else one.state
    yield ", ".join(filter(None, [f"{one.name}: {state}", phrases.waiting(one)]))
    if one.obstacle:
        yield one.obstacle
    for budget in one.budgets:
        yield f"{phrases.budget_name(budget)}: {phrases.budget_use(budget)}"
    if one.latest:
        yield _summary(one.latest)


def _summary(run: RunReceipt) -> str:
    told = (
        f"#{run.id} {run.started_at:%Y-%m-%d %H:%M} UTC {run.automation}: {phrases.outcome(run)}",
        phrases.why(run),
        f"Read: {phrases.reading(run)}",
        phrases.changes(run),
        f"Cost: {phrases.cost(run)}",
    )
    return f"{'. '.join(told)}. {run.detail or ''}".rstrip()
