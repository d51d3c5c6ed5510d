"""Work on records by filter, page number and id, as other products' protocols expect to."""

import itertools
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Literal

import apsw
from pydantic import Field

from quoth.types import limits
from quoth.types.common import clock
from quoth.types.common.validation import Flag, Input, Scopes, UserId, Whole
from quoth.types.erasure import Erasure
from quoth.types.errors import NotFound
from quoth.types.records import DEFAULT_SCOPE, Filters, Listing, Offset, Record
from quoth.types.runs import NewFeedback

from .audit import store as audit
from .base import Methods
from .db import access
from .db.filters import compile_filters
from .db.sql import Where, either, negated, one_of, where
from .erasure import store as erasure
from .erasure.tombstones import Seal
from .facts import successors
from .records import edits, reads, rows, selections
from .redaction import redactor
from .sessions import turns

_CHANGES = where(
    f"action IN ('record.added', 'record.edited', '{audit.ERASED}') AND actor != 'rules'"
)
_AGENT_EXISTS = where(
    "r.pk > ifnull((SELECT last_record FROM deleted_agents WHERE agent_id = r.agent_id), 0)"
)
_GROUPS = {
    "user": "user_id",
    "agent": "agent_id",
    "workspace": "workspace",
    "session": "session_id",
}


class Paged(Input):
    filters: Filters = {}
    offset: Offset = 0
    limit: Annotated[Whole, Field(ge=0, le=limits.RECORDS_PER_WRITE)] = 50


class RecordQuery(Paged):
    user_id: UserId = None
    scopes: Scopes = [DEFAULT_SCOPE]
    include_expired: Flag = False
    current_only: Flag = False
    """Leave out the facts that later ones have replaced."""


class GroupQuery(Paged):
    type: Literal["user", "agent", "workspace", "session"]


@dataclass(frozen=True, slots=True)
class Matches:
    count: int
    results: list[Record]
    replaced_by: dict[str, str]
    """By the id of a fact: that of the one that is current in its place."""


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    records: int
    first_at: datetime
    last_at: datetime


@dataclass(frozen=True, slots=True)
class MemoryEvent:
    """An entry of the audit trail that added, edited or erased records, less who and why."""

    seq: int
    action: str
    at: datetime
    records: list[Record]
    """Those that the actor can still read, as they are now."""
    erasure: Erasure | None


class Mem0Methods(Methods):
    def query(self, /, **options: Any) -> Matches:
        """Records that match filters, newest first. `RecordQuery` lists the options."""
        query, actor = RecordQuery.parse(options), self.actor
        for scope in query.scopes:
            access.require_scope(actor, scope, field="scopes")
        statuses = ["active", "expired"] if query.include_expired else ["active"]
        listing = Listing(**query.model_dump(include={"user_id"}), status="all")
        seen = reads.listed(actor, listing, every_kind=True)
        seen &= one_of("r.scope", query.scopes)
        seen &= negated(access.has_source(negated(one_of("s.scope", query.scopes))))
        live = seen & access.has_status("active")
        wanted = seen & either(map(access.has_status, statuses)) & compile_filters(query.filters)
        wanted &= where("r.role != 'system' OR r.kind != 'message'")  # Mem0 keeps none.
        if query.current_only:
            wanted &= successors.is_current(live)
        sql = f"""SELECT r.pk FROM records r WHERE {wanted.sql}
            ORDER BY r.occurred_at DESC, r.pk DESC LIMIT ? OFFSET ?"""
        with self._database.query() as db:
            pks = [row[0] for row in db.execute(sql, (*wanted.values, query.limit, query.offset))]
            found = reads.fetch(db, actor, pks)
            return Matches(reads.count(db, wanted), found, _replacements(db, live, pks))

    def get_many(self, record_ids: Iterable[str]) -> dict[str, Record]:
        """By id. One that is gone, or out of the actor's reach, is left out."""
        with self._database.read() as db:
            return {record.id: record for record in self._readable(db, record_ids)}

    def imported_as(self, provider: str, their_ids: Iterable[str]) -> dict[str, str]:
        """The record that each of another product's ids became.

        An id that was imported for several of the actor's users names no record, not all of them.
        """
        theirs = one_of("r.external_id", their_ids) & access.readable(self.actor)
        theirs &= where("r.provenance ->> 'provider' = ?", provider)
        sql = f"""
            SELECT r.external_id, min(r.id) FROM records r INDEXED BY records_by_external_id
            WHERE r.external_id IS NOT NULL AND {theirs.sql} GROUP BY 1 HAVING count(*) = 1
        """
        with self._database.read() as db:
            return {row[0]: row[1] for row in db.execute(sql, theirs.values)}

    def require_changeable(self, record_ids: Iterable[str]) -> None:
        """So that a batch can be refused before any of it is done."""
        with self._database.read() as db:
            for record_id in record_ids:
                edits.for_change(db, self.actor, record_id)

    def groups(self, /, **options: Any) -> tuple[int, list[Group]]:
        """How many users, say, the matching records have, and a page of them by name."""
        query = GroupQuery.parse(options)
        name = f"r.{_GROUPS[query.type]}"
        wanted = reads.listed(self.actor, Listing(status="all")) & where(f"{name} != ''")
        wanted &= compile_filters(query.filters)
        if query.type == "agent":
            wanted &= _AGENT_EXISTS
        source = f"FROM records r WHERE {wanted.sql}"
        with self._database.query() as db:
            count = db.execute(f"SELECT count(DISTINCT {name}) {source}", wanted.values).get
            found: list[Any] = db.execute(
                f"""SELECT {name}, sum(r.status = 'active'), min(r.occurred_at), max(r.occurred_at)
                {source} GROUP BY 1 ORDER BY 1 LIMIT ? OFFSET ?""",
                (*wanted.values, query.limit, query.offset),
            ).fetchall()
        return count, [Group(row[0], row[1], *map(clock.from_micros, row[2:])) for row in found]

    def delete_agent(self, agent_id: str) -> None:
        """Leave it out of `groups` until it is used again. Users' messages keep its id."""
        access.require_unlimited(self.actor)
        sql = """REPLACE INTO deleted_agents
            SELECT agent_id, max(pk) FROM records WHERE agent_id = ? GROUP BY 1"""
        with self._database.write() as db:
            db.execute(sql, (agent_id,))

    def sessions_holding(
        self, texts: Sequence[str], user_id: str | None, prefix: str
    ) -> dict[str, int]:
        """How many of the texts each session holds, among a user's latest turns. Latest first."""
        user_id = access.acting_user(self.actor, user_id) or access.UNNAMED
        settings = self.settings()
        redacted = [redactor.clean(settings, text)[0] for text in texts]
        with self._database.read() as db:
            return turns.sessions_holding(db, self.actor, user_id, prefix, redacted)

    def unerased_session(self, stem: str, user_id: str | None) -> str:
        """The first of the sessions `stem`1, `stem`2 and so on that has had no turn erased."""
        user_id = access.acting_user(self.actor, user_id) or access.UNNAMED
        sql = "SELECT 1 FROM erased_records WHERE session = ? LIMIT 1"
        with self._database.read() as db:
            seal, names = Seal(db), (f"{stem}{number}" for number in itertools.count(1))
            return next(name for name in names if not db.execute(sql, (seal(user_id, name),)).get)

    def changes(self, offset: int, limit: int, records_each: int) -> tuple[int, list[MemoryEvent]]:
        """How many changes there are, and a page of them, newest first."""
        access.require_unlimited(self.actor)
        source = f"FROM audit WHERE {_CHANGES.sql}"
        with self._database.query() as db:
            sql = f"SELECT seq {source} ORDER BY seq DESC LIMIT ? OFFSET ?"
            seqs = [row[0] for row in db.execute(sql, (limit, offset))]
            page = [self._change(db, seq, records_each) for seq in seqs]
            return db.execute(f"SELECT count(*) {source}").get, page

    def change(self, seq: int) -> MemoryEvent:
        with self._database.read() as db:
            return self._change(db, seq, limits.RECORDS_PER_WRITE)

    def first_change(self, record_id: str) -> int | None:
        """The number of the audit entry that added a record."""
        with self._database.read() as db:
            wanted = where("r.id = ?", record_id) & access.readable(self.actor)
            sql = f"SELECT min(seq) FROM records r JOIN audited ON record = pk WHERE {wanted.sql}"
            seq: int | None = db.execute(sql, wanted.values).get
            return seq

    def redate(self, record_id: str, occurred_at: datetime) -> None:
        """Correct when a record was said, and so the date of what was drawn from it alone."""

        def apply(db: apsw.Connection) -> None:
            own = edits.for_change(db, self.actor, record_id).pk
            for pk in edits.redate(db, own, occurred_at):
                # Its passages note the dates that words such as "yesterday" stand for.
                rows.replace_passages(db, pk)
            audit.log(db, self.actor, "record.edited", records=[own], fields=["occurred_at"])

        self._write(apply)

    def rate_record(
        self, record_id: str, interface: str, feedback: NewFeedback
    ) -> tuple[int, str | None]:
        """Note an opinion in the audit trail, where its words are erased with the record.

        Gives the entry's number, and the latest run through that interface to return the record.
        """
        with self._database.write() as db:
            pk = reads.locate(db, self.actor, record_id)
            run_id = db.execute(
                """SELECT n.id FROM returned CROSS JOIN runs n ON n.pk = returned.rowid
                LEFT JOIN users u ON u.pk = n.user
                WHERE returned MATCH ?1 AND n.via = ?2 AND (?3 IS NULL OR u.user_id = ?3)
                ORDER BY returned.rowid DESC LIMIT 1""",
                (str(pk), interface, self.actor.user_id),
            ).get
            what: dict[str, Any] = {"rating": feedback.rating, "run_id": run_id}
            seq = audit.log(
                db, self.actor, "record.rated", records=[pk], reason=feedback.note, **what
            )
            return seq, run_id

    def _readable(self, db: apsw.Connection, record_ids: Iterable[str]) -> list[Record]:
        wanted = one_of("id", record_ids)
        pks = [
            row[0]
            for row in db.execute(f"SELECT pk FROM records WHERE {wanted.sql}", wanted.values)
        ]
        seen = selections.among(pks) & access.readable(self.actor)
        sql = f"SELECT pk FROM records r NOT INDEXED WHERE {seen.sql} ORDER BY pk"
        return reads.fetch(db, self.actor, [row[0] for row in db.execute(sql, seen.values)])

    def _change(self, db: apsw.Connection, seq: int, most: int) -> MemoryEvent:
        """To a limited actor it exists only if it made the change, or can read a record of it."""
        sql = f"SELECT action, at, actor, detail FROM audit WHERE seq = ? AND {_CHANGES.sql}"
        if row := db.execute(sql, (seq,)).get:
            action, at, actor, written = row
            detail = json.loads(written)
            records = self._readable(db, detail.get("record_ids", [])[:most])
            if records or actor == self.actor.name or not self.actor.is_limited:
                receipt = (
                    erasure.receipt(db, self.actor, detail["erasure_id"])
                    if "erasure_id" in detail
                    else None
                )
                return MemoryEvent(seq, action, clock.from_micros(at), records, receipt)
        raise NotFound("There is no such event.")


def _replacements(db: apsw.Connection, permitted: Where, pks: list[int]) -> dict[str, str]:
    sql = "SELECT id FROM records WHERE pk = ?"
    gone = successors.displaced(db, permitted, pks)
    return {db.execute(sql, (pk,)).get: db.execute(sql, (new.by,)).get for pk, new in gone.items()}
