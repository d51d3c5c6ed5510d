"""Add memories: a conversation's new turns, or verbatim notes."""

import hashlib
from dataclasses import asdict, astuple
from datetime import UTC, datetime

from rest_framework.request import Request
from rest_framework.response import Response

from accounts.access import Caller
from quoth.types.common.nulls import without_nulls
from quoth.types.common.validation import printable, to_json
from quoth.types.errors import InvalidInput
from quoth.types.messages import left_out_of
from quoth.types.records import LeftOut, Stored

from ..services import mem0, records, settings
from . import mapping, shapes
from .base import Mem0View
from .inputs import Add
from .shapes import Json

KEPT_ROLES = ("user", "assistant")  # As in Mem0.


class Additions(Mem0View):
    def post(self, request: Request) -> Response:
        """The reply comes after the messages are stored, so it is never `PENDING`."""
        self.caller.require("write")
        add = Add.parse(self.body)
        common = _common_fields(self.caller, add)
        said = [(at, turn) for at, one in enumerate(add.messages) for turn in one.records()]
        turns = [
            without_nulls({"text": turn.text, "role": turn.role, "speaker": turn.speaker, **common})
            for _, turn in said
            if turn.role in KEPT_ROLES
        ]
        stored = (_add_turns if add.infer else _add_notes)(self.caller, turns) if turns else []
        left_out = left_out_of(add.messages, when_stored=True)
        left_out += {LeftOut(at, turn.role) for at, turn in said if turn.role not in KEPT_ROLES}
        notes = {
            "ignored": [printable(name) for name in Add.unused(self.body)],
            "left_out": [asdict(part) for part in sorted(left_out, key=astuple)],
        }
        return Response(_receipt(self.caller, stored) | {k: v for k, v in notes.items() if v})


def _common_fields(caller: Caller, add: Add) -> Json:
    scopes = [add.scope] if add.scope else mapping.default_scopes(caller)
    if len(scopes) > 1:
        raise InvalidInput(f"is required, as this key has {', '.join(scopes)}", field="scope")
    owner, said_at = _owner(add), add.said_at
    if add.timestamp and add.timezone is None and not add.timestamp.utcoffset():
        said_at = settings.local_time(caller, owner["user_id"], add.timestamp)
    return {
        **owner,
        "scope": scopes[0],
        "metadata": add.metadata,
        "tags": add.categories,
        "occurred_at": said_at,
        "expires_at": add.expiration_date,
        "provenance": {"tool": mapping.INFERRED if add.infer else mapping.VERBATIM},
    }


def _owner(add: Add) -> Json:
    owner = {}
    for name, field in mapping.IDS.items():
        given = {getattr(add, name), getattr(add.filters, name)} - {None}
        if len(given) > 1:
            raise InvalidInput("differs from the one inside filters", field=name)
        if mapping.ANY in given:
            raise InvalidInput("must not be *, which stands for every id", field=name)
        owner[field] = next(iter(given), None)
    if not any(owner.values()):
        raise InvalidInput(f"At least one of {', '.join(mapping.IDS)} is required.")
    if mapping.run_of(owner["session_id"]) != owner["session_id"]:
        raise InvalidInput(f"must not start with {mapping.OWN_SESSION}", field="run_id")
    return owner


def _add_notes(caller: Caller, turns: list[Json]) -> list[Stored]:
    """As notes, so that an exact repeat for the same owner is stored once."""
    notes = [turn | {"kind": "note"} for turn in turns]
    return records.add(caller, {"records": notes, "wait": True}).records


def _add_turns(caller: Caller, turns: list[Json]) -> list[Stored]:
    session_id = turns[0].get("session_id") or _own_session(caller, turns)
    return records.sync_session(caller, session_id, {"messages": turns, "wait": True}).records


def _own_session(caller: Caller, turns: list[Json]) -> str:
    """Each agent, app and scope has its own, so the same words said to another are no resend."""
    first, texts = turns[0], [turn["text"] for turn in turns]
    place = to_json([first.get(field) for field in ("agent_id", "workspace", "scope")])
    series = f"{mapping.OWN_SESSION}{hashlib.sha256(place.encode()).hexdigest()[:12]}:"
    day = (first.get("occurred_at") or datetime.now(UTC)).date()
    return mem0.session_for(caller, texts, first.get("user_id"), series, day)


def _receipt(caller: Caller, stored: list[Stored]) -> Json:
    kept = [one for one in stored if not one.suppressed]
    new = [one.id for one in kept if not one.duplicate]
    found, seq = mem0.written(caller, [*new, *(one.id for one in kept)])
    message = f"Stored {len(new)} of {len(stored)} messages."
    if repeats := len(kept) - len(new):
        message += f" {repeats} had been stored already."
    if erased := len(stored) - len(kept):
        message += f" {erased} had been erased, and a resend does not bring them back."
    if cut := sum(one.cut_off for one in stored):
        message += f" A block that was never closed took {cut:,} characters with it."
    results = [
        shapes.outcome(found[one.id], "NONE" if one.duplicate else "ADD")
        for one in kept
        if one.id in found
    ]
    event_id = shapes.event_id(caller, seq)
    return {"message": message, "status": "SUCCEEDED", "event_id": event_id, "results": results}
