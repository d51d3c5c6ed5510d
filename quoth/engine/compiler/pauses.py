"""Why a project's compiler may not be called for now. It is in the file, so restarts keep it."""

from dataclasses import dataclass
from typing import Literal

import apsw

from quoth.types.common import clock
from quoth.types.settings import Settings

from . import backlog, ledger
from .tasks import CallProblem

FIRST_SECONDS, LONGEST_SECONDS, LONGEST_ASKED = 10, 600, 6 * 3600


@dataclass(frozen=True, slots=True)
class Pause:
    cause: Literal["no_compiler", "cap", "cooldown"]
    reason: str
    until: int


def latest(db: apsw.Connection, settings: Settings) -> Pause | None:
    """A cooldown that has run out is still given, until a call succeeds."""
    if settings.mode == "private":
        return None
    if settings.compiler is None:
        return Pause("no_compiler", "No compiler has been chosen.", ledger.next_month())
    if cap := _cap_reached(db, settings):
        return Pause("cap", f"This month's cap of {cap} has been reached.", ledger.next_month())
    sql = "SELECT reason, until FROM cooldowns WHERE compiler = ?"
    row = db.execute(sql, (settings.compiler,)).get
    return Pause("cooldown", *row) if row else None


def cool_down(db: apsw.Connection, compiler: str, problem: CallProblem) -> None:
    """For as long as the provider asked, or else twice as long as the last time."""
    sql = "SELECT strikes, until FROM cooldowns WHERE compiler = ?"
    strikes, until = db.execute(sql, (compiler,)).get or (0, 0)
    strikes += until <= clock.now()  # Calls that were under way together are one failure.
    seconds: float = min(FIRST_SECONDS * 2 ** min(strikes - 1, 10), LONGEST_SECONDS)
    if (asked := problem["seconds"]) and asked > 0:
        seconds = min(max(asked, 1), LONGEST_ASKED)
    until = max(until, clock.now() + round(seconds * clock.SECOND))
    sql = "INSERT OR REPLACE INTO cooldowns VALUES (?, ?, ?, ?)"
    db.execute(sql, (compiler, problem["message"], until, strikes))
    backlog.hold(db, until, problem["message"])


def recover(db: apsw.Connection, compiler: str) -> None:
    """A call that began before a cooldown did says nothing about it."""
    db.execute("DELETE FROM cooldowns WHERE compiler = ? AND until <= ?", (compiler, clock.now()))


def lift(db: apsw.Connection, compiler: str) -> None:
    db.execute("DELETE FROM cooldowns WHERE compiler = ?", (compiler,))
    if db.changes():
        backlog.hurry(db)


def _cap_reached(db: apsw.Connection, settings: Settings) -> str | None:
    dollars, tokens = settings.spending_cap_usd, settings.token_cap
    spent = ledger.total(db)
    if dollars is not None and round(spent.cost_usd or 0, 9) >= dollars:
        return f"${dollars:,.2f}"
    return f"{tokens:,} tokens" if tokens is not None and spent.tokens >= tokens else None
