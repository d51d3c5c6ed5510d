"""The claim and commit of one memory's compile, lesson and consolidation jobs.

    if task := memory.compiling.claim(worker):
        memory.compiling.commit(task, compute(task))

A task and its result are plain JSON, so `compute` can run in any process that has the compiler in
its environment.
"""

import logging

import apsw

from quoth.types.automations import RunCost
from quoth.types.common import clock
from quoth.types.common.nulls import without_nulls
from quoth.types.records import NewRecord
from quoth.types.settings import Settings

from ..automations import receipts
from ..db.access import Actor
from ..db.connection import Database
from ..db.sql import one_of
from ..embeddings import vectors
from ..facts import verdicts
from ..facts.capture import RULES
from ..jobs import store as jobs
from ..records import selections, writes
from ..records.drafts import Draft, Drafter
from ..settings import store as settings
from . import answer_cache, backlog, batches, ledger, pauses, purges
from .batches import Gathered
from .calls import compute
from .providers import endpoints
from .providers.endpoints import Endpoint
from .tasks import AUTOMATION, CALLS, CONSOLIDATE, CallProblem, CompileTask, Result, Verdict

__all__ = ["CompileJobs", "CompileTask", "Result", "compute"]

logger = logging.getLogger("quoth.jobs")

SPARE_SECONDS = 60
REPEATS_AT_ONCE = 100


class CompileJobs:
    def __init__(self, database: Database) -> None:
        self._database = database

    def has_due(self) -> bool:
        with self._database.read() as db:
            return backlog.due_kind(db) is not None

    def claim(self, worker: str) -> CompileTask | None:
        """A job that turns out to need no model gives a task with no items."""
        if not self.has_due():  # Most polls find nothing, and need no lock.
            return None
        with self._database.write(durable=False) as db:
            current = settings.load(db)
            if (pause := pauses.latest(db, current)) and pause.until > clock.now():
                backlog.hold(db, pause.until, pause.reason)
                return None
            compiler = _in_use(current)
            endpoint, kind = endpoints.as_defined_here(compiler), backlog.due_kind(db)
            # The last read of each call may begin just before its deadline.
            seconds = 2 * CALLS * endpoint.timeout + SPARE_SECONDS
            if not kind or not (lease := jobs.claim(db, kind, None, worker, seconds)):
                return None
            found = _gather(db, lease, endpoint if compiler else None)
            task = CompileTask(
                job=lease.job,
                attempt=lease.attempt,
                kind=kind,
                subject=lease.subject,
                compiler=compiler,
                timeout=endpoint.timeout,
                owner=found.owner,
                items=found.items,
                hints=found.hints,
                summarize=found.summarize,
                cache_key="",
                cached=None,
            )
            task["cache_key"] = answer_cache.key_of(task, endpoint.model_name)
            task["cached"] = answer_cache.find(db, task["cache_key"])
            return task

    def commit(self, task: CompileTask, result: Result) -> bool:
        """False means that nothing was stored: the call failed, the lease had passed, the run was
        stopped, or the mode or something that the model was shown has changed since."""
        actor, lease = Actor(f"{purges.JUDGE}{task['compiler']}"), _lease(task)
        with self._database.read() as db:
            drafter = Drafter(actor, settings.load(db))
        drawn = (NewRecord.parse(without_nulls(fields)) for fields in result["records"])
        drafts = [drafter.draft(record, "") for record in drawn]
        shown = [*task["items"], *task["hints"]]
        with self._database.write() as db, vectors.embedding_new_passages(db):
            ledger.charge(db, task["compiler"] or "", task["kind"], result)
            receipt = receipts.of_job(db, lease)
            receipts.charge(db, receipt, _cost(result))
            if receipts.was_stopped(db, receipt):
                return False
            if _in_use(settings.load(db)) != task["compiler"]:
                receipts.end(db, receipt, "discarded", "The mode or the compiler was changed.")
                jobs.hand_back(db, lease)
                return False
            if problem := result["problem"]:
                _record_problem(db, task, problem)
                return False
            if result["calls"]:
                pauses.recover(db, task["compiler"] or "")
            if not batches.is_unchanged(db, shown):
                receipts.end(db, receipt, "discarded", "A record that it read was changed.")
                jobs.hand_back(db, lease)
                return False
            held = jobs.finish(db, lease)
            made = _apply(db, actor, task, result, drafts, receipt) if held else []
            receipts.end(db, receipt, "done" if held else "interrupted", _remark(result))
            if result["answer"] is not None:  # Even if it came late, the next attempt can use it.
                touched = [*made, *(item["pk"] for item in shown)]
                answer_cache.keep(db, task["cache_key"], result["answer"], touched)
            return held

    def fail(self, task: CompileTask, error: str) -> None:
        """For a fault that `compute` did not foresee. The error must quote no memory."""
        with self._database.write() as db:
            _record_problem(db, task, CallProblem(message=error, remedy="retry", seconds=None))

    def run_next(self, worker: str) -> bool:
        """False when there was no job to run."""
        if (task := self.claim(worker)) is None:
            return False
        try:
            self.commit(task, compute(task))
        except Exception as error:  # Only its type is kept: its message may quote the text.
            self.fail(task, f"Compiling raised {type(error).__name__}.")
        return True


def _in_use(current: Settings) -> str | None:
    return current.compiler if current.mode == "intelligence" else None


def _lease(task: CompileTask) -> jobs.Lease:
    return jobs.Lease(task["job"], task["attempt"], task["kind"], None, {}, task["subject"])


def _gather(db: apsw.Connection, lease: jobs.Lease, endpoint: Endpoint | None) -> Gathered:
    """It begins the run's receipt, and ends it too if no model is needed."""
    if "records" in lease.payload:
        backlog.take_back(db, lease)
        return Gathered({}, [])
    if (group := batches.next_group(db, lease.kind, lease.subject)) is None:
        return Gathered({}, [])
    receipt = receipts.begin(db, AUTOMATION[lease.kind], backlog.cause(db, lease), lease=lease)
    if lease.kind != CONSOLIDATE and endpoint:
        found, compared = batches.window(db, group, lease.kind, endpoint.window_tokens), []
    else:
        compared = _judge_repeats(db, group, endpoint, receipt)
        found = batches.comparison(db, group) if endpoint else Gathered({}, [])
    shown = [item["pk"] for item in (*found.items, *found.hints)]
    receipts.link(db, receipt, "read", sorted({*compared, *shown}))
    if endpoint and found.items:
        receipts.charge(db, receipt, RunCost(endpoint.model_name, 0, None, None))
    else:
        receipts.end(db, receipt, "done")
    return found


def _judge_repeats(
    db: apsw.Connection, group: batches.RecordGroup, endpoint: Endpoint | None, receipt: int
) -> list[int]:
    """Of the oldest facts that wait, which it gives. With no model, they are then done with."""
    repeats = batches.exact_repeats(
        db, group, batches.JUDGED_AT_ONCE if endpoint else REPEATS_AT_ONCE
    )
    for newest, *older in {tuple(same) for same in repeats.values() if same}:
        _judge(db, RULES, [(fact, newest, "duplicate") for fact in older], receipt)
    if not endpoint:
        backlog.mark_done(db, CONSOLIDATE, dict.fromkeys(repeats))
    return list(repeats)


def _apply(
    db: apsw.Connection,
    actor: Actor,
    task: CompileTask,
    result: Result,
    drafts: list[Draft],
    receipt: int | None,
) -> list[int]:
    """Store the result. Gives the records that now hold what the answer said."""

    def pks(ids: list[str]) -> list[int]:
        return selections.pks(db, one_of("r.id", ids))

    corrected = purges.corrected(db, [item["pk"] for item in task["items"]])
    drafts = [draft for draft in drafts if draft.content.digest not in corrected]
    stored = writes.store_all(db, actor, drafts)
    writes.log_stored(db, actor, stored)
    purges.mark(db, added := pks([one.id for one in stored if not one.duplicate]))
    receipts.link(db, receipt, "added", added)
    _judge(db, actor, result["verdicts"], receipt)
    done = {item["pk"]: item["resume_at"] for item in task["items"] if item["new"]}
    backlog.mark_done(db, task["kind"], done)
    backlog.carry_on(db, task["kind"], task["subject"])
    return pks([one.id for one in stored])


def _judge(db: apsw.Connection, judge: Actor, given: list[Verdict], receipt: int | None) -> None:
    believed = [verdict[0] for verdict in given if verdicts.give(db, judge, *verdict)]
    receipts.link(db, receipt, "displaced", believed)


def _cost(result: Result) -> RunCost:
    calls = result["calls"]
    tokens = [count for call in calls for count in (call["input_tokens"], call["output_tokens"])]
    costs = [call["cost_usd"] for call in calls]
    return RunCost(
        result["model"],
        len(calls),
        None if None in tokens else sum(filter(None, tokens)),
        None if None in costs else sum(filter(None, costs)),
    )


def _remark(result: Result) -> str | None:
    said = [] if result["calls"] else ["An earlier answer to the same input was used."]
    if dropped := result["dropped"]:
        said.append(f"The checks refused {dropped:,} of the model's claims.")
    return " ".join(said) or None


def _record_problem(db: apsw.Connection, task: CompileTask, problem: CallProblem) -> None:
    lease, message = _lease(task), problem["message"]
    logger.warning("Job %s was not done on attempt %s: %s", lease.job, lease.attempt, message)
    receipts.end(db, receipts.of_job(db, lease), "failed", message)
    if problem["remedy"] == "wait":
        jobs.hand_back(db, lease, message)
        pauses.cool_down(db, task["compiler"] or "", problem)
    elif problem["remedy"] == "retry" and lease.attempt < jobs.MAX_ATTEMPTS:
        jobs.fail(db, lease, message)
    else:
        backlog.set_aside(db, lease, [item["pk"] for item in task["items"] if item["new"]], message)
