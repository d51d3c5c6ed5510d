"""Read the parts of a session that a window may repeat. The cost follows the window's size."""

import hashlib
from collections.abc import Hashable, Sequence
from itertools import groupby
from operator import attrgetter, itemgetter
from typing import Any

import apsw

from quoth.types.common import clock

from ..db import access
from ..db.access import Actor
from ..db.sql import Where, one_of, where
from ..erasure import tombstones
from ..records.drafts import Draft
from .alignment import Known

SPARE_TURNS = 16  # Beyond the window's length, for those that its client has since dropped.
PLACES = 3  # Where in a session one text is looked for.

# The latest records to have had a text. They may be anyone's, so only so many are looked through.
_HOLDERS = "SELECT record FROM versions WHERE content_hash = ? ORDER BY rowid DESC LIMIT 32"
_TURNS = "r.kind = 'message' AND r.session_id != '' AND r.session_id = ? AND r.user_id = ?"


def words_of(turn: Draft) -> Hashable:
    return turn.record.role, turn.content.digest


class Session:
    """As far as the actor may read it, with the places of its erased turns."""

    def __init__(self, db: apsw.Connection, actor: Actor, window: Sequence[Draft]) -> None:
        self._db, self._window = db, window
        session_id, user_id = window[0].session_id, window[0].user_id
        self._stored = where(_TURNS, session_id, user_id) & access.readable(actor)
        self._seal = tombstones.Seal(db)
        self._erased = where("r.session = ?", self._seal(user_id, session_id))
        self._erased &= tombstones.holding(self._seal, actor, {one.record.scope for one in window})

    def near_window(self) -> list[Known]:
        """Its end and its opening, and wherever else it has the window's times or longest turn."""
        size = len(self._window)
        most = 2 * size + SPARE_TURNS
        last = self._beside(clock.NEVER, "<", most)
        if len(last) < most:
            return self._read(last)
        pks, end = {*last, *self._beside(0, ">", size)}, self._read(last)
        timed = self._at_times({turn.time for turn in end})
        for pk in {*timed[-1:], *self._with_longest(before=min(last))}:
            pks.update(self._beside(pk + 1, "<", most), self._beside(pk, ">", most))
        return sorted(end + self._read(pks.union(timed).difference(last)), key=attrgetter("pk"))

    def _beside(self, pk: int, side: str, most: int) -> list[int]:
        order = f"AND r.pk {side} ? ORDER BY pk {'DESC' if side == '<' else ''} LIMIT ?"
        sources = (
            ("records r INDEXED BY turns_by_session", self._stored),
            ("erased_records r", self._erased),
        )
        found = {
            row[0]
            for table, own in sources
            for row in self._db.execute(
                f"SELECT pk FROM {table} WHERE {own.sql} {order}", (*own.values, pk, most)
            )
        }
        return sorted(found, reverse=side == "<")[:most]

    def _at_times(self, at_hand: set[int]) -> list[int]:
        given = (turn.record.occurred_at for turn in self._window)
        if not (times := {clock.to_micros(time) for time in given if time} - at_hand):
            return []
        wanted = self._stored & one_of("r.occurred_at", times)
        sql = f"SELECT pk FROM records r INDEXED BY records_by_session WHERE {wanted.sql}"
        return sorted(row[0] for row in self._db.execute(sql, wanted.values))

    def _with_longest(self, before: int) -> list[int]:
        """Where a window from the middle of the session would lie. One exchange never counts."""
        if sum(turn.record.role == "user" for turn in self._window) < 2:
            return []
        said = [turn.content for turn in self._window if turn.record.role != "system"]
        longest = max(said, key=lambda content: len(content.text))
        sql = f"""SELECT r.pk FROM ({_HOLDERS}) v CROSS JOIN records r ON r.pk = v.record
            WHERE r.pk < ? AND {self._stored.sql} LIMIT {PLACES}"""
        values = (longest.digest, before, *self._stored.values)
        return [row[0] for row in self._db.execute(sql, values)]

    def _read(self, pks: Sequence[int] | set[int]) -> list[Known]:
        wanted = one_of("r.pk", pks)
        return sorted(self._live(wanted) + self._gone(wanted), key=attrgetter("pk"))

    def _live(self, wanted: Where) -> list[Known]:
        rows: list[Any] = self._db.execute(
            f"""SELECT r.pk, r.id, v.content_hash, r.occurred_at, r.recorded_at, r.role, r.joined,
                r.status = 'abandoned', r.agent_id, r.workspace, r.scope
            FROM records r NOT INDEXED CROSS JOIN versions v ON v.record = r.pk
            WHERE {wanted.sql} AND r.status != 'erased' ORDER BY r.pk""",
            wanted.values,
        ).fetchall()
        found = []
        for _, group in groupby(rows, key=itemgetter(0)):
            versions = list(group)
            pk, record_id, _, time, arrived, role, joined, left, *place = versions[0]
            words = frozenset((role, version[2]) for version in versions)
            found.append(
                Known(pk, record_id, words, time, arrived, role, joined, bool(left), tuple(place))
            )
        return found

    def _gone(self, wanted: Where) -> list[Known]:
        """An erased turn's words are known only where the window repeats them."""
        if not (erased := tombstones.erased_turns(self._db, self._erased & wanted)):
            return []
        repeated = {tombstones.as_turn(self._seal, turn): words_of(turn) for turn in self._window}
        return [
            Known(
                turn.pk,
                turn.id,
                frozenset(repeated.get(version, version) for version in turn.versions),
                turn.occurred_at,
                erased_at=turn.erased_at,
            )
            for turn in erased
        ]


def sessions_holding(
    db: apsw.Connection, actor: Actor, user_id: str, prefix: str, texts: Sequence[str]
) -> dict[str, int]:
    """How many of the texts each of a user's sessions has lately had, or is known to by the
    longest of them. The latest session comes first."""
    wanted = where("r.user_id = ? AND instr(r.session_id, ?) = 1", user_id, prefix)
    wanted &= access.readable(actor)
    digests = [hashlib.sha256(text.encode()).digest() for text in sorted(texts, key=len)]
    said = one_of("lower(hex(v.content_hash))", (digest.hex() for digest in digests))
    sql = f"""
        SELECT r.session_id, count(DISTINCT v.content_hash) FROM (
            SELECT pk FROM (
                SELECT pk FROM records r INDEXED BY records_by_user WHERE {wanted.sql}
                ORDER BY occurred_at DESC LIMIT ?)
            UNION SELECT record FROM ({_HOLDERS}) UNION SELECT record FROM ({_HOLDERS})
        ) near CROSS JOIN records r ON r.pk = near.pk CROSS JOIN versions v ON v.record = r.pk
        WHERE {wanted.sql} AND {said.sql} GROUP BY 1 ORDER BY max(r.pk) DESC"""
    near = (*wanted.values, 2 * len(texts) + SPARE_TURNS, *(digests * 2)[-2:])
    return {row[0]: row[1] for row in db.execute(sql, near + wanted.values + said.values)}
