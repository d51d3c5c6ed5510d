"""Change records' states and owners, inside the caller's transaction. Their text stays as it is."""

from collections.abc import Sequence
from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.errors import Conflict, InvalidInput
from quoth.types.selections import Move, Selector

from ..db import access, lineage
from ..db.access import Actor
from ..db.sql import NOW, Where, negated, one_of, where
from ..facts import review
from ..settings import users
from . import rows, selections

# Not one under review, which could then be restored without approval.
REVOCABLE = where("r.status IN ('active', 'abandoned', 'outdated')")
RESTORABLE = where(
    f"""r.status IN ('revoked', 'abandoned', 'outdated')
    OR r.status = 'active' AND r.expires_at <= {NOW}"""
)


def restorable_by(selector: Selector) -> Where:
    """Undoing a revocation must not also revive what expired or was left behind, unless asked."""
    asked = selector.ids or "status" in selector.model_fields_set
    return RESTORABLE if asked else where("r.status = 'revoked'")


def set_status(db: apsw.Connection, records: Sequence[int], status: str) -> None:
    """Making a record active lifts an expiry that has passed. One never approved waits again."""
    wanted = one_of("pk", records)
    db.execute(
        f"""
        UPDATE records SET status_at = ?2,
            status = iif(?1 = 'active' AND {review.UNAPPROVED}, '{review.PROPOSED}', ?1),
            expires_at = iif(?1 = 'active' AND expires_at <= ?2, NULL, expires_at)
        WHERE {wanted.sql}
        """,
        (status, clock.now(), *wanted.values),
    )


def branch_from(db: apsw.Connection, pk: int) -> Where:
    """A message and the active ones that follow it in its session."""
    sql = "SELECT kind, session_id, user_id, occurred_at FROM records WHERE pk = ?"
    kind, session_id, user_id, time = db.execute(sql, (pk,)).get
    if kind != "message" or not session_id:
        raise InvalidInput("Only a message of a session starts a branch. Revoke it instead.")
    return where(
        """r.session_id = ? AND r.user_id = ? AND (r.occurred_at, r.pk) >= (?, ?)
        AND r.kind = 'message' AND r.status = 'active'""",
        *(session_id, user_id, time, pk),
    )


def to_move(db: apsw.Connection, actor: Actor, move: Move) -> tuple[list[int], list[int]]:
    """The selected records that are not there yet, and what was derived from those alone."""
    records = _moving(db, actor, move)
    own, _ = selections.with_derived(db, records)
    return own, sorted(set(records).difference(own))


def _moving(db: apsw.Connection, actor: Actor, move: Move) -> list[int]:
    if move.to_user_id is None and move.to_scope is None:
        if move.dry_run:  # How many there are to move, before it is known where to.
            return selections.pks(db, selections.selected(actor, move))
        raise InvalidInput("is required, unless to_scope is given", field="to_user_id")
    access.acting_user(actor, move.to_user_id, field="to_user_id")
    if move.to_scope is not None:
        access.require_scope(actor, move.to_scope, field="to_scope")
    chosen = selections.pks(db, selections.selected(actor, move) & _elsewhere("r", move))
    allowed = access.readable(actor) & access.writable(actor)
    return sorted({*chosen, *selections.pks(db, _following(chosen, move) & allowed)})


def move(db: apsw.Connection, records: Sequence[int], to: Move) -> None:
    wanted = one_of("pk", records)
    try:
        if to.to_user_id is not None:
            _give(db, wanted, to.to_user_id, to.to_scope)
        else:
            sql = f"UPDATE records SET scope = ? WHERE {wanted.sql}"
            db.execute(sql, (to.to_scope, *wanted.values))
    except apsw.ConstraintError:
        raise Conflict(
            "would have two records with one external_id in a session, so nothing was moved",
            field="to_user_id" if to.to_user_id else "to_scope",
        ) from None


def _give(db: apsw.Connection, wanted: Where, user_id: str, scope: str | None) -> None:
    sql = f"""SELECT session_id, json_group_array(pk) FROM records WHERE {wanted.sql}
        GROUP BY session_id"""
    sessions: list[Any] = db.execute(sql, wanted.values).fetchall()
    audience = users.find_or_add(db, user_id)
    for session_id, members in sessions:
        thread = rows.thread_of(db, user_id, session_id) or _unused_number(db)
        db.execute(
            f"""
            UPDATE records SET user_id = ?, scope = ifnull(?, scope),
                thread = iif(session_id = '', thread, ?),
                audience = iif(audience = {access.SHARED}, audience, ?)
            WHERE pk IN (SELECT value FROM json_each(?))
            """,
            (user_id, scope, thread, audience, members),
        )


def _elsewhere(table: str, move: Move) -> Where:
    sql = "{0}.user_id != ifnull(?, {0}.user_id) OR {0}.scope != ifnull(?, {0}.scope)"
    return where(sql.format(table), move.to_user_id, move.to_scope)


def _following(chosen: list[int], move: Move) -> Where:
    """Derived records that are kept beside a moving source, and that leave no source behind.

    One that was put in another scope than its source stays there: it may be the narrower one.
    """
    moving = one_of("+s.pk", chosen)  # The plus keeps SQLite on each record's own few links.
    beside = moving & where("s.user_id = r.user_id")
    staying = where("NOT s.derived") & negated(moving) & _elsewhere("s", move)
    if move.to_scope is None:
        staying &= where(f"s.audience != {access.SHARED}")  # It reaches the new user too.
    else:
        beside &= where("s.scope = r.scope")
    derived = selections.derived_from(chosen) & negated(selections.among(chosen))
    derived &= _elsewhere("r", move)
    return derived & lineage.has_forebear(beside) & negated(lineage.has_forebear(staying))


def _unused_number(db: apsw.Connection) -> int:
    """A thread is numbered after its first record, so this takes a number that none will get."""
    sql = "UPDATE sqlite_sequence SET seq = seq + 1 WHERE name = 'records' RETURNING seq"
    return int(db.execute(sql).get)
