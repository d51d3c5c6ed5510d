"""`quoth remember`, `recall`, `forget`, `status` and `stats`."""

import json
import sys
from collections.abc import Callable, Iterable
from typing import IO, Any, NoReturn, TypeVar

import click

from quoth.types.common.nulls import without_nulls
from quoth.types.common.plurals import counted

from ..client.calls import Call, route_to
from ..types.errors import Forbidden
from ..types.places import start_of
from .output import fail, json_option, listed, print_json, say, yes_option
from .remote import connected

F = TypeVar("F", bound=Callable[..., Any])

NOTHING = 3  # The exit status of a command that worked, and found nothing.
UNWELL = 3
REASON = "Asked for on the command line"

user_id_option = click.option("--user-id", help="Whose memory. The default is the unnamed user.")
session_id_option = click.option("--session-id", help="One conversation of that user.")
agent_id_option = click.option("--agent-id", help="The agent that it applies to.")
workspace_option = click.option("--workspace", help="The workspace that it applies to.")


@click.command()
@click.argument("text", help="What to store, or - for standard input.")
@user_id_option
@session_id_option
@agent_id_option
@workspace_option
@click.option("--kind", default="note", help="Such as note, message or document.")
@click.option("--tag", multiple=True, callback=listed, help="Repeat it for more tags.")
@click.option("--scope", help="An audience label.")
@click.option("--shared", is_flag=True, help="Let every user recall it.")
@click.option("--occurred-at", help="When it was said: ISO 8601.")
@json_option
def remember(
    text: str,
    user_id: str | None,
    session_id: str | None,
    agent_id: str | None,
    workspace: str | None,
    kind: str,
    tag: list[str] | None,
    scope: str | None,
    shared: bool,
    occurred_at: str | None,
    as_json: bool,
) -> None:
    """Store one record."""
    record = {"text": _text_of(text), "kind": kind, "tags": tag}
    record |= {"user_id": user_id, "session_id": session_id, "agent_id": agent_id}
    record |= {"workspace": workspace, "scope": scope, "occurred_at": occurred_at}
    with connected() as server:
        body = {"records": [without_nulls({**record, "shared": shared})], "wait": True}
        (stored,) = server.send(Call.write("POST", "records", body))["records"]
    report_stored(stored, "Already remembered" if stored["duplicate"] else "Remembered", as_json)


def report_stored(stored: dict[str, Any], done: str, as_json: bool) -> NoReturn:
    if as_json:
        print_json(stored)
    elif stored["suppressed"]:
        say("Not stored: it repeats a record that was erased.")
    else:
        say(f"{done}: {stored['id']}")
        if stored["proposed"]:
            say("It waits for review, and is not recalled until it is approved.")
        if stored["redacted"]:
            say(f"Removed from it: {', '.join(stored['redacted'])}")
        if stored["cut_off"]:
            took = counted(stored["cut_off"], "character")
            say(f"A block that was never closed took {took} with it.")
    raise SystemExit(NOTHING if stored["suppressed"] else 0)


def question_options(command: F) -> F:
    """What `question_of` takes."""
    options = (
        click.argument("query", required=False, help="A question, or - for standard input."),
        click.option(
            "--messages",
            type=click.File("rb"),
            help="In place of a question: a JSON file of a chat's messages, or -.",
        ),
        click.option(
            "--profile/--no-profile",
            default=None,
            help="Begin the context with the user's profile.",
        ),
        user_id_option,
        click.option("--all-users", is_flag=True, help="Search everyone's."),
        session_id_option,
        agent_id_option,
        workspace_option,
        click.option("--scope", multiple=True, callback=listed, help="Repeat it for more scopes."),
        click.option("--limit", type=int, help="How many hits. The default is 10."),
        click.option("--token-budget", type=int, help="The size of the context."),
    )
    for option in reversed(options):
        command = option(command)
    return command


def question_of(
    query: str | None, messages: IO[bytes] | None, scope: list[str] | None, **options: Any
) -> dict[str, Any]:
    if (query is None) == (messages is None):
        raise click.BadParameter("Give either a question or --messages.")
    asked = {"messages": _chat_in(messages)} if messages else {"query": _text_of(query or "")}
    return without_nulls({**asked, **options, "scopes": scope})


@click.command()
@question_options
@click.option("--context", is_flag=True, help="Print the prompt block.")
@click.option("--check", is_flag=True, help="Exit 3 if nothing is found.")
@json_option
def recall(context: bool, check: bool, as_json: bool, **options: Any) -> None:
    """Find what answers a question, or bears on a chat's next turn."""
    body = question_of(**options)
    with connected() as server:
        found = server.send(Call.post("recall", body))
    if as_json:
        print_json(found)
    elif found["reason"] == "no_records":
        click.echo("Nothing to search. Check --user-id and --scope, or try --all-users.", err=True)
    elif found["status"] == "empty" and found["asked"] == "":
        click.echo("The chat's last turn asks for nothing.", err=True)
    elif found["status"] == "empty":
        click.echo(f"Nothing relevant in {counted(found['searched'], 'record')}.", err=True)
    else:
        say(found["context"] if context or found["profile"] else excerpts_of(found))
    for gap in [] if as_json else gaps_of(found["coverage"]):
        say(gap, err=True)
    raise SystemExit(NOTHING if check and found["status"] == "empty" else 0)


@click.command()
@click.argument("ids", nargs=-1, callback=listed, help="Record ids.")
@click.option("--user-id", help="Erase this user's records.")
@session_id_option
@click.option("--reason", default=REASON, help="For the audit trail.")
@click.option("--dry-run", is_flag=True, help="Only count them.")
@yes_option
@json_option
def forget(
    ids: list[str] | None,
    user_id: str | None,
    session_id: str | None,
    reason: str,
    dry_run: bool,
    yes: bool,
    as_json: bool,
) -> None:
    """Erase records for good: by id, by session or by user. Exits 3 if none matched."""
    given = {"ids": ids, "user_id": user_id, "session_id": session_id}
    if not (selector := {name: value for name, value in given.items() if value is not None}):
        raise click.BadParameter("Give record ids, or --user-id.")
    asks = not (ids or yes or dry_run)
    if asks and not sys.stdin.isatty():
        raise click.BadParameter("Erasing a user or session needs --yes. --dry-run counts first.")
    with connected() as server:

        def erase(*, dry_run: bool) -> Any:
            body = {**selector, "reason": reason, "dry_run": dry_run}
            return server.send(Call.write("POST", "erasures", body))

        if asks:
            counted = erase(dry_run=True)
            click.confirm(f"Erase {_extent(counted)} for good?", abort=True, err=True)
            if fingerprint := counted.get("fingerprint"):  # An older server gives none.
                selector["expect"] = fingerprint
        receipt = erase(dry_run=dry_run)
    if as_json:
        print_json(receipt)
    else:
        say(f"{'Would erase' if dry_run else 'Erased'} {_extent(receipt)}.")
        if echoes := " ".join(receipt.get("echoes", ())):
            say(f"Other turns seem to repeat it, and stay. To erase them: quoth forget {echoes}")
        if receipt["status"] == "scrubbing":
            where = route_to("erasure", receipt["id"])
            say(f"They are hidden, and their bytes are being removed. See /api/v1/{where}.")
    raise SystemExit(0 if receipt["erased"] or receipt["erased_derived"] else NOTHING)


@click.command()
@json_option
def status(as_json: bool) -> None:
    """Say whether the server is well. Exits 3 if jobs have failed or its model cannot load."""
    with connected(retries=0) as server:
        state = server.send(Call.get("status"))
    jobs, model = state["jobs"], state["embeddings"]
    search = f"by keywords alone (embeddings: {model['detail'] or model['status']})"
    if model["status"] == "ready":
        done = f"{model['embedded']:,} of {counted(model['passages'], 'passage')} embedded"
        search = f"by meaning and keywords ({model['model']}, {done})"
    if as_json:
        print_json({"url": server.url, **state})
    else:
        rows = {"Server": server.url, "Records": state["records"], "Recall": search}
        _table((rows | {"Jobs": f"{jobs['pending']:,} pending, {jobs['failed']:,} failed"}).items())
    raise SystemExit(UNWELL if jobs["failed"] or model["status"] == "unavailable" else 0)


@click.command()
@click.option("--period", help="Such as 2026-03 or 2026-03-14.")
@json_option
def stats(period: str | None, as_json: bool) -> None:
    """Count what the project holds, and what it has used this month."""
    with connected() as server:
        held = {"records": server.send(Call.get("status"))["records"]}
        for type in ("user", "session"):
            held[f"{type}s"] = server.send(Call.get("entities", {"type": type, "limit": 1}))[
                "count"
            ]
        try:
            usage = server.send(Call.get("usage", {"period": period}))
        except Forbidden:  # A key that is limited to a user or scopes.
            usage = None
    if as_json:
        print_json(held | {"usage": usage})
        return
    _table((name.capitalize(), count) for name, count in held.items())
    say(f"\nUsage in {usage['period']}" if usage else "\nThis key may not read usage.")
    if usage:
        names = {"records": "records written"}
        counts = usage["total"].items()
        _table((names.get(name, name).replace("_", " ").capitalize(), n) for name, n in counts)


def _chat_in(file: IO[bytes]) -> Any:
    """A list of messages, or the body of a request to a model that has one."""
    from ..types.content import without_media

    try:
        given = json.load(file)
    except (ValueError, RecursionError) as error:
        raise click.BadParameter(f"It is not JSON: {error}.", param_hint="--messages") from None
    if isinstance(given, dict):
        given = given.get("messages", given.get("input", given))
    return without_media(given)


def _text_of(argument: str) -> str:
    return _standard_input() if argument == "-" else argument


def _standard_input() -> str:
    try:
        return sys.stdin.buffer.read().decode("utf-8-sig").removesuffix("\n")
    except UnicodeDecodeError as error:
        fail(f"Standard input is not UTF-8: see byte {error.start}.")


def excerpts_of(found: dict[str, Any]) -> str:
    followed = [fact for fact in found["facts"] if fact["followed_by"]]
    earlier = {one["record_id"] for fact in followed for one in (fact, *fact["citations"])}
    return "\n\n".join(_excerpt(one, earlier) for one in [*found["facts"], *found["hits"]])


def _excerpt(found: dict[str, Any], earlier: set[str]) -> str:
    who = found["speaker"] or found["user_id"]
    at = found.get("document")
    what = f"{at['source']}  {at['path']}{start_of(at)}" if at else found["kind"]
    is_outdated = found["replaced_by"] or found.get("status", "current") != "current"
    mark = "(outdated)" if is_outdated else "(earlier)" if found["record_id"] in earlier else None
    doubt = "(disputed)" if found.get("disputed") else None
    about = (found["occurred_at"][:10], who, what, found["record_id"], mark, doubt)
    text = found["text"].strip().replace("\n", "\n  ")
    return f"{'  '.join(filter(None, about))}\n  {text}"


def gaps_of(coverage: dict[str, Any]) -> Iterable[str]:
    for source in coverage["sources"]:
        if source["health"] != "ok":
            yield f"The source {source['name']} is {source['health']}. {source['detail']}"
    if waiting := coverage["awaiting_embedding"]:
        yield f"Awaiting embedding, and so matched by words only: {counted(waiting, 'passage')}."


def _extent(receipt: dict[str, Any]) -> str:
    derived = f", and {receipt['erased_derived']:,} derived" if receipt["erased_derived"] else ""
    return counted(receipt["erased"], "record") + derived


def _table(rows: Iterable[tuple[str, Any]]) -> None:
    for name, value in rows:
        say(f"{name:<16} {value:,}" if isinstance(value, int) else f"{name:<16} {value}")
