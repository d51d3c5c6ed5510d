"""The server's part in guarding a change: its verdict, its override, and a model's opinion."""

from typing import Unpack

import apsw

from quoth.types import keywords
from quoth.types.common import clock
from quoth.types.decisions import (
    GuardRun,
    GuardRunPage,
    GuardRunQuery,
    Judgement,
    JudgeRequest,
    NewGuardRun,
    NewOverride,
)
from quoth.types.errors import Busy, Conflict, ModelFailed, QuotaExceeded

from ..audit import store as audit
from ..base import Methods
from ..compiler import answers, pauses
from ..compiler.consultations import PRIVATE, Consultation
from ..compiler.providers import endpoints
from ..compiler.providers.endpoints import Endpoint
from ..compiler.tasks import CompilerError
from ..redaction.redactor import redact
from ..settings import store as settings
from . import guard_runs, opinions
from . import store as decisions

JUDGE_SECONDS = 30


class GuardMethods(Methods):
    def guard(self, /, **run: Unpack[keywords.NewGuardRun]) -> GuardRun:
        """Give the verdict on what a checkout found."""
        asked = NewGuardRun.parse(run)
        if asked.dry_run:
            with self._database.read() as db:
                return guard_runs.weigh(db, self.actor, asked)
        with self._database.write() as db:
            return guard_runs.keep(db, self.actor, guard_runs.weigh(db, self.actor, asked))

    def guard_runs(self, /, **options: Unpack[keywords.GuardRunQuery]) -> GuardRunPage:
        query = GuardRunQuery.parse(options)
        with self._database.read() as db:
            return guard_runs.page(db, self.actor, query)

    def override(self, run_id: str, /, **why: Unpack[keywords.NewOverride]) -> GuardRun:
        """Let a run's change pass the decisions that blocked it. It takes `by` and `reason`."""
        asked, personal = NewOverride.parse(why), self.settings().redact_personal
        by, reason = redact(asked.by)[0], redact(asked.reason, personal=personal)[0]

        def apply(db: apsw.Connection) -> GuardRun:
            pk = guard_runs.locate(db, self.actor, run_id)
            run = guard_runs.load(db, pk)
            if run.verdict != "blocked":
                if run.override and (run.override.by, run.override.reason) == (by, reason):
                    return run
                raise Conflict(f"Only a blocked run can be overridden. This one is {run.verdict}.")
            audit.log(
                db,
                self.actor,
                "guard.overridden",
                records=guard_runs.override(db, self.actor, pk, by, reason),
                user_id=self.actor.user_id,
                reason=f"{by}: {reason}",
                run_id=run.id,
                change=run.change,
            )
            return guard_runs.load(db, pk)

        return self._write(apply)

    def judge(self, /, **options: Unpack[keywords.JudgeRequest]) -> Judgement:
        """Ask the compiler, once and with a short timeout. Neither code nor answer is kept."""
        asked = JudgeRequest.parse(options)
        with self._database.read() as db:
            current = settings.load(db)
            pause = pauses.latest(db, current)
            pks = [decisions.locate(db, self.actor, one.id) for one in asked.decisions]
            named = decisions.fetch(db, self.actor, list(dict.fromkeys(pks)))
        obstacle = pause.reason if pause and pause.until > clock.now() else None
        try:
            endpoint = endpoints.find(current.compiler or "")
        except CompilerError as error:
            endpoint, obstacle = Endpoint.model_construct(), obstacle or str(error)
        if current.mode == "private":
            obstacle = PRIVATE
        case = opinions.Submission(
            [decision for decision in named if decision.status == "active"],
            asked.hunks,
            tokens=endpoint.window_tokens,
            personal=current.redact_personal,
        )
        if not (case.hunks and case.decisions):
            obstacle = obstacle or "No decision is in force, or no change fits the model's window."
        left_out = len(asked.hunks) - len(case.hunks)
        request = case.request(min(endpoint.timeout, JUDGE_SECONDS))
        if asked.dry_run:
            payload = f"{request.instructions}\n\n{request.material}"
            return Judgement("dry_run", obstacle, [], left_out, payload)
        if obstacle:
            return Judgement("skipped", obstacle, [], left_out)
        try:
            consultation = Consultation(self._database, "guard")
            reply = consultation.send(current.compiler or "", endpoint, request)
            answer = answers.read(reply, opinions.Findings)
        except answers.Malformed as fault:
            return Judgement("failed", f"The model's reply {fault}.", [], left_out)
        except (Busy, Conflict, ModelFailed, QuotaExceeded) as error:
            return Judgement("skipped", str(error), [], left_out)
        except CompilerError as error:
            return Judgement("failed", str(error), [], left_out)
        fresh = {one.id for one in asked.decisions if one.fresh}
        return Judgement("judged", None, case.opinions(answer, fresh), left_out)
