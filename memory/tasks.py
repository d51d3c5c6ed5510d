"""What a Celery worker does when it is woken: claim from the server, compute, and commit.

It opens no project's file and needs no Django settings, so it can run on any machine.
"""

import logging
import time
from uuid import UUID

from .engine.enrich import embedding
from .engine.enrich.embedding import EMBEDDERS, OFF
from .services.protocol import (
    EMBED_TASK,
    VECTORS,
    Claim,
    Claimed,
    Commit,
    Committed,
    Failure,
    Lane,
    Ticket,
    Welcome,
)
from .services.uplink import Refused, Unreachable, Uplink

logger = logging.getLogger("quoth.jobs")

TURN_SECONDS = 0.5  # Then the project goes to the back of the queue.


class Runner:
    """Runs one lane's jobs, on any number of threads."""

    def __init__(self, server: Uplink, name: str, lane: Lane) -> None:
        self.name, self.lane = name, lane
        self._server = server
        self._models: set[str] = set()

    def greet(self) -> str | None:
        """Check in with the server, and say what is wrong with any model that it has asked for."""
        welcome = Welcome.parse(self._server.send("hello"))
        if self.lane == "embed" and welcome.embedding_model != OFF:
            self._load(welcome.embedding_model)
        return next(filter(None, (EMBEDDERS[name].error for name in sorted(self._models))), None)

    def take_turn(self, project: str, model: str | None) -> None:
        """Nothing is retried from here. The server wakes a worker again for whatever is left."""
        ends = time.monotonic() + TURN_SECONDS
        try:
            while time.monotonic() < ends and (ticket := self._claim(UUID(project), model)):
                self._run(ticket)
        except (Unreachable, Refused) as error:
            logger.warning("Jobs of project %s: %s", project, error)

    def _claim(self, project: UUID, model: str | None) -> Ticket | None:
        ready = model is None or (model in self._models and self._load(model))
        claim = Claim(worker=self.name, project=project, lane=self.lane, model=model, ready=ready)
        claimed = Claimed.parse(self._server.send("claim", claim))
        if model and claimed.due:
            self._load(model)
        return claimed.ticket

    def _load(self, model: str) -> bool:
        """In the background, so that a download holds up no other model's jobs."""
        self._models.add(model)
        return EMBEDDERS[model].get(wait=False) is not None

    def _run(self, ticket: Ticket) -> None:
        outcome = _embed(ticket)
        if isinstance(outcome, Commit):
            try:
                if not Committed.parse(self._server.deliver("commit", outcome)).stored:
                    logger.warning("A job's lease had passed, so its result was dropped.")
                return
            except Refused as error:
                outcome = Failure(ticket=ticket, error=str(error))
        self._server.deliver("fail", outcome)


def _embed(ticket: Ticket) -> Commit | Failure:
    task = EMBED_TASK.validate_json(ticket.task)
    slot = EMBEDDERS[task.lease.model or ""]
    assert slot.model is not None
    try:
        vectors = embedding.compute(task, slot.model)
    except Exception as error:
        return Failure(ticket=ticket, error=embedding.describe(slot.name, error))
    return Commit(ticket=ticket, result=VECTORS.dump_python(vectors, mode="json"))
