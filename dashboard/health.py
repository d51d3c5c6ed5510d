"""What in a project needs attention, worst first, for the Overview and the health dot."""

from collections.abc import Iterator
from dataclasses import dataclass

from memory.engine.results import MemoryStatus

from .formatting import counted


@dataclass(frozen=True, slots=True)
class Concern:
    tone: str
    title: str
    detail: str
    action: tuple[str, str] | None = None
    """A button's label and the name of the URL that it posts to, for those who may write."""
    progress: tuple[int, int] | None = None


def concerns(status: MemoryStatus) -> list[Concern]:
    return list(_concerns(status))


def _concerns(status: MemoryStatus) -> Iterator[Concern]:
    model = status.embeddings
    if status.jobs.failed:
        detail = (
            "The records are safe, and can be found by their words. The server's log has the cause."
        )
        title = f"{counted(status.jobs.failed, 'job')} failed"
        yield Concern("bad", title, detail, action=("Retry", "retry_jobs"))
    if model.state == "unavailable":
        detail = (
            f"Recall runs on keywords, and catches up once the model loads. {model.detail or ''}"
        )
        yield Concern("warn", "Model unavailable", detail)
    elif model.state == "loading":
        detail = (
            "Recall runs on keywords until the embedding model is ready. It downloads only once."
        )
        yield Concern("accent", "Model loading", detail)
    elif model.state == "ready" and model.embedded < model.passages and status.jobs.pending:
        title = f"Embedding {counted(model.passages - model.embedded, 'passage')}"
        detail = "They can be found by their words now, and by meaning when this is done."
        yield Concern("accent", title, detail, progress=(model.embedded, model.passages))
