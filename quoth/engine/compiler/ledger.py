"""What compilers have used and cost, by day. It holds no content, and names no end user."""

from dataclasses import fields
from datetime import date, timedelta

import apsw

from quoth.types.common import clock
from quoth.types.compiler import LedgerLine, Spending

from .tasks import Result

_BETWEEN = "FROM ledger WHERE day >= ? AND day < ?"
_REMEMBERED = clock.DAY


_COLUMNS = [column.name for column in fields(Spending)]
_SUMS = ", ".join(
    "iif(sum(calls) > 0 AND sum(calls) = sum(unpriced_calls), NULL, total(cost_usd))"
    if column == "cost_usd"
    else f"ifnull(sum({column}), 0)"
    for column in _COLUMNS
)


def today() -> date:
    return clock.from_micros(clock.now()).date()


def charge(db: apsw.Connection, compiler: str, purpose: str, result: Result) -> None:
    """Whether or not the result is used, since it was paid for either way."""
    calls = result["calls"]
    if not calls and result["answer"] is None:
        return
    # A remote worker may send one result twice.
    db.execute("DELETE FROM charges WHERE at < ?", (clock.now() - _REMEMBERED,))
    db.execute("INSERT OR IGNORE INTO charges VALUES (?, ?)", (result["id"], clock.now()))
    if not db.changes():
        return
    amounts = {
        "calls": len(calls),
        "cached": not calls,
        "input_tokens": sum(call["input_tokens"] or 0 for call in calls),
        "output_tokens": sum(call["output_tokens"] or 0 for call in calls),
        "cost_usd": sum(call["cost_usd"] or 0.0 for call in calls),
        "uncounted_calls": sum(call["input_tokens"] is None for call in calls),
        "unpriced_calls": sum(call["cost_usd"] is None for call in calls),
        "kept": len(result["records"]) + len(result["verdicts"]),
        "dropped": result["dropped"],
    }
    db.execute(
        f"""INSERT INTO ledger VALUES (?, ?, ?, ?{", ?" * len(_COLUMNS)})
        ON CONFLICT DO UPDATE SET {", ".join(f"{c} = {c} + excluded.{c}" for c in _COLUMNS)}""",
        (str(today()), compiler, result["model"], purpose, *(amounts[c] for c in _COLUMNS)),
    )


def total(db: apsw.Connection, since: date | None = None, until: date | None = None) -> Spending:
    """By default, of this month."""
    return Spending(*db.execute(f"SELECT {_SUMS} {_BETWEEN}", _days(since, until)).get)


def next_month() -> int:
    first = (today().replace(day=1) + timedelta(days=31)).replace(day=1)
    return clock.to_micros(clock.parse_time(first))


def lines(db: apsw.Connection, since: date | None, until: date | None) -> list[LedgerLine]:
    """Newest first."""
    sql = f"""SELECT day, compiler, model, purpose, {_SUMS} {_BETWEEN}
        GROUP BY 1, 2, 3, 4 ORDER BY 1 DESC, 2, 3, 4"""
    return [
        LedgerLine(date.fromisoformat(day), compiler, model, purpose, Spending(*amounts))
        for day, compiler, model, purpose, *amounts in db.execute(sql, _days(since, until))
    ]


def _days(since: date | None, until: date | None) -> tuple[str, str]:
    return str(since or today().replace(day=1)), str(until or date.max)
