"""Intelligence mode: put a compiler to work, and see how it is doing and what it costs."""

from typing import Unpack

import apsw

from quoth.types import keywords
from quoth.types.common import clock
from quoth.types.compiler import (
    Backfill,
    CompilerStatus,
    Ledger,
    LedgerQuery,
    Queued,
    Trial,
    TrialRequest,
    Trouble,
)
from quoth.types.errors import InvalidInput

from ..audit import store as audit
from ..base import Methods
from ..db import access
from ..db.connection import let_others_write
from ..db.sql import Where, where
from ..jobs.store import BACKGROUND
from ..settings import store as settings
from . import backlog, calls, ledger, pauses, purges
from .compile_jobs import CompileJobs
from .providers import endpoints
from .tasks import CompilerError

BACKFILL_BATCH = 2000
MOST_COUNTED = 1000
TRIAL_SECONDS = 30


class CompilerMethods(Methods):
    def compile(self) -> int:
        """Run the compiler's jobs now, without letting sessions settle. Says how many ran."""
        access.require_unlimited(self.actor)
        with self._database.write(durable=False) as db:
            backlog.hurry(db)
        done = 0
        while CompileJobs(self._database).run_next("library"):
            done += 1
        self._start_jobs()
        return done

    def backfill(self, /, **options: Unpack[keywords.Backfill]) -> Queued:
        """Queue what has not been compiled, such as all that was stored in Private mode."""
        access.require_unlimited(self.actor)
        with self._database.read() as db:
            if Backfill.parse(options).dry_run:
                return Queued(backlog.uncompiled(db), dry_run=True)
            last = db.execute("SELECT max(pk) FROM records").get or 0
        queued = 0
        for first in range(0, last + 1, BACKFILL_BATCH):
            with self._database.write(durable=False) as db:
                if settings.load(db).mode == "private":
                    raise InvalidInput("A backfill needs Intelligence mode.")
                batch = where("c.record BETWEEN ? AND ?", first, first + BACKFILL_BATCH - 1)
                queued += backlog.add_uncompiled(db, batch)
            let_others_write()
        self._write(lambda db: audit.log(db, self.actor, "compiler.backfilled", queued=queued))
        return Queued(queued)

    def consolidate(self, *, nightly: bool = False) -> Queued:
        """Queue the facts and lessons that have not been judged.

        With `nightly`, only those stored before the latest 03:00 UTC, so it can be called hourly.
        """
        access.require_unlimited(self.actor)
        which = backlog.before_tonight() if nightly else Where()
        with self._database.read() as db:
            if not backlog.has_unjudged(db, which):
                return Queued(0)
        priority = backlog.NIGHTLY if nightly else BACKGROUND
        return Queued(self._write(lambda db: backlog.add_unjudged(db, which, priority)))

    def try_compiler(self, /, **options: Unpack[keywords.TrialRequest]) -> Trial:
        """Have it compile one invented sentence. Success ends its cooldown."""
        access.require_unlimited(self.actor)
        name = TrialRequest.parse(options).compiler or self.settings().compiler
        if name is None:
            raise InvalidInput("is required, as none has been chosen", field="compiler")
        try:
            timeout = min(endpoints.find(name).timeout, TRIAL_SECONDS)
        except CompilerError as error:
            return Trial(name, False, str(error), [])
        result = calls.compute(calls.trial(name, timeout))

        def apply(db: apsw.Connection) -> None:
            ledger.charge(db, name, "test", result)
            if not result["problem"]:
                pauses.lift(db, name)

        self._write(apply)
        if problem := result["problem"]:
            return Trial(name, False, problem["message"], [])
        facts = [record["text"] for record in result["records"]]
        detail = f"{result['model']} answered in the right form"
        weak = ", but found no fact that passed the checks. It may be too small"
        return Trial(name, True, f"{detail}{'' if facts else weak}.", facts)

    def ledger(self, /, **options: Unpack[keywords.LedgerQuery]) -> Ledger:
        """Tokens and cost, by day."""
        access.require_unlimited(self.actor)
        days = LedgerQuery.parse(options).model_dump()
        with self._database.read() as db:
            return Ledger(ledger.total(db, **days), ledger.lines(db, **days))

    def compiler_status(self) -> CompilerStatus:
        troubles = self.compiler_troubles()
        with self._database.read() as db:
            counts = backlog.waiting(db), backlog.uncompiled(db, MOST_COUNTED), purges.count(db)
            return CompilerStatus(*counts, ledger.total(db), troubles)

    def compiler_troubles(self) -> list[Trouble]:
        """What keeps the compiler from its work, or its cap from holding."""
        access.require_unlimited(self.actor)
        found = []
        with self._database.read() as db:
            if (current := settings.load(db)).mode == "private":
                return []
            if pause := pauses.latest(db, current):
                ends = pause.cause != "no_compiler" and pause.until > clock.now()
                until = clock.from_micros(pause.until) if ends else None
                found.append(Trouble(pause.cause, pause.reason, until))
            elif reason := backlog.retry_reason(db):
                found.append(Trouble("retrying", reason))
            failed, error = backlog.failures(db)
            unpriced = ledger.total(db).unpriced_calls
        if failed:
            found.append(Trouble("failed", f"Failed jobs: {failed:,}. {error}"))
        if unpriced and current.spending_cap_usd is not None and current.token_cap is None:
            detail = f"The cap in dollars misses calls of unknown cost: {unpriced:,} this month."
            found.append(Trouble("unpriced", detail))
        return found
