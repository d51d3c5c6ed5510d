"""What a Celery worker and the server say to each other. No Django: a worker has no settings."""

from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import ConfigDict, Field, TypeAdapter

from quoth.engine.embeddings import embedding_jobs
from quoth.types.common.validation import Flag, Input, Name, Pointer, Reason

ROOT = "internal/jobs"
VERSION_HEADER = "Quoth-Version"
PROJECT_HEADER = "Quoth-Project"  # So that any node can pass the call on.

Lane = Literal["embed", "compile"]
LANES: tuple[Lane, ...] = ("embed", "compile")

EMBED_TASK = TypeAdapter(embedding_jobs.EmbedTask)
VECTORS = TypeAdapter(
    dict[int, bytes], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")
)


class Welcome(Input):
    embedding_model: str
    """The one to load before any job asks for it."""
    nodes: list[str] = []
    """The addresses to try if this one stops answering."""


class Claim(Input):
    worker: Name
    project: UUID
    lane: Lane
    model: Pointer | None = None
    ready: Flag = True
    """False if the worker has yet to load the model. It is then given no job."""


class JobTicket(Input):
    """A claimed job. The server signs it and keeps nothing, so any of its processes can commit."""

    project: UUID
    lane: Lane
    task: str
    signature: Annotated[str, Field(max_length=100)]


class Claimed(Input):
    due: bool = False
    """Whether there was such a job. A worker loads a model on the server's word, not Redis's."""
    ticket: JobTicket | None = None
    lease_seconds: int = 0


class Renewal(Input):
    ticket: JobTicket


class Commit(Input):
    ticket: JobTicket
    result: Any


class JobFailure(Input):
    ticket: JobTicket
    error: Reason


class Committed(Input):
    stored: bool
    """False if the lease had passed, the job's records had changed, or its model had failed."""
