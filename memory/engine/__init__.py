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
from .inputs import Link, NewRecord, Provenance
from .memory import Memory
from .recall.cache import IndexCache
from .results import Citation, Fact, Hit, MemoryStatus, Page, Recall, Receipt, Record, Stored
from .settings import RetentionRule, Settings
from .store.access import Actor
from .store.audit import AuditEntry, AuditPage, ChainCheck
from .store.erasure import Erasure
from .store.history import History, Version
from .store.retention import Due
from .store.tallies import Entity, EntityPage
from .text.tokens import count_tokens
from .verbs.lifecycle import Changed

__all__ = [
    "Actor",
    "AuditEntry",
    "AuditPage",
    "Busy",
    "ChainCheck",
    "Changed",
    "Citation",
    "Conflict",
    "DiskFull",
    "Due",
    "Embedder",
    "Entity",
    "EntityPage",
    "Erasure",
    "Fact",
    "Forbidden",
    "History",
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
    "RetentionRule",
    "Settings",
    "StorageError",
    "Stored",
    "Version",
    "count_tokens",
]
