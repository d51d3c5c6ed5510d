"""`quoth endorse`, `dispute`, `withdraw`, `assessments` and `hand-over`."""

from typing import Any

import click

from quoth.types.common.nulls import without_nulls

from ..client.calls import Call, route_to
from .output import json_option, listed, print_json, say
from .records import NOTHING, report_stored, user_id_option, workspace_option
from .remote import connected, every_result

id_argument = click.argument("record_id", help="The record's id.")
reason_option = click.option(
    "--reason", required=True, help="Why. Those who read it will see this."
)
name_option = click.option("--name", envvar="QUOTH_AGENT", help="Who says so. By default, the key.")
behalf_option = click.option("--user-id", help="The end user on whose behalf.")


@click.command()
@id_argument
@reason_option
@name_option
@behalf_option
@json_option
def endorse(record_id: str, as_json: bool, **said: Any) -> None:
    """Vouch for a record."""
    _report(_send(record_id, "endorse", said), as_json)


@click.command()
@id_argument
@reason_option
@name_option
@behalf_option
@json_option
def dispute(record_id: str, as_json: bool, **said: Any) -> None:
    """Contest a record. Recall marks it until a reviewer settles that."""
    _report(_send(record_id, "dispute", said), as_json)


@click.command()
@id_argument
@name_option
@behalf_option
@json_option
def withdraw(record_id: str, as_json: bool, **who: Any) -> None:
    """Take back your endorsement or dispute. Exits 3 if there was none."""
    reply = _send(record_id, "withdraw", who)
    if as_json:
        print_json(reply)
    else:
        say("Withdrawn." if reply["changed"] else "This key has none standing under that name.")
    raise SystemExit(0 if reply["changed"] else NOTHING)


@click.command()
@id_argument
@json_option
def assessments(record_id: str, as_json: bool) -> None:
    """List who has endorsed or disputed a record, and why."""
    with connected() as server:
        found = list(every_result(server, f"{route_to('record', record_id)}/assessments", {}))
    if as_json:
        print_json(found)
    else:
        say("\n".join(map(_line, found)) or "Nobody has endorsed or disputed it.")


@click.command("hand-over")
@click.argument("text", help="What is to be done.")
@click.option("--to", required=True, help="The agent, such as codex or claude-code.")
@click.option(
    "--evidence", multiple=True, callback=listed, help="A record's id. Repeat it for more."
)
@name_option
@user_id_option
@workspace_option
@click.option("--scope", help="An audience label.")
@click.option("--shared", is_flag=True, help="Let it reach that agent for every user.")
@json_option
def hand_over(as_json: bool, **todo: Any) -> None:
    """Leave a to-do that leads another agent's brief."""
    with connected() as server:
        stored = server.send(Call.post("handovers", without_nulls(todo)))
    report_stored(stored, f"Handed to {todo['to']}", as_json)


def _send(record_id: str, action: str, body: dict[str, Any]) -> Any:
    with connected() as server:
        route = f"{route_to('record', record_id)}/{action}"
        return server.send(Call.post(route, without_nulls(body)))


def _report(made: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print_json(made)
    else:
        say(_line(made))


def _line(one: dict[str, Any]) -> str:
    about = f"{one['made_at'][:10]}  {one['type'].capitalize()} by {one['name']} ({one['status']})"
    return f"{about}: {' '.join(one['reason'].split())}"
