"""Turn a selector into the records that an actor may change with it."""

from collections.abc import Iterable, Sequence
from hashlib import sha256

import apsw

from quoth.types.errors import Conflict, InvalidInput
from quoth.types.records import Listing
from quoth.types.selections import Changed, Selector

from ..db import access, lineage
from ..db.access import Actor
from ..db.filters import compile_filters
from ..db.sql import Where, one_of, where
from . import reads


def selected(actor: Actor, selector: Selector) -> Where:
    access.check_all_users(actor, selector.all_users, selector.user_id)
    own_session = actor.user_id is not None and selector.session_id is not None
    if not (selector.user_id or selector.ids or selector.all_users or own_session):
        raise InvalidInput("is required, unless ids or all_users is given", field="user_id")
    listable = {"user_id", "session_id", "q", "loose", "status"}
    listing = Listing.parse(selector.model_dump(include=listable, exclude_none=True))
    matching = reads.listed(actor, listing, every_kind=True) & access.writable(actor)
    matching &= compile_filters(selector.filters or {})
    if selector.ids:
        return _starting_from(one_of("id", selector.ids), matching)
    if (user_id := access.acting_user(actor, selector.user_id)) is None:
        return matching
    own = where("user_id = ?", user_id)
    if selector.session_id is not None:
        own &= where("session_id = ?", selector.session_id)
    return _starting_from(own, matching)


def owned_by(actor: Actor, user_id: str) -> Where:
    """All of a user's records, with those whose sources have since gone to someone else."""
    own = where("r.user_id = ? AND r.status != 'erased'", access.acting_user(actor, user_id))
    return own & access.writable(actor)


def pks(db: apsw.Connection, condition: Where, most: int = -1) -> list[int]:
    sql = f"SELECT r.pk FROM records r WHERE {condition.sql} LIMIT ?"
    return sorted(row[0] for row in db.execute(sql, (*condition.values, most)))


def derived_from(sources: Iterable[int]) -> Where:
    """All that rests on these, at any remove."""
    return where("r.status != 'erased'") & lineage.descendants(one_of("pk", sources))


def with_derived(db: apsw.Connection, records: Sequence[int]) -> tuple[list[int], list[int]]:
    """Those of the records that rest on none of the others, and all that rests on any."""
    derived = pks(db, derived_from(records))
    return sorted(set(records).difference(derived)), derived


def fingerprint(db: apsw.Connection, actor: Actor, records: Iterable[int]) -> str:
    """It differs once one of them comes, goes or is edited, and tells nothing of hidden ones."""
    seen = among(records) & access.readable(actor)
    sql = f"""SELECT group_concat(r.id || r.version, ' ' ORDER BY r.pk)
        FROM records r NOT INDEXED WHERE {seen.sql}"""
    return sha256((db.execute(sql, seen.values).get or "").encode()).hexdigest()[:32]


def rehearsed(db: apsw.Connection, actor: Actor, records: Sequence[int]) -> Changed:
    return Changed(len(records), dry_run=True, fingerprint=fingerprint(db, actor, records))


def require_expected(
    db: apsw.Connection, actor: Actor, records: Iterable[int], expected: str | None
) -> None:
    """Call it in the transaction that changes them, so that nothing can come between."""
    if expected is not None and expected != fingerprint(db, actor, records):
        raise Conflict(
            "is not the fingerprint of the records that match now. Count them again",
            field="expect",
        )


def among(records: Iterable[int]) -> Where:
    return one_of("r.pk", records)


def _starting_from(few: Where, condition: Where) -> Where:
    """Left to itself, SQLite may start from a filter's index, and walk the whole project."""
    sql = f"""r.pk IN (SELECT r.pk FROM (SELECT pk FROM records WHERE {few.sql} LIMIT -1) few
        CROSS JOIN records r NOT INDEXED ON r.pk = few.pk WHERE {condition.sql})"""
    return where(sql, *few.values, *condition.values)
