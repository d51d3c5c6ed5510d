"""The review queue: proposals, which are not recalled until approved, and disputed records.

Where a project requires several approvals, nobody acts alone. What a person writes or imports
waits too, and so does a decision.
"""

from typing import Any

import apsw

from quoth.types.common import clock
from quoth.types.errors import Conflict, Forbidden, InvalidInput
from quoth.types.facts import Approval
from quoth.types.records import DISTILLED_KINDS, SUPERSEDES
from quoth.types.settings import Settings

from ..assessments import store as assessments
from ..audit import store as audit
from ..db import access
from ..db.access import Actor
from ..db.sql import Where, where
from ..settings import store as settings

PROPOSED, REJECTED = "proposed", "rejected"
IS_PROPOSAL = where(f"r.status = '{PROPOSED}'")
ACTIONS = {True: "record.approved", False: "record.rejected"}
PART_APPROVED = "record.approval_added"
UNAPPROVED = "EXISTS (SELECT 1 FROM proposals WHERE record = pk AND reviewer IS NULL)"
_CONCLUDED = (*DISTILLED_KINDS, "note")


def waiting(reader: str | None) -> Where:
    disputed = assessments.disputed(reader)
    either = f"SELECT pk FROM records WHERE status = '{PROPOSED}' UNION ALL {disputed.sql}"
    in_force = where(f"{access.status_of('r')} = 'active' OR r.status = '{PROPOSED}'")
    return where(f"r.pk IN ({either})", *disputed.values) & in_force


def needs_approval(db: apsw.Connection, actor: Actor, kind: str) -> bool:
    """What was said is evidence, and never waits. What a program concluded from it does."""
    if kind not in (*_CONCLUDED, "decision"):
        return False
    rules = settings.load(db)
    by_program = kind in _CONCLUDED and not actor.is_person
    return _takes_several(rules) or (rules.require_approval and by_program)


def propose(db: apsw.Connection, actor: Actor, record: int) -> None:
    """Whoever last wrote the text is its proposer. A person's own word is its first approval."""
    db.execute(f"UPDATE records SET status = '{PROPOSED}' WHERE pk = ?", (record,))
    _note_proposer(db, actor, record)
    if actor.is_person:
        _add_approval(db, actor, record, actor.name)


def hold_imported(db: apsw.Connection, actor: Actor, record: int, kind: str, status: str) -> None:
    """An export can claim any approval. One that is hidden now waits when it is restored."""
    if status != REJECTED and needs_approval(db, Actor(is_person=True), kind):
        if status == "active":
            db.execute(f"UPDATE records SET status = '{PROPOSED}' WHERE pk = ?", (record,))
        _note_proposer(db, actor, record)


def after_new_text(db: apsw.Connection, actor: Actor, record: int) -> None:
    """An approval is of one text, so nobody can have one approved and then swap it."""
    sql = """SELECT kind, status, EXISTS (SELECT 1 FROM proposals WHERE record = pk)
        FROM records WHERE pk = ?"""
    kind, status, was_proposed = db.execute(sql, (record,)).get
    if actor.is_person and status in (PROPOSED, REJECTED):
        return
    if (was_proposed and not actor.is_person) or needs_approval(db, actor, kind):
        propose(db, actor, record)


def restart(db: apsw.Connection, record: int) -> None:
    """For when there is news that its approvers have not seen. An edit does this by a trigger."""
    db.execute("DELETE FROM approvals WHERE record = ?", (record,))


def reviewer_of(actor: Actor, named: str | None) -> str:
    reviewer = actor.name if actor.is_person else named
    if reviewer is None:
        raise InvalidInput("is required: name the person who decided", field="reviewer")
    return reviewer


def open_to(actor: Actor, reviewer: str, required: int) -> Where:
    """The proposals that a reviewer can approve without reading a dispute."""
    own = "SELECT 1 FROM proposals WHERE record = r.pk AND proposer IN (?, ?)"
    counted = """SELECT 1 FROM approvals WHERE record = r.pk AND holder = ?
        AND (SELECT count(*) FROM approvals WHERE record = r.pk) < ?"""
    disputed = f"SELECT 1 FROM assessments a WHERE a.record = r.pk AND {assessments.OPEN}"
    sql = f"NOT EXISTS ({own} UNION ALL {counted} UNION ALL {disputed})"
    return where(sql, actor.name, reviewer, actor.holder, required)


def approvals(db: apsw.Connection, actor: Actor, record: int) -> list[Approval]:
    sql = """SELECT reviewer, approved_at, holder = ? FROM approvals WHERE record = ?
        ORDER BY approved_at"""
    found = db.execute(sql, (actor.holder, record))
    return [Approval(name, clock.from_micros(at), bool(own)) for name, at, own in found]


def require_waiting(
    db: apsw.Connection, actor: Actor, record: int, reviewer: str, *, approve: bool
) -> None:
    sql = f"""SELECT {access.status_of("r")}, r.status, proposer
        FROM records r LEFT JOIN proposals ON record = pk WHERE pk = ?"""
    status, own_status, proposer = db.execute(sql, (record,)).get
    if own_status != PROPOSED:
        if not (status == "active" and assessments.is_disputed(db, record)):
            raise Conflict(f"The record is not waiting for review: it is {status}.")
    elif approve and proposer in (actor.name, reviewer):
        raise Forbidden("Whoever proposed a record cannot approve it. Ask a colleague.")


def require_uncounted(db: apsw.Connection, actor: Actor, record: int) -> None:
    """If fewer are required than when they approved, approving again ends the review."""
    given = approvals(db, actor, record)
    if any(one.is_own for one in given) and len(given) < settings.load(db).approvals_required:
        raise Conflict(
            "You have approved this already, yourself or with a key that you made. "
            "It waits for another reviewer."
        )


def decide(db: apsw.Connection, actor: Actor, record: int, reviewer: str, *, approve: bool) -> str:
    """Gives the action for the audit trail. One rejection is enough, whoever has approved."""
    if approve:
        _add_approval(db, actor, record, reviewer)
        if len(approvals(db, actor, record)) < settings.load(db).approvals_required:
            return PART_APPROVED
    now = clock.now()
    was_proposal = db.execute("SELECT status FROM records WHERE pk = ?", (record,)).get == PROPOSED
    status = "active" if approve else REJECTED if was_proposal else "revoked"
    db.execute("UPDATE records SET status = ?, status_at = ? WHERE pk = ?", (status, now, record))
    assessments.settle(db, record, reviewer, approved=approve)
    if not was_proposal:
        return "dispute.settled" if approve else "dispute.upheld"
    sql = "UPDATE proposals SET reviewer = ?, reviewed_at = ? WHERE record = ?"
    db.execute(sql, (reviewer, now, record))
    if approve:
        supersede(db, actor, record)
    return ACTIONS[approve]


def supersede(db: apsw.Connection, actor: Actor, decision: int) -> None:
    """A decision takes the place of an older one only once it is in force itself."""
    sql = f"""UPDATE records SET status = 'outdated', status_at = ?1
        WHERE status = 'active' AND pk IN (
            SELECT target FROM links WHERE record = ?2 AND type = '{SUPERSEDES}'
            AND EXISTS (SELECT 1 FROM anchors WHERE record = ?2)
        ) RETURNING pk, (SELECT id FROM records new WHERE new.pk = ?2)"""
    replaced: list[Any] = db.execute(sql, (clock.now(), decision)).fetchall()
    for old, new in replaced:
        audit.log(db, actor, "decision.superseded", records=[old], by=new)


def _takes_several(rules: Settings) -> bool:
    return rules.require_approval and rules.approvals_required > 1


def _note_proposer(db: apsw.Connection, actor: Actor, record: int) -> None:
    db.execute("INSERT OR REPLACE INTO proposals VALUES (?, ?, NULL, NULL)", (record, actor.name))


def _add_approval(db: apsw.Connection, actor: Actor, record: int, reviewer: str) -> None:
    row = (record, actor.holder, reviewer, clock.now())
    db.execute("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?, ?)", row)
