"""Store a window of a conversation, adding only the turns that are new."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from datetime import datetime

import apsw

from .. import clock
from ..errors import InvalidInput
from ..inputs import SessionWindow
from ..results import Stored
from . import access, writing
from .access import Actor
from .alignment import align
from .drafts import Draft, draft

DISTINCTIVE_LENGTH = 40


@dataclass(frozen=True, slots=True)
class _Turn:
    pk: int
    occurred_at: int
    content: Hashable


def draft_window(
    actor: Actor, session_id: str, window: SessionWindow, received_at: datetime
) -> list[Draft]:
    user_id = access.acting_user(actor, window.user_id or window.messages[0].user_id)
    session = {"user_id": user_id, "session_id": session_id}
    drafts = []
    for number, message in enumerate(window.messages):
        path = f"messages[{number}]."
        access.acting_user(actor, message.user_id, field=f"{path}user_id")
        for field, value in session.items():
            if getattr(message, field) not in (None, value):
                raise InvalidInput(f"differs from the session's {field}", field=f"{path}{field}")
        drafts.append(draft(actor, message.model_copy(update=session), path, received_at))
    return drafts


def sync(db: apsw.Connection, actor: Actor, drafts: list[Draft]) -> list[Stored]:
    matched = _match(db, actor, drafts)
    outcomes = []
    for at, turn in enumerate(drafts):
        if at in matched and turn.record.external_id is None:
            outcomes.append(writing.Existing.load(db, matched[at].pk).as_duplicate())
        else:
            outcomes.append(writing.store(db, actor, _placed(turn, at, matched), syncing=True))
    return outcomes


def _match(db: apsw.Connection, actor: Actor, drafts: list[Draft]) -> dict[int, _Turn]:
    places = [at for at, turn in enumerate(drafts) if turn.record.kind == "message"]
    messages = [drafts[at] for at in places]
    if all(turn.record.external_id is not None for turn in messages):
        return {}
    turns, as_first_sent = _stored_turns(db, actor, drafts[0])
    window: list[Hashable] = [(turn.record.role, turn.content.digest) for turn in messages]
    positions = align(
        [turn.content for turn in turns],
        [as_first_sent.get(content, content) for content in window],
        [len(turn.content.text) >= DISTINCTIVE_LENGTH for turn in messages],
    )
    return {places[at]: turns[position] for at, position in positions.items()}


def _stored_turns(
    db: apsw.Connection, actor: Actor, session: Draft
) -> tuple[list[_Turn], dict[Hashable, Hashable]]:
    """The session's turns as they were first sent, and a map to those from their later versions."""
    visible = access.readable(actor)
    rows = db.execute(
        f"""
        SELECT r.pk, r.occurred_at, r.role, v.content_hash
        FROM records r JOIN versions v ON v.record = r.pk
        WHERE r.session_id = ? AND r.user_id = ? AND r.kind = 'message' AND {visible.sql}
        ORDER BY r.occurred_at, r.pk, v.version
        """,
        (session.session_id, session.user_id, *visible.values),
    )
    turns: dict[int, _Turn] = {}
    as_first_sent: dict[Hashable, Hashable] = {}
    for pk, occurred_at, role, digest in rows:
        first = turns.setdefault(pk, _Turn(pk, occurred_at, (role, digest)))
        as_first_sent[role, digest] = first.content
    as_first_sent.update((turn.content, turn.content) for turn in turns.values())
    return list(turns.values()), as_first_sent


def _placed(turn: Draft, at: int, matched: dict[int, _Turn]) -> Draft:
    """An undated turn that leads up to the stored ones is dated just before them."""
    if turn.record.occurred_at is not None or not matched or at >= min(matched):
        return turn
    before = max(matched[min(matched)].occurred_at - 1, clock.EARLIEST)
    return replace(turn, occurred_at=clock.from_micros(before))
