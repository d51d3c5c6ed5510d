"""Store a window of a conversation, adding only the turns that are new."""

import apsw

from quoth.types.common import clock
from quoth.types.errors import InvalidInput
from quoth.types.messages import SessionWindow
from quoth.types.records import Stored

from ..db import access
from ..db.access import Actor
from ..erasure import tombstones
from ..records import chronology, writes
from ..records.drafts import Draft, Drafter, finish
from ..records.edits import Existing
from . import turns
from .alignment import Joined, Known, Matches, Sent, align


def draft_window(
    drafter: Drafter, session_id: str, window: SessionWindow
) -> list[tuple[int, Draft]]:
    """Each with its message's place. A message may make several records, or none."""
    actor = drafter.actor
    user_id = access.acting_user(actor, window.user_id or window.messages[0].user_id)
    session = {"user_id": user_id, "session_id": session_id}
    drafts = []
    for number, message in enumerate(window.messages):
        path = f"messages[{number}]."
        access.acting_user(actor, message.user_id, field=f"{path}user_id")
        for field, value in session.items():
            if getattr(message, field) not in (None, value):
                raise InvalidInput(f"differs from the session's {field}", field=f"{path}{field}")
        for record in message.model_copy(update=session).records():
            drafts.append((number, drafter.begin(record, path)))
    finish(draft for _, draft in drafts)
    return drafts


def sync(db: apsw.Connection, actor: Actor, drafts: list[Draft]) -> list[Stored]:
    session = _session(db, actor, drafts)
    prompts = _prompts(session, drafts)
    spoken = [turn for turn in session if turn.role != "system" and turn not in prompts.values()]
    resent = _resent(spoken, drafts)
    matched, first, last = prompts | resent, min(resent, default=0), max(resent, default=0)
    outcomes = []
    for at, turn in enumerate(_before_dated(drafts, matched)):
        known = matched.get(at) if turn.record.external_id is None else None
        if known is None:
            if leads_up := at < first and turn.record.occurred_at is None:
                turn = chronology.dated(turn, max(resent[first].time - 1, clock.EARLIEST))
            joined: Joined = "among" if at < last else "after" if resent else "alone"
            place = writes.InSession(joined if spoken else None, is_placed=leads_up)
            outcomes.append(writes.store(db, actor, turn, syncing=place))
        elif known.erased_at:
            outcomes.append(tombstones.suppressed(known.id, 1, turn))
        else:
            outcomes.append(Existing.load(db, known.pk).as_duplicate())
    return outcomes


def _session(db: apsw.Connection, actor: Actor, drafts: list[Draft]) -> list[Known]:
    messages = [turn for turn in drafts if turn.record.kind == "message"]
    if all(turn.record.external_id is not None for turn in messages):
        return []
    return turns.Session(db, actor, messages).near_window()


def _prompts(session: list[Known], drafts: list[Draft]) -> Matches:
    """A system prompt comes with every call, wherever the window starts, and is stored once."""
    by_words = {words: turn for turn in session for words in turn.versions}
    return {
        at: known
        for at, turn in enumerate(drafts)
        if (turn.record.kind, turn.record.role) == ("message", "system")
        and (known := by_words.get(turns.words_of(turn)))
    }


def _resent(session: list[Known], drafts: list[Draft]) -> Matches:
    places = [
        at
        for at, turn in enumerate(drafts)
        if turn.record.kind == "message" and turn.record.role != "system"
    ]
    found = align(session, [_as_sent(drafts[at]) for at in places], clock.now())
    return {places[at]: known for at, known in found.items()}


def _as_sent(turn: Draft) -> Sent:
    record, length = turn.record, len(turn.content.text)
    time = clock.to_micros_or_none(record.occurred_at)
    place = record.agent_id, record.workspace, record.scope
    return Sent(turns.words_of(turn), record.role == "user", length, time, place)


def _before_dated(drafts: list[Draft], matched: Matches) -> list[Draft]:
    """An undated turn was said no later than a new turn that follows it with a time."""
    placed, limit = list(drafts), clock.NEVER
    for at, turn in reversed(list(enumerate(drafts))):
        time = clock.to_micros(turn.occurred_at)
        if at in matched:
            continue
        if turn.record.occurred_at is not None:
            limit = time
        else:
            placed[at] = chronology.dated(turn, min(time, limit))
    return placed
