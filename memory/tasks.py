"""What a Celery worker does when it is woken: claim from the server, compute, and commit.

It opens no project's file and needs no Django settings, so it can run on any machine.
"""

import json
import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from quoth.engine.compiler.calls import compute
from quoth.engine.embeddings import embedding_jobs
from quoth.engine.embeddings.embedding_jobs import EMBEDDERS, OFF
from quoth.types.limits import REASON_LENGTH

from .services.jobs.protocol import (
    EMBED_TASK,
    VECTORS,
    Claim,
    Claimed,
    Commit,
    Committed,
    JobFailure,
    JobTicket,
    Lane,
    Renewal,
)
from .services.jobs.worker_client import ServerRefused, ServerUnreachable, WorkerClient

logger = logging.getLogger("quoth.jobs")

TURN_SECONDS = 0.5  # Then the project goes to the back of the queue.


class Runner:
    """Runs one lane's jobs, on any number of threads."""

    def __init__(self, server: WorkerClient, name: str, lane: Lane) -> None:
        self.name, self.lane = name, lane
        self._server = server
        self._models: set[str] = set()

    def greet(self) -> str | None:
        """Check in with the server, and say what is wrong with any model that it has asked for."""
        welcome = self._server.greet()
        if self.lane == "embed" and welcome.embedding_model != OFF:
            self._load(welcome.embedding_model)
        return next(filter(None, (EMBEDDERS[name].error for name in sorted(self._models))), None)

    def take_turn(self, project: str, model: str | None) -> None:
        """Nothing is retried from here. The server wakes a worker again for whatever is left."""
        ends = time.monotonic() + TURN_SECONDS
        try:
            while time.monotonic() < ends:
                claimed = self._claim(UUID(project), model)
                if not (ticket := claimed.ticket):
                    break
                if ticket.lane == "embed":
                    self._report(_embed(ticket))
                else:
                    with self._renewing(ticket, claimed.lease_seconds):
                        self._report(_compile(ticket))
        except (ServerUnreachable, ServerRefused) as error:
            logger.warning("Jobs of project %s: %s", project, error)

    def _claim(self, project: UUID, model: str | None) -> Claimed:
        ready = model is None or (model in self._models and self._load(model))
        claim = Claim(worker=self.name, project=project, lane=self.lane, model=model, ready=ready)
        claimed = Claimed.parse(self._server.send("claim", claim, project))
        if model and claimed.due:
            self._load(model)
        return claimed

    def _load(self, model: str) -> bool:
        """In the background, so that a download holds up no other model's jobs."""
        self._models.add(model)
        return EMBEDDERS[model].get(wait=False) is not None

    @contextmanager
    def _renewing(self, ticket: JobTicket, lease_seconds: int) -> Iterator[None]:
        """This cannot go on for ever, as every call to a provider has a timeout."""
        done = threading.Event()

        def renew() -> None:
            while not done.wait(lease_seconds / 4):
                with suppress(ServerUnreachable, ServerRefused):
                    self._server.send("renew", Renewal(ticket=ticket), ticket.project)

        threading.Thread(target=renew, name="quoth-lease", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _report(self, outcome: Commit | JobFailure) -> None:
        project = outcome.ticket.project
        if isinstance(outcome, Commit):
            try:
                if not Committed.parse(self._server.deliver("commit", outcome, project)).stored:
                    logger.info("A %s job ended, and the server stored nothing of it.", self.lane)
                return
            except ServerRefused as error:
                outcome = JobFailure(ticket=outcome.ticket, error=str(error)[:REASON_LENGTH])
        self._server.deliver("fail", outcome, project)


def _embed(ticket: JobTicket) -> Commit | JobFailure:
    task = EMBED_TASK.validate_json(ticket.task)
    slot = EMBEDDERS[task.lease.model or ""]
    assert slot.model is not None
    try:
        vectors = embedding_jobs.compute(task, slot.model)
    except Exception as error:
        return JobFailure(ticket=ticket, error=embedding_jobs.describe(slot.name, error))
    return Commit(ticket=ticket, result=VECTORS.dump_python(vectors, mode="json"))


def _compile(ticket: JobTicket) -> Commit | JobFailure:
    try:
        return Commit(ticket=ticket, result=compute(json.loads(ticket.task)))
    except Exception as error:  # Only its type is kept: its message may quote the text.
        return JobFailure(ticket=ticket, error=f"Compiling raised {type(error).__name__}.")
