"""`quoth ask`."""

from typing import Any

import click

from ..client.calls import Call
from ..types.errors import QuothError
from ..types.places import start_of
from ..types.unknowns import UNKNOWN
from .output import json_option, print_json, say
from .records import NOTHING, excerpts_of, gaps_of, question_of, question_options
from .remote import connected


@click.command()
@question_options
@click.option("--max-recalls", type=int, help="Searches in all, up to 5. The default is 3.")
@click.option("--check", is_flag=True, help="Exit 3 if the answer is unknown.")
@json_option
def ask(check: bool, as_json: bool, **options: Any) -> None:
    """Have the project's model answer a question, with quotes."""
    body = question_of(**options)
    with connected() as server:
        try:
            found = server.send(Call.ask(body))
        except QuothError as error:
            _print_failure(error, as_json=as_json)
            raise
    if as_json:
        print_json(found)
    elif found["status"] == "answered":
        say("\n\n".join([found["answer"], *map(_quote, found["citations"])]))
    else:
        say(f"Unknown. {UNKNOWN.get(found['reason'], '')}".strip(), err=True)
        if found["recall"]["reason"] == "no_records":
            say("Check --user-id and --scope, or try --all-users.", err=True)
    for gap in [] if as_json else gaps_of(found["recall"]["coverage"]):
        say(gap, err=True)
    raise SystemExit(NOTHING if check and found["status"] != "answered" else 0)


def _quote(cited: dict[str, Any]) -> str:
    at = cited["document"]
    where = f"{at['source']}  {at['path']}{start_of(at)}" if at else cited["record_id"]
    where += "  (disputed)" if cited.get("disputed") else ""
    return "\n  ".join([where, *cited["quote"].split("\n")])


def _print_failure(error: QuothError, *, as_json: bool) -> None:
    """The evidence is still of use."""
    if error.reply and "recall" in error.reply:
        if as_json:
            print_json(error.reply)
        elif excerpts := excerpts_of(error.reply["recall"]):
            say(excerpts)
