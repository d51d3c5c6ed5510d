"""Store a window of a conversation, adding only the turns that are new."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any

import apsw

from .. import clock
from ..errors import InvalidInput
from ..inputs import SessionWindow
from ..results import Stored
from . import access, tombstones, writing
from .access import Actor
from .alignment import align
from .drafts import Draft, Drafter
from .editing import Existing

DISTINCTIVE_LENGTH = 40


@dataclass(frozen=True, slots=True)
class _Turn:
    pk: int
    occurred_at: int
    content: Hashable
    abandoned: bool = False
    erased_id: str | None = None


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
    matched = _match(db, actor, drafts)
    outcomes = []
    for at, turn in enumerate(drafts):
        known = matched.get(at) if turn.record.external_id is None else None
        if known is None:
            outcomes.append(writing.store(db, actor, _placed(turn, at, matched), syncing=True))
        elif known.erased_id:
            outcomes.append(tombstones.suppressed(known.erased_id, 1, turn))
        else:
            outcomes.append(Existing.load(db, known.pk).as_duplicate())
    return outcomes


def _match(db: apsw.Connection, actor: Actor, drafts: list[Draft]) -> dict[int, _Turn]:
    places = [at for at, turn in enumerate(drafts) if turn.record.kind == "message"]
    messages = [drafts[at] for at in places]
    if all(turn.record.external_id is not None for turn in messages):
        return {}
    turns, as_first_sent = _session(db, actor, messages)
    window = [as_first_sent.get(content, content) for content in map(_content, messages)]
    distinctive = [len(turn.content.text) >= DISTINCTIVE_LENGTH for turn in messages]

    def match_with(known: list[_Turn]) -> dict[int, _Turn]:
        positions = align([turn.content for turn in known], window, distinctive)
        return {places[at]: known[position] for at, position in positions.items()}

    matched = match_with(turns)
    if len(current := [turn for turn in turns if not turn.abandoned]) < len(turns):
        # The window is either of the branch that goes on, or a stale one of the branch left behind.
        matched = max(match_with(current), matched, key=len)
    return {} if _is_said_anew(drafts, matched) else matched


def _content(turn: Draft) -> Hashable:
    return turn.record.role, turn.content.digest


def _is_said_anew(drafts: list[Draft], matched: dict[int, _Turn]) -> bool:
    """Only erased turns match, and the window says that its own were said later."""
    return all(
        turn.erased_id
        and (said := drafts[at].record.occurred_at)
        and clock.to_micros(said) > turn.occurred_at
        for at, turn in matched.items()
    )


def _session(
    db: apsw.Connection, actor: Actor, window: list[Draft]
) -> tuple[list[_Turn], dict[Hashable, Hashable]]:
    """The session's turns as they were first sent, and a map to those from their later versions."""
    turns: dict[int, _Turn] = {}
    as_first_sent: dict[Hashable, Hashable] = {}
    for version in _stored_versions(db, actor, window[0]) + _erased_versions(db, window):
        as_first_sent[version.content] = turns.setdefault(version.pk, version).content
    as_first_sent.update((turn.content, turn.content) for turn in turns.values())
    return sorted(turns.values(), key=lambda turn: (turn.occurred_at, turn.pk)), as_first_sent


def _stored_versions(db: apsw.Connection, actor: Actor, session: Draft) -> list[_Turn]:
    visible = access.readable(actor)
    rows: list[Any] = db.execute(
        f"""
        SELECT r.pk, r.occurred_at, r.role, v.content_hash, r.status = 'abandoned'
        FROM records r JOIN versions v ON v.record = r.pk
        WHERE r.session_id = ? AND r.user_id = ? AND r.kind = 'message' AND {visible.sql}
        ORDER BY r.occurred_at, r.pk, v.version
        """,
        (session.session_id, session.user_id, *visible.values),
    ).fetchall()
    return [_Turn(pk, time, (role, digest), left) for pk, time, role, digest, left in rows]


def _erased_versions(db: apsw.Connection, window: list[Draft]) -> list[_Turn]:
    """An erased turn's content is known only where the window repeats it."""
    if not (erased := tombstones.erased_turns(db, window[0])):
        return []
    seal = tombstones.Seal(db)
    repeated = {tombstones.as_turn(seal, turn): _content(turn) for turn in window}
    return [
        _Turn(turn.pk, turn.occurred_at, repeated.get(version, version), erased_id=turn.id)
        for turn in erased
        for version in turn.versions
    ]


def _placed(turn: Draft, at: int, matched: dict[int, _Turn]) -> Draft:
    """An undated turn that leads up to the stored ones is dated just before them."""
    if turn.record.occurred_at is not None or not matched or at >= min(matched):
        return turn
    before = clock.from_micros(max(matched[min(matched)].occurred_at - 1, clock.EARLIEST))
    return replace(turn, occurred_at=before).analyzed_for(before.date(), turn.content.title)
