"""Read what one call to a compiler is shown. It is all of one user, scope, agent and workspace."""

from dataclasses import dataclass, field
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.recall import Question

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, one_of, where
from ..facts import successors
from ..records.reads import LATEST
from ..text.tokens import count_tokens
from . import backlog, windows
from .claims import comparisons
from .claims.support import content
from .tasks import COMPILE, CONSOLIDATE, Item

HINTS, HINTS_FROM, LONGEST_HINT = 8, 200, 300
JUDGED_AT_ONCE, COMPARED_WITH, LONGEST_FACT = 8, 1000, 1000

_STAMP = "concat_ws(':', r.version, r.audience, r.scope, r.user_id)"
_OWNER = ("audience", "user_id", "scope", "agent_id", "workspace")
_ACTIVE = access.has_status("active")
_BY_PK = "NOT INDEXED"
_OLDEST, _NEWEST = "r.occurred_at, r.pk", "r.occurred_at DESC, r.pk DESC"


@dataclass(frozen=True, slots=True)
class Gathered:
    owner: dict[str, Any]
    items: list[Item]
    hints: list[Item] = field(default_factory=list)
    summarize: bool = False


@dataclass(frozen=True, slots=True)
class RecordGroup:
    """Records that may be shown together."""

    owner: dict[str, Any]
    audience: int
    alike: Where
    waiting: Where
    """Read these by pk. Left to itself, SQLite walks all that the user ever said."""


def next_group(db: apsw.Connection, kind: str, subject: int | None) -> RecordGroup | None:
    """That of the oldest record which waits. Any that no longer needs the work is let go."""
    listed = "SELECT record FROM backlog WHERE kind = ? AND subject = ?"
    waiting = where(f"r.pk IN ({listed})", kind, subject)
    needed = _ACTIVE
    if kind != CONSOLIDATE:
        needed &= where("(SELECT kind FROM compilable WHERE record = r.pk) IS ?", kind)
    columns = [*_OWNER, "kind" if kind == CONSOLIDATE else "thread"]
    sql = f"""SELECT {", ".join(columns)} FROM records r {_BY_PK}
        WHERE {waiting.sql} AND {needed.sql} ORDER BY {_OLDEST} LIMIT 1"""
    if (row := db.execute(sql, (waiting & needed).values).get) is None:
        db.execute("DELETE FROM backlog WHERE kind = ? AND subject = ?", (kind, subject))
        return None
    audience, user_id, *rest = row
    owner = dict(zip(_OWNER[2:], rest, strict=False))
    owner |= {"user_id": user_id or None, "shared": audience == access.SHARED}
    alike = where(" AND ".join(f"r.{column} IS ?" for column in columns), *row)
    return RecordGroup(owner, audience, alike, waiting & needed & alike)


def window(db: apsw.Connection, group: RecordGroup, kind: str, tokens: int) -> Gathered:
    """The oldest turns that wait, as many as fit, after a few of those that came before."""
    new: list[Item] = []
    for item in _items(db, group.waiting, _OLDEST, windows.MOST_MESSAGES, _BY_PK):
        sql = "SELECT resume_at FROM compiled WHERE record = ? AND kind = ?"
        text, start = item["text"], db.execute(sql, (item["pk"], kind)).get or 0
        start, end = windows.piece(text, start, tokens)
        if start == end:
            backlog.mark_done(db, kind, {item["pk"]: None})
            continue
        size = count_tokens(text[start:end])
        if new and size + sum(count_tokens(one["text"]) for one in new) > tokens:
            break
        more = text[end:].replace(windows.BLANK, "").strip()
        item.update({"text": text[start:end], "start": start, "resume_at": end if more else None})
        new.append(item)
        if more:
            break
    if not new:
        return Gathered(group.owner, [])
    items = [*_earlier(db, group, new[0]), *new]
    if kind != COMPILE:
        return Gathered(group.owner, items)
    return Gathered(group.owner, items, _hints(db, group, new), _wants_summary(db, items))


def comparison(db: apsw.Connection, group: RecordGroup) -> Gathered:
    """A few new facts with those that resemble them. One that resembles none is done with."""
    batch = _items(db, group.waiting, _OLDEST, JUDGED_AT_ONCE, _BY_PK)
    current = group.alike & _current(group) & _no_longer_than(LONGEST_FACT)
    pks = [fact["pk"] for fact in batch]
    new = _items(db, one_of("r.pk", pks) & current, _OLDEST, len(pks), _BY_PK)
    chosen = comparisons.related(new, _items(db, current, _NEWEST, COMPARED_WITH))
    backlog.mark_done(db, CONSOLIDATE, {pk: None for pk in pks if pk not in chosen})
    items = _items(db, one_of("r.pk", chosen), _OLDEST, len(chosen))
    for item in items:
        item["new"] = item["pk"] in pks
    return Gathered(group.owner, items)


def exact_repeats(db: apsw.Connection, group: RecordGroup, most: int) -> dict[int, list[int]]:
    """For each of the oldest facts that wait, all with its very words, the newest first."""
    sql = f"""SELECT r.pk, r.user_id, r.digest, r.role, r.speaker, r.key,
            v.metadata ->> '$.subject', v.metadata ->> '$.event_at'
        FROM records r {_BY_PK} {LATEST} WHERE {group.waiting.sql} ORDER BY {_OLDEST} LIMIT ?"""
    facts: list[Any] = db.execute(sql, (*group.waiting.values, most)).fetchall()
    alike = group.alike & _ACTIVE
    sql = f"""
        SELECT r.pk FROM records r INDEXED BY records_by_digest {LATEST}
        WHERE r.user_id = ? AND r.digest = ? AND (r.role, r.speaker, r.key,
            v.metadata ->> '$.subject', v.metadata ->> '$.event_at') IS (?, ?, ?, ?, ?)
            AND r.key IS NULL AND {alike.sql} ORDER BY {_NEWEST}"""
    return {pk: [r[0] for r in db.execute(sql, (*same, *alike.values))] for pk, *same in facts}


def is_unchanged(db: apsw.Connection, items: list[Item]) -> bool:
    wanted = one_of("r.pk", [item["pk"] for item in items]) & _ACTIVE
    rows = db.execute(f"SELECT r.pk, {_STAMP} FROM records r WHERE {wanted.sql}", wanted.values)
    return set(rows) == {(item["pk"], item["stamp"]) for item in items}


def _earlier(db: apsw.Connection, group: RecordGroup, first: Item) -> list[Item]:
    before = where(
        """r.session_id = (SELECT nullif(session_id, '') FROM records WHERE pk = ?)
        AND (r.occurred_at, r.pk) < (SELECT occurred_at, pk FROM records WHERE pk = ?)
        AND EXISTS (SELECT 1 FROM compiled WHERE record = r.pk AND resume_at IS NULL)""",
        *(first["pk"], first["pk"]),
    )
    turns = _items(db, group.alike & before & _ACTIVE, _NEWEST, windows.EARLIER_TURNS)
    for turn in turns:
        text = turn["text"].rstrip(windows.BLANK)
        start = max(text.rfind(windows.BLANK) + 1, len(text) - windows.EARLIER_LENGTH)
        turn.update({"text": text[start:], "start": start, "new": False})
    return turns[::-1]


def _hints(db: apsw.Connection, group: RecordGroup, new: list[Item]) -> list[Item]:
    keyed = where("r.key IS NOT NULL") & _current(group) & _no_longer_than(LONGEST_HINT)
    facts = {fact["pk"]: fact for fact in _items(db, keyed, _NEWEST, HINTS_FROM)}
    topics = {pk: comparisons.topic(fact) for pk, fact in facts.items()}
    said = content(" ".join(item["text"] for item in new))
    return [facts[pk] for pk in comparisons.closest(said, topics, HINTS)]


def _current(group: RecordGroup) -> Where:
    """What a recall by the group's own user, agent and workspace would call current."""
    owner = group.owner
    permit = access.permit_recall(Actor(), Question(query="facts", scopes=[owner["scope"]]))
    permitted = permit.condition & where(
        """r.audience = ? AND (r.agent_id IS NULL OR r.agent_id = ?)
        AND (r.workspace IS NULL OR r.workspace = ?)""",
        *(group.audience, owner["agent_id"], owner["workspace"]),
    )
    return permitted & successors.is_current(permitted)


def _wants_summary(db: apsw.Connection, items: list[Item]) -> bool:
    """A session that grows by a turn at a time is not summarized at every turn."""
    shown = one_of("l.target", [item["pk"] for item in items])
    sql = f"""SELECT count(DISTINCT l.target) FROM links l CROSS JOIN records r ON r.pk = l.record
        WHERE {shown.sql} AND r.kind = 'summary' AND r.status IN ('active', 'proposed')"""
    covered = db.execute(sql, shown.values).get
    return bool(len(items) - covered >= (windows.EARLIER_TURNS if covered else 2))


def _no_longer_than(characters: int) -> Where:
    return where("length(v.text) <= ?", characters)


def _items(db: apsw.Connection, which: Where, order: str, most: int, index: str = "") -> list[Item]:
    rows: list[Any] = db.execute(
        f"""
        SELECT r.pk, r.id, {_STAMP}, r.role, r.speaker, r.occurred_at, r.utc_offset, v.text, r.key,
            CAST(v.metadata ->> '$.subject' AS TEXT), CAST(v.metadata ->> '$.value' AS TEXT)
        FROM records r {index} {LATEST} WHERE {which.sql} ORDER BY {order} LIMIT ?
        """,
        (*which.values, most),
    ).fetchall()
    return [
        Item(
            pk=pk,
            id=record_id,
            stamp=stamp,
            role=role,
            speaker=speaker,
            said_at=clock.from_micros(at, offset).isoformat(),
            text=windows.without_recalled(text),
            start=0,
            resume_at=None,
            new=True,
            key=key,
            subject=subject,
            value=value,
        )
        for pk, record_id, stamp, role, speaker, at, offset, text, key, subject, value in rows
    ]
