"""The server's side of a job that a Celery worker computes."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from django.conf import settings
from django.core.signing import Signer
from django.utils.crypto import constant_time_compare

from accounts import nodes
from quoth.engine.compiler import remote_jobs
from quoth.engine.embeddings.embedding_jobs import default_model
from quoth.engine.jobs import store as jobs
from quoth.engine.served import ServedMemory
from quoth.types.errors import InvalidInput, NotFound
from quoth.types.jobs import Work

from ..projects import files
from .protocol import EMBED_TASK, VECTORS, Claim, Claimed, Commit, JobFailure, JobTicket, Welcome


def is_worker_token(token: str) -> bool:
    return any(constant_time_compare(token, known) for known in settings.QUOTH_WORKER_TOKENS)


def welcome() -> Welcome:
    urls = list(nodes.up().values_list("url", flat=True)) if settings.QUOTH_NODE else []
    return Welcome(embedding_model=default_model(), nodes=urls)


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
    ticket = JobTicket(project=asked.project, lane=asked.lane, task=task, signature=signature)
    return Claimed(due=True, ticket=ticket, lease_seconds=jobs.LEASE_SECONDS)


def renew(ticket: JobTicket) -> bool:
    """Only compiling needs it: how long an embedding takes does not depend on a provider."""
    with _redeemed(ticket) as memory:
        return ticket.lane == "compile" and memory.remote_compiling.renew(json.loads(ticket.task))


def commit(done: Commit) -> bool:
    """False means that nothing was stored."""
    with _redeemed(done.ticket) as memory:
        if done.ticket.lane == "compile":
            remote_jobs.check(compiled := json.loads(done.ticket.task), done.result)
            return memory.compiling.commit(compiled, done.result)
        task, vectors = EMBED_TASK.validate_json(done.ticket.task), _vectors(done.result)
        memory.embedding.check(task, vectors)
        return memory.embedding.commit(task, vectors)


def fail(failure: JobFailure) -> None:
    with _redeemed(failure.ticket) as memory:
        if failure.ticket.lane == "compile":
            memory.compiling.fail(json.loads(failure.ticket.task), failure.error)
        else:
            memory.embedding.fail(EMBED_TASK.validate_json(failure.ticket.task), failure.error)


def _claim(memory: ServedMemory, asked: Claim) -> str | None:
    if asked.lane == "compile":
        compiling = memory.remote_compiling.claim(asked.worker)
        return json.dumps(compiling) if compiling else None
    task = memory.embedding.claim(asked.model or "", asked.worker)
    return EMBED_TASK.dump_json(task).decode() if task else None


@contextmanager
def _opened(project: UUID) -> Iterator[ServedMemory]:
    if not files.path_of(project).exists():  # Opening it would make it again.
        raise NotFound("The job's project has been deleted.")
    with files.OPEN.use(project) as memory:
        yield memory


@contextmanager
def _redeemed(ticket: JobTicket) -> Iterator[ServedMemory]:
    signature = _signature(ticket.project, ticket.lane, ticket.task)
    if not constant_time_compare(ticket.signature, signature):
        raise InvalidInput("is not as this server issued it", field="ticket")
    with _opened(ticket.project) as memory:
        yield memory


def _signature(project: UUID, lane: str, task: str) -> str:
    return Signer(salt="quoth.jobs").signature(ascii((str(project), lane, task)))


def _vectors(result: Any) -> dict[int, bytes]:
    try:
        return VECTORS.validate_json(json.dumps(result))
    except ValueError:
        raise InvalidInput("must give each passage's vector in base64", field="result") from None
