"""The memory engine: a plain library over one SQLite file. It knows nothing of Django."""

from .decision_inputs import DecisionRule
from .decisions import (
    Anchor,
    Decided,
    Decision,
    DecisionCounts,
    DecisionPage,
    FreshnessCheck,
    GuardFinding,
    GuardRun,
    GuardRunPage,
    Judgement,
    Opinion,
    Override,
    Surveyed,
)
from .documents import (
    Repeat,
    Retired,
    Source,
    SourceFile,
    SourceFilePage,
    SourcePage,
    Sync,
    SyncedFile,
    SyncedFiles,
)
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
from .evaluations import (
    AddedCases,
    Case,
    CasePage,
    Evaluation,
    EvaluationPage,
    ExpectedRecord,
    Outcome,
    OutcomePage,
)
from .inputs import Link, NewRecord, Provenance, Quoted
from .memory import Memory
from .recall.cache import IndexCache
from .results import (
    Citation,
    Coverage,
    EmbeddingStatus,
    Fact,
    Hit,
    JobCounts,
    Location,
    MemoryStatus,
    Recall,
    Receipt,
    Record,
    RecordPage,
    SourceHealth,
    Stored,
    Summary,
)
from .runs import Diagnosis, Excerpt, Feedback, Obstacle, Run, RunPage, RunSummary
from .settings import RetentionRule, Settings, UserSettings
from .store.access import Actor
from .store.audit import AuditEntry, AuditPage, ChainCheck
from .store.checks import Finding
from .store.erasure import Erasure
from .store.export_loading import Imported
from .store.fact_verdicts import Verdict, VerdictPage
from .store.history import History, Version
from .store.ledger import LedgerLine, Spending
from .store.purging import Made
from .store.retention import Due
from .store.tallies import Entity, EntityPage
from .text.diff import Difference
from .text.tokens import count_tokens
from .verbs.compiling import CompilerStatus, Ledger, Queued, Trial, Trouble
from .verbs.facts import FactPage, Named, Profile
from .verbs.lifecycle import Changed
from .verbs.resuming import Brief, BriefItem
from .verbs.reviewing import Proposal, ProposalPage
from .verbs.working import Job, JobPage, Work

__all__ = [
    "Actor",
    "AddedCases",
    "Anchor",
    "AuditEntry",
    "AuditPage",
    "Brief",
    "BriefItem",
    "Busy",
    "Calibrated",
    "Case",
    "CasePage",
    "ChainCheck",
    "Changed",
    "Citation",
    "CompilerStatus",
    "Conflict",
    "Coverage",
    "Decided",
    "Decision",
    "DecisionCounts",
    "DecisionPage",
    "DecisionRule",
    "Diagnosis",
    "Difference",
    "DiskFull",
    "Due",
    "Embedder",
    "EmbeddingStatus",
    "Entity",
    "EntityPage",
    "Erasure",
    "Evaluation",
    "EvaluationPage",
    "Excerpt",
    "ExpectedRecord",
    "Fact",
    "FactPage",
    "Feedback",
    "Finding",
    "Forbidden",
    "FreshnessCheck",
    "GuardFinding",
    "GuardRun",
    "GuardRunPage",
    "History",
    "Hit",
    "Imported",
    "IndexCache",
    "InvalidInput",
    "Job",
    "JobCounts",
    "JobPage",
    "Judgement",
    "Ledger",
    "LedgerLine",
    "Link",
    "Location",
    "Made",
    "Memory",
    "MemoryStatus",
    "ModelUnavailable",
    "Named",
    "NewRecord",
    "NewerFile",
    "NotFound",
    "Obstacle",
    "Opinion",
    "Outcome",
    "OutcomePage",
    "Override",
    "Profile",
    "Proposal",
    "ProposalPage",
    "Provenance",
    "Queued",
    "Quoted",
    "QuothError",
    "Recall",
    "Receipt",
    "Record",
    "RecordPage",
    "Repeat",
    "RetentionRule",
    "Retired",
    "Run",
    "RunPage",
    "RunSummary",
    "Settings",
    "Source",
    "SourceFile",
    "SourceFilePage",
    "SourceHealth",
    "SourcePage",
    "Spending",
    "StorageError",
    "Stored",
    "Summary",
    "Surveyed",
    "Sync",
    "SyncedFile",
    "SyncedFiles",
    "Trial",
    "Trouble",
    "UserSettings",
    "Verdict",
    "VerdictPage",
    "Version",
    "Work",
    "count_tokens",
]
