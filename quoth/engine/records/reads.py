"""Fetch, list and count records."""

import base64
import json
import struct
from typing import Any, get_args

import apsw

from quoth.types import limits
from quoth.types.common import clock
from quoth.types.common.validation import to_json
from quoth.types.errors import InvalidInput
from quoth.types.records import DISTILLED_KINDS, Kind, Link, Listing, Provenance, Record, RecordPage

from ..db import access, keyword_index, lineage
from ..db.access import Actor
from ..db.filters import has_tags
from ..db.sql import NOW, Where, every, negated, pk_by_id, where
from . import search

LATEST = "JOIN versions v ON v.record = r.pk AND v.version = r.version"
_CURSOR = struct.Struct(">qq")
_FEW = 1000
_TALLIED = {"scope": "scope", "agent_id": "agent", "workspace": "workspace"}
_LISTED_KINDS = tuple(kind for kind in get_args(Kind) if kind not in DISTILLED_KINDS)
# The records of those kinds that can be hidden while their own status is still 'active'.
_MAYBE_HIDDEN = f"""SELECT pk FROM records WHERE expires_at <= {NOW}
    UNION ALL SELECT pk FROM records WHERE derived AND kind IN {_LISTED_KINDS}"""


def locate(db: apsw.Connection, actor: Actor, record_id: str) -> int:
    return pk_by_id(db, "record", record_id, "records r", access.readable(actor))


def get(db: apsw.Connection, actor: Actor, record_id: str) -> Record:
    return fetch(db, actor, [locate(db, actor, record_id)])[0]


def fetch(db: apsw.Connection, actor: Actor, pks: list[int]) -> list[Record]:
    """Records that are known to be readable, in the order given."""
    linked = access.readable(actor, "t")
    rows = db.execute(
        f"""
        SELECT r.id, r.version, {access.status_of("r")}, r.kind, v.text, nullif(r.user_id, ''),
            r.agent_id, r.workspace, nullif(r.session_id, ''), r.role, r.speaker, r.external_id,
            r.scope, r.audience, r.key, v.tags, v.metadata, r.provenance,
            (SELECT json_group_array(json_object('type', k.type, 'record_id', t.id))
             FROM links k JOIN records t ON t.pk = k.target WHERE k.record = r.pk AND {linked.sql}),
            v.content_hash, r.occurred_at, r.utc_offset, r.recorded_at, v.recorded_at, r.expires_at
        FROM json_each(?) wanted CROSS JOIN records r ON r.pk = wanted.value {LATEST}
        ORDER BY wanted.key
        """,
        (*linked.values, to_json(pks)),
    )
    return [_record(row) for row in rows]


def list_records(db: apsw.Connection, actor: Actor, listing: Listing) -> RecordPage:
    total, matching = count_listed(db, actor, listing), listed(actor, listing)
    if total <= _FEW:  # When many match, a walk in order of time fills the page sooner.
        matching &= _shortcuts(actor, listing)
    pks, following = page_of(db, matching, listing) if total or listing.cursor else ([], None)
    return RecordPage(total, following, fetch(db, actor, pks))


def page_of(db: apsw.Connection, matching: Where, listing: Listing) -> tuple[list[int], str | None]:
    """The pks on the listing's page of the matching records, and the cursor for the next page."""
    newest_first = (listing.order or ("oldest" if listing.session_id else "newest")) == "newest"
    direction, beyond = ("DESC", "<") if newest_first else ("ASC", ">")
    page = matching
    if listing.cursor:
        page &= where(f"(r.occurred_at, r.pk) {beyond} (?, ?)", *_read_cursor(listing.cursor))
    rows: list[Any] = db.execute(
        f"""
        SELECT r.occurred_at, r.pk FROM records r WHERE {page.sql}
        ORDER BY r.occurred_at {direction}, r.pk {direction} LIMIT ?
        """,
        (*page.values, listing.limit + 1),
    ).fetchall()
    more, rows = len(rows) > listing.limit, rows[: listing.limit]
    following = base64.urlsafe_b64encode(_CURSOR.pack(*rows[-1])).decode()[:-2] if more else None
    return [pk for _, pk in rows], following


def listed(actor: Actor, listing: Listing, *, every_kind: bool = False) -> Where:
    conditions = [access.readable(actor), access.has_status(listing.status)]
    user_id = access.acting_user(actor, listing.user_id)
    one_user = user_id is not None and bool(listing.user_id or not listing.shared)
    if one_user:
        conditions.append(where("r.user_id = ?", user_id))
    if listing.unnamed:
        access.require_no_user(actor, listing.user_id, "unnamed")
        conditions.append(where("r.user_id = ''"))
    if listing.scope is not None:
        access.require_scope(actor, listing.scope)
    for column in ("agent_id", "workspace", "session_id", "external_id", "kind", "role", "scope"):
        if (value := getattr(listing, column)) is not None:
            # Every user may have the same agent. The plus keeps SQLite on the user's own index.
            plus = "+" if one_user and column in ("agent_id", "workspace") else ""
            conditions.append(where(f"{plus}r.{column} = ?", value))
    if listing.kind is None and not every_kind:
        conditions.append(where(f"r.kind NOT IN {DISTILLED_KINDS}"))
    if listing.shared is not None:
        conditions.append(where(f"r.audience {'=' if listing.shared else '!='} {access.SHARED}"))
    if listing.tag is not None:
        conditions.append(has_tags([listing.tag]))
    if listing.since is not None:
        conditions.append(where("r.occurred_at >= ?", clock.to_micros(listing.since)))
    if listing.until is not None:
        conditions.append(where("r.occurred_at < ?", clock.to_micros(listing.until)))
    if listing.q is not None:
        conditions.append(search.matching(listing.q, loose=listing.loose, among_few=one_user))
    return every(conditions)


def count(db: apsw.Connection, condition: Where) -> int:
    sql = f"SELECT count(*) FROM records r WHERE {condition.sql}"
    return int(db.execute(sql, condition.values).get)


def count_listed(db: apsw.Connection, actor: Actor, listing: Listing) -> int:
    """A count comes from the tallies if it can, less what is hidden though still 'active'."""
    named = listing.model_dump(exclude_defaults=True, exclude={"order", "limit", "cursor"})
    status = named.pop("status", "active")
    column, name = next(iter(named.items()), ("scope", None))
    tallied = len(named) < 2 and column in _TALLIED and status in ("active", "all")
    if actor.is_limited or not tallied:
        return count(db, listed(actor, listing) & _shortcuts(actor, listing))
    sql = "SELECT total(records), total(held) FROM tallies WHERE type = ? AND ifnull(name = ?, 1)"
    active, held = db.execute(sql, (_TALLIED[column], name)).get
    if status == "all":
        return int(held)
    maybe_hidden = where(
        f"r.status = 'active' AND r.kind IN {_LISTED_KINDS} AND r.pk IN ({_MAYBE_HIDDEN})"
    )
    if named:  # The plus keeps SQLite off the column's index, which has far more rows.
        maybe_hidden &= where(f"+r.{column} = ?", name)
    return int(active) - count(db, maybe_hidden & negated(access.has_status("active")))


def _shortcuts(actor: Actor, listing: Listing) -> Where:
    """Conditions that `listed` implies, in a form that an index of the whole memory can answer."""
    if actor.user_id or listing.user_id or listing.session_id or listing.external_id:
        return Where()  # Their own index is narrower.
    implied = []
    if listing.kind not in (None, "message"):
        implied.append(where("r.kind != 'message'"))
    if listing.status not in ("active", "all") and listing.kind not in DISTILLED_KINDS:
        hidden = "SELECT pk FROM records WHERE status != 'active'"
        implied.append(where(f"r.pk IN ({hidden} UNION ALL {_MAYBE_HIDDEN})"))
    if listing.tag is not None:
        tagged = "SELECT record FROM versions WHERE tags != '[]' AND instr(tags, ?)"
        implied.append(where(f"r.pk IN ({tagged})", to_json(listing.tag)))
    return every(implied)


def around(db: apsw.Connection, actor: Actor, pk: int, turns: int) -> list[Record]:
    """A record among the active records before and after it in its session."""
    *session, time = db.execute(
        "SELECT session_id, user_id, occurred_at FROM records WHERE pk = ?", (pk,)
    ).get
    beside = access.readable(actor) & access.has_status("active")
    beside &= where("r.session_id = ? AND r.session_id != '' AND r.user_id = ?", *session)

    def side(comparison: str, direction: str) -> list[int]:
        sql = f"""
            SELECT pk FROM records r WHERE {beside.sql} AND (occurred_at, pk) {comparison} (?, ?)
            ORDER BY occurred_at {direction}, pk {direction} LIMIT ?"""
        return [row[0] for row in db.execute(sql, (*beside.values, time, pk, turns))]

    return fetch(db, actor, [*reversed(side("<", "DESC")), pk, *side(">", "ASC")])


def derived(db: apsw.Connection, actor: Actor, pk: int) -> list[Record]:
    drawn = lineage.descendants(where("pk = ?", pk)) & access.readable(actor)
    sql = f"SELECT pk FROM records r WHERE {drawn.sql} ORDER BY pk DESC LIMIT {limits.RESULTS}"
    return fetch(db, actor, [row[0] for row in db.execute(sql, drawn.values)])


def holding_term(*spellings: str) -> Where:
    holding = keyword_index.records_holding(*spellings)
    return where(f"r.pk IN ({holding.sql})", *holding.values)


def _read_cursor(cursor: str) -> tuple[int, ...]:
    try:
        return _CURSOR.unpack(base64.urlsafe_b64decode(cursor + "=="))
    except (ValueError, struct.error):
        raise InvalidInput("must be the `next` of an earlier page", field="cursor") from None


def _record(row: Any) -> Record:
    *plain, audience, key, tags, metadata, provenance, links, digest = row[:-5]
    occurred_at, offset, recorded_at, updated_at, expires_at = row[-5:]
    return Record(  # type: ignore[misc]
        *plain,
        shared=audience == access.SHARED,
        key=key,
        tags=json.loads(tags),
        metadata=json.loads(metadata),
        provenance=Provenance(**json.loads(provenance)) if provenance else None,
        links=[Link(**link) for link in json.loads(links)],
        content_hash=digest.hex(),
        occurred_at=clock.from_micros(occurred_at, offset),
        recorded_at=clock.from_micros(recorded_at),
        updated_at=clock.from_micros(updated_at),
        expires_at=None if expires_at is None else clock.from_micros(expires_at),
    )
