"""The memory engine: a plain library over one SQLite file. It knows nothing of Django."""

from .enrich.embedders import Embedder
from .errors import (
    Busy,
    Conflict,
    DiskFull,
    Forbidden,
    InvalidInput,
    ModelUnavailable,
    NewerFile,
    NotFound,
    QuothError,
    StorageError,
)
from .inputs import Link, NewRecord, Provenance, Settings
from .memory import Memory
from .recall.cache import IndexCache
from .results import Citation, Fact, Hit, MemoryStatus, Page, Recall, Receipt, Record, Stored
from .store.access import Actor
from .text.tokens import count_tokens

__all__ = [
    "Actor",
    "Busy",
    "Citation",
    "Conflict",
    "DiskFull",
    "Embedder",
    "Fact",
    "Forbidden",
    "Hit",
    "IndexCache",
    "InvalidInput",
    "Link",
    "Memory",
    "MemoryStatus",
    "ModelUnavailable",
    "NewRecord",
    "NewerFile",
    "NotFound",
    "Page",
    "Provenance",
    "QuothError",
    "Recall",
    "Receipt",
    "Record",
    "Settings",
    "StorageError",
    "Stored",
    "count_tokens",
]
