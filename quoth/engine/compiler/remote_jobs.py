"""Compile jobs that are computed in another process: their leases, and checks on their results."""

import threading

from pydantic import TypeAdapter, ValidationError
from pydantic_core import to_json

from quoth.types.common.nulls import without_nulls
from quoth.types.errors import InvalidInput
from quoth.types.records import DISTILLED_KINDS, NewRecord

from ..db.connection import Database
from ..jobs import store as jobs
from .answers import LONGEST_REPLY
from .compile_jobs import CompileJobs
from .tasks import KINDS, CompileTask, Result

MOST_BYTES = 4 * LONGEST_REPLY
OWNER = ("user_id", "shared", "scope", "agent_id", "workspace")

_RESULT = TypeAdapter(Result)
_claiming: dict[object, threading.Lock] = {}  # By file.


class RemoteCompiling:
    def __init__(self, database: Database) -> None:
        self._database = database

    def claim(self, worker: str) -> CompileTask | None:
        """One job at a time, or a project whose model hangs would take every worker's threads.

        Its lease is the usual one, whatever the model's timeout, and the worker must renew it.
        """
        with _claiming.setdefault(self._database.path, threading.Lock()):
            with self._database.read() as db:
                if jobs.any_held(db, KINDS):
                    return None
            task = CompileJobs(self._database).claim(worker)
        return task if task and self.renew(task) else None

    def renew(self, task: CompileTask) -> bool:
        with self._database.write(durable=False) as db:
            return jobs.renew(db, task["job"], task["attempt"])


def check(task: CompileTask, result: Result) -> None:
    """A result may add to and judge only what its task showed, and for the same owner."""
    try:
        if len(sent := to_json(result)) > MOST_BYTES:
            raise InvalidInput(f"must be at most {MOST_BYTES:,} bytes", field="result")
        _RESULT.validate_json(sent, strict=True)
    except ValidationError as error:
        place = "".join(f".{step}" for step in error.errors()[0]["loc"])
        raise InvalidInput("is not as a compiler gives it", field=f"result{place}") from None
    shown = {item["id"] for item in task["items"]}
    shown_pks = {item["pk"] for item in task["items"]}
    for fields in result["records"]:
        record = NewRecord.parse(without_nulls(fields))
        sources = {link.record_id for link in record.links}
        sources |= {cited.record_id for cited in record.citations}
        is_theirs = all(fields.get(name) == task["owner"].get(name) for name in OWNER)
        if not (record.kind in DISTILLED_KINDS and is_theirs and record.links and sources <= shown):
            fault = "must be drawn from the job's records, and have their owner"
            raise InvalidInput(fault, field="result.records")
    if any(not {fact, winner} <= shown_pks for fact, winner, _ in result["verdicts"]):
        raise InvalidInput("must be about the job's records", field="result.verdicts")
