"""Store a window of a conversation, adding only the turns that are new."""

from collections.abc import Hashable

import apsw

from .. import clock
from ..errors import InvalidInput
from ..inputs import SessionWindow
from ..results import Stored
from . import access, chronology, tombstones, turns, writing
from .access import Actor
from .alignment import Known, Matches, Sent, align
from .drafts import Draft, Drafter
from .editing import Existing


def draft_window(drafter: Drafter, session_id: str, window: SessionWindow) -> list[Draft]:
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
        drafts.append(drafter.draft(message.model_copy(update=session), path))
    return drafts


def sync(db: apsw.Connection, actor: Actor, drafts: list[Draft]) -> list[Stored]:
    matched, after_resend = _match(db, actor, drafts)
    first = min((at for at in matched if drafts[at].record.role != "system"), default=0)
    outcomes = []
    for at, turn in enumerate(_before_dated(drafts, matched)):
        known = matched.get(at) if turn.record.external_id is None else None
        if known is None:
            if leads_up := at < first and turn.record.occurred_at is None:
                turn = chronology.dated(turn, max(matched[first].time - 1, clock.EARLIEST))
            place = writing.InSession(after_resend, is_placed=leads_up)
            outcomes.append(writing.store(db, actor, turn, syncing=place))
        elif known.erased_at:
            outcomes.append(tombstones.suppressed(known.id, 1, turn))
        else:
            outcomes.append(Existing.load(db, known.pk).as_duplicate())
    return outcomes


def _match(db: apsw.Connection, actor: Actor, drafts: list[Draft]) -> tuple[Matches, bool | None]:
    """The resent turns, and whether there are any. That is None where there could be none."""
    messages = {at: turn for at, turn in enumerate(drafts) if turn.record.kind == "message"}
    if all(turn.record.external_id is not None for turn in messages.values()):
        return {}, None
    session = turns.Session(db, actor, list(messages.values())).near_window()
    # A system prompt comes with every call, wherever the window starts, and is stored once.
    prompts = {turns.words_of(turn) for turn in messages.values() if turn.record.role == "system"}
    standing = {words: known for known in session for words in known.versions & prompts}
    spoken = [known for known in session if not _is_prompt(known, prompts)]
    places = [at for at, turn in messages.items() if turn.record.role != "system"]
    found = align(spoken, [_as_sent(drafts[at]) for at in places], clock.now())
    matched = {places[at]: known for at, known in found.items()}
    for at, turn in messages.items():
        if known := standing.get(turns.words_of(turn)):
            matched[at] = known
    return matched, bool(found) if spoken else None


def _is_prompt(known: Known, prompts: set[Hashable]) -> bool:
    return known.is_system or not known.versions.isdisjoint(prompts)


def _as_sent(turn: Draft) -> Sent:
    time = clock.to_micros_or_none(turn.record.occurred_at)
    return Sent(turns.words_of(turn), turn.record.role == "user", len(turn.content.text), time)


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
