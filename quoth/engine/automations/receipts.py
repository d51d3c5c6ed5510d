"""The receipts of automations' runs. A change is noted in the transaction that makes it.

A receipt holds no memory text. It points at records, and loses a pointer when its record is erased.
"""

from collections.abc import Sequence
from typing import Any

import apsw

from quoth.types.automations import (
    AutomationName,
    FullRunReceipt,
    RunCause,
    RunChanges,
    RunCost,
    RunEnding,
    RunPart,
    RunReceipt,
    RunReceiptPage,
    RunReceiptQuery,
    RunRecord,
)
from quoth.types.common import clock
from quoth.types.common.paging import cut

from ..db.access import Actor
from ..db.sql import Where, if_given, insert, where
from ..jobs.store import Lease
from ..records import reads

LEASE = 600 * clock.SECOND
MOST_KEPT, MOST_LINKED = 1000, 100  # For each automation, and for each part of a receipt.

# A process that dies cannot end its receipt, so that is told from the lease.
_OUTCOME = """ifnull(outcome, iif(ifnull(held_until, (SELECT due_at FROM jobs j
    WHERE (j.pk, j.attempts, j.status) = (job, attempt, 'running'))) > ?,
    'running', 'interrupted'))"""
_FOUND_NOTHING = """cause = 'schedule' AND outcome = 'done' AND model IS NULL
    AND added + displaced + revoked + erased = 0"""


def begin(
    db: apsw.Connection,
    name: AutomationName,
    cause: RunCause,
    actor: str | None = None,
    lease: Lease | None = None,
) -> int:
    """A run that is not a job calls `goes_on` at each step."""
    row = {"automation": name, "cause": cause, "actor": actor, "started_at": clock.now()}
    if lease:
        insert(db, "receipts", row | {"job": lease.job, "attempt": lease.attempt})
    else:
        insert(db, "receipts", row | {"held_until": clock.now() + LEASE})
    receipt = db.last_insert_rowid()
    db.execute(
        """DELETE FROM receipts WHERE automation = ?1 AND pk <= (
            SELECT pk FROM receipts WHERE automation = ?1 ORDER BY pk DESC LIMIT 1 OFFSET ?2)""",
        (name, MOST_KEPT),
    )
    return receipt


def of_job(db: apsw.Connection, lease: Lease) -> int | None:
    sql = "SELECT max(pk) FROM receipts WHERE job = ? AND attempt = ?"
    receipt: int | None = db.execute(sql, (lease.job, lease.attempt)).get
    return receipt


def goes_on(db: apsw.Connection, receipt: int) -> bool:
    """False once the run has been stopped. Ask in the transaction that would store its work."""
    sql = "UPDATE receipts SET held_until = ? WHERE pk = ? AND outcome IS NULL"
    db.execute(sql, (clock.now() + LEASE, receipt))
    return db.changes() > 0


def was_stopped(db: apsw.Connection, receipt: int | None) -> bool:
    return bool(db.execute("SELECT outcome = 'stopped' FROM receipts WHERE pk = ?", (receipt,)).get)


def note(db: apsw.Connection, receipt: int | None, **counts: int) -> None:
    """Add to its counts."""
    sums = ", ".join(f"{part} = {part} + ?" for part in counts)
    db.execute(f"UPDATE receipts SET {sums} WHERE pk = ?", (*counts.values(), receipt))


def link(db: apsw.Connection, receipt: int | None, part: RunPart, records: Sequence[int]) -> None:
    """Count the records, and point at the first of them."""
    if (before := db.execute(f"SELECT {part} FROM receipts WHERE pk = ?", (receipt,)).get) is None:
        return
    rows = [(receipt, part, record) for record in records[: max(0, MOST_LINKED - before)]]
    db.executemany("INSERT OR IGNORE INTO receipt_records VALUES (?, ?, ?)", rows)
    note(db, receipt, **{part: len(records)})


def charge(db: apsw.Connection, receipt: int | None, cost: RunCost) -> None:
    """Even after the run has ended, as a call that was stopped is still paid for."""
    sql = "UPDATE receipts SET model = ?, calls = ?, tokens = ?, cost_usd = ? WHERE pk = ?"
    db.execute(sql, (cost.model, cost.calls, cost.tokens, cost.cost_usd, receipt))


def end(
    db: apsw.Connection, receipt: int | None, outcome: RunEnding, detail: str | None = None
) -> None:
    """The first ending stands. `detail` must quote no memory.

    Of the scheduled runs that found nothing to do, only the latest is kept.
    """
    db.execute(
        f"""UPDATE receipts SET ended_at = ?, outcome = ?, detail = ?
        WHERE pk = ? AND outcome IS NULL;
        DELETE FROM receipts WHERE pk < ? AND {_FOUND_NOTHING}
            AND automation = (SELECT automation FROM receipts WHERE pk = ? AND {_FOUND_NOTHING})""",
        (clock.now(), outcome, detail, receipt, receipt, receipt),
    )


def give_up(db: apsw.Connection, name: AutomationName, cause: RunCause | None = None) -> None:
    """End the runs that have not ended, so that none can store anything more."""
    wanted = if_given({"automation = ?": name, "cause = ?": cause})
    sql = f"UPDATE receipts SET outcome = 'interrupted' WHERE outcome IS NULL AND {wanted.sql}"
    db.execute(sql, wanted.values)


def prune(db: apsw.Connection, days: int) -> None:
    """Each automation's latest stays, however old."""
    sql = """DELETE FROM receipts WHERE started_at < ?
        AND pk NOT IN (SELECT max(pk) FROM receipts GROUP BY automation)"""
    db.execute(sql, (clock.now() - days * clock.DAY,))


def page(db: apsw.Connection, query: RunReceiptQuery) -> RunReceiptPage:
    tests = {"automation = ?": query.automation, "state = ?": query.outcome, "pk < ?": query.cursor}
    shown, following = cut(_read(db, if_given(tests), query.limit + 1), query.limit, lambda r: r.id)
    return RunReceiptPage(following, shown)


def running(db: apsw.Connection, name: AutomationName) -> list[RunReceipt]:
    return _read(db, where("automation = ? AND state = 'running'", name), MOST_KEPT)


def last_ended(db: apsw.Connection, name: AutomationName) -> RunReceipt | None:
    return next(iter(_read(db, where("automation = ? AND state != 'running'", name), 1)), None)


def get(db: apsw.Connection, receipt: int) -> FullRunReceipt | None:
    if (row := _rows(db, where("pk = ?", receipt), 1).get) is None:
        return None
    sql = """SELECT part, record FROM receipt_records JOIN records r ON r.pk = record
        WHERE receipt = ? AND r.status != 'erased' ORDER BY part = 'read', part, record"""
    linked: list[Any] = db.execute(sql, (receipt,)).fetchall()
    records = reads.fetch(db, Actor(), [pk for _, pk in linked])
    parts = [RunRecord(part, record) for (part, _), record in zip(linked, records, strict=True)]
    return FullRunReceipt(**_fields(row), records=parts)


def _read(db: apsw.Connection, wanted: Where, most: int) -> list[RunReceipt]:
    return [RunReceipt(**_fields(row)) for row in _rows(db, wanted, most)]


def _rows(db: apsw.Connection, wanted: Where, most: int) -> apsw.Cursor:
    sql = f"""SELECT pk, automation, cause, actor, started_at, ended_at, {_OUTCOME} AS state,
            detail, read, added, displaced, revoked, erased, erased_derived,
            model, calls, tokens, cost_usd
        FROM receipts WHERE {wanted.sql} ORDER BY pk DESC LIMIT ?"""
    return db.execute(sql, (clock.now(), *wanted.values, most))


def _fields(row: Any) -> dict[str, Any]:
    pk, automation, cause, actor, started_at, ended_at, outcome, detail, read, *counts = row
    return {
        **{"id": pk, "automation": automation, "cause": cause, "actor": actor},
        "started_at": clock.from_micros(started_at),
        "ended_at": ended_at and clock.from_micros(ended_at),
        **{"outcome": outcome, "detail": detail, "read": read},
        **{"changed": RunChanges(*counts[:5]), "cost": RunCost(*counts[5:])},
    }
