"""The memory engine: a plain library over one SQLite file. It knows nothing of Django."""

from .enrich.calibration import Calibrated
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
from .evaluations import Case, Evaluation
from .inputs import Link, NewRecord, Provenance
from .memory import Memory
from .recall.cache import IndexCache
from .results import Citation, Fact, Hit, MemoryStatus, Page, Recall, Receipt, Record, Stored
from .runs import Diagnosis, Run, RunPage
from .settings import RetentionRule, Settings
from .store.access import Actor
from .store.audit import AuditEntry, AuditPage, ChainCheck
from .store.checks import Finding
from .store.erasure import Erasure
from .store.fact_verdicts import Verdict, VerdictPage
from .store.history import History, Version
from .store.importing import Imported
from .store.retention import Due
from .store.tallies import Entity, EntityPage
from .text.tokens import count_tokens
from .verbs.facts import FactPage, Named, Profile
from .verbs.lifecycle import Changed
from .verbs.reviewing import Proposal, ProposalPage

__all__ = [
    "Actor",
    "AuditEntry",
    "AuditPage",
    "Busy",
    "Calibrated",
    "Case",
    "ChainCheck",
    "Changed",
    "Citation",
    "Conflict",
    "Diagnosis",
    "DiskFull",
    "Due",
    "Embedder",
    "Entity",
    "EntityPage",
    "Erasure",
    "Evaluation",
    "Fact",
    "FactPage",
    "Finding",
    "Forbidden",
    "History",
    "Hit",
    "Imported",
    "IndexCache",
    "InvalidInput",
    "Link",
    "Memory",
    "MemoryStatus",
    "ModelUnavailable",
    "Named",
    "NewRecord",
    "NewerFile",
    "NotFound",
    "Page",
    "Profile",
    "Proposal",
    "ProposalPage",
    "Provenance",
    "QuothError",
    "Recall",
    "Receipt",
    "Record",
    "RetentionRule",
    "Run",
    "RunPage",
    "Settings",
    "StorageError",
    "Stored",
    "Verdict",
    "VerdictPage",
    "Version",
    "count_tokens",
]
