"""The server's side of a job that a Celery worker computes."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, TypeVar
from uuid import UUID

from django.conf import settings
from django.core.signing import Signer
from django.utils.crypto import constant_time_compare
from pydantic import TypeAdapter
from pydantic_core import to_json

from ..engine import InvalidInput, Memory, NotFound
from ..engine.enrich.embedding import default_model
from ..engine.verbs.working import Work
from . import files
from .protocol import EMBED_TASK, VECTORS, Claim, Claimed, Commit, Failure, Ticket, Welcome

T = TypeVar("T")


def is_worker_token(token: str) -> bool:
    return any(constant_time_compare(token, known) for known in settings.QUOTH_WORKER_TOKENS)


def welcome() -> Welcome:
    return Welcome(embedding_model=default_model())


def claim(asked: Claim) -> Claimed:
    if not files.path_of(asked.project).exists():  # A wake-up can outlive its project.
        return Claimed()
    with _opened(asked.project) as memory:
        if Work(asked.lane, asked.model) not in memory.due_work():
            return Claimed()
        task = _claim(memory, asked) if asked.ready else None
    if task is None:
        return Claimed(due=True)
    files.OPEN.on_jobs(asked.project)  # Another worker can start on the next job.
    signature = _signature(asked.project, asked.lane, task)
    ticket = Ticket(project=asked.project, lane=asked.lane, task=task, signature=signature)
    return Claimed(due=True, ticket=ticket)


def commit(done: Commit) -> bool:
    """False means that the lease had passed, and nothing was stored."""
    with _redeemed(done.ticket) as memory:
        task, vectors = EMBED_TASK.validate_json(done.ticket.task), _read(VECTORS, done.result)
        memory.embedding.check(task, vectors)
        return memory.embedding.commit(task, vectors)


def fail(failure: Failure) -> None:
    with _redeemed(failure.ticket) as memory:
        memory.embedding.fail(EMBED_TASK.validate_json(failure.ticket.task), failure.error)


def _claim(memory: Memory, asked: Claim) -> str | None:
    task = memory.embedding.claim(asked.model or "", asked.worker)
    return EMBED_TASK.dump_json(task).decode() if task else None


@contextmanager
def _opened(project: UUID) -> Iterator[Memory]:
    if not files.path_of(project).exists():  # Opening it would make it again.
        raise NotFound("The job's project has been deleted.")
    with files.OPEN.use(project) as memory:
        yield memory


@contextmanager
def _redeemed(ticket: Ticket) -> Iterator[Memory]:
    signature = _signature(ticket.project, ticket.lane, ticket.task)
    if not constant_time_compare(ticket.signature, signature):
        raise InvalidInput("is not as this server issued it", field="ticket")
    with _opened(ticket.project) as memory:
        yield memory


def _signature(project: UUID, lane: str, task: str) -> str:
    return Signer(salt="quoth.jobs").signature(ascii((str(project), lane, task)))


def _read(shape: TypeAdapter[T], result: Any) -> T:
    try:
        return shape.validate_json(to_json(result))
    except ValueError:
        raise InvalidInput("is not of the shape that this job gives", field="result") from None
