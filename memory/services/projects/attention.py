"""What in a project waits for a person, or is about to stop its work."""

from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from uuid import UUID

from django.db.models import F, QuerySet
from django.utils import timezone

from accounts.access import Caller
from accounts.models import ApiKey
from quoth.engine.embeddings.embedders import DEFAULT_MODEL, MULTILINGUAL_MODEL
from quoth.engine.embeddings.embedding_jobs import default_model
from quoth.engine.memory import Memory
from quoth.types.sources import SourcePage

from ..settings import offered_models
from ..usage import events, quotas, rate_limits
from ..usage.rate_limits import Allowance
from ..webhooks import endpoints
from .files import memory_for

KEY_NOTICE = timedelta(days=7)
STRAIN_NOTICE = timedelta(minutes=15)
MOST_KEYS = 20
MOST_SOURCES = 5
MUCH_TEXT, FEWEST_PASSAGES = 0.25, 5


@dataclass(frozen=True, slots=True)
class KeyNotice:
    id: UUID
    name: str
    expires_at: datetime | None
    requests_per_minute: int | None
    prefix: str


@dataclass(frozen=True, slots=True)
class ModelSuggestion:
    embedding_model: str
    """The value to give that setting."""
    share_not_english: float
    """From 0 to 1. In a large project it is estimated from about 200 passages."""


@dataclass(frozen=True, slots=True)
class Attention:
    """Keys and webhooks are listed only for those who may manage them."""

    quotas: list[Allowance]
    """Those that are 80% used, or more."""
    proposals: int
    """How many wait for review."""
    disputed: int
    """How many of those are disputed."""
    degraded_sources: SourcePage
    """How many there are, and the first five."""
    outdated_decisions: int
    """How many are stale or orphaned."""
    suggested_model: ModelSuggestion | None
    """A multilingual one, when much of the text is not English and no model has been chosen."""
    expiring_keys: list[KeyNotice] = field(default_factory=list)
    """Up to 20 that end within a week, are past half of their life, and have not been rotated."""
    strained_keys: list[KeyNotice] = field(default_factory=list)
    """Up to 20 that reached 80% of their rate limit in the last 15 minutes."""
    failing_webhooks: list[endpoints.Webhook] = field(default_factory=list)


def needed(caller: Caller) -> Attention:
    events.prepare_to_read(caller)
    with memory_for(caller, "read") as memory:
        decisions, waiting = memory.decision_counts(), memory.proposals(limit=1)
        for_all = Attention(
            quotas.pressing(caller.project.id),
            proposals=waiting.count,
            disputed=waiting.disputed,
            degraded_sources=memory.sources(degraded=True, limit=MOST_SOURCES),
            outdated_decisions=decisions.stale + decisions.orphaned,
            suggested_model=_suggested_model(memory),
        )
    if not caller.can("admin"):
        return for_all
    now = timezone.now()
    keys = ApiKey.objects.filter(project=caller.project, revoked_at=None)
    ending = keys.filter(expires_at__range=(now, now + KEY_NOTICE), rotated_at=None)
    ending = ending.filter(connection=None)  # An app that is in use renews itself.
    ending = ending.alias(left=F("expires_at") - now).filter(left__lte=now - F("created_at"))
    strained = keys.filter(strain__at__gte=now - STRAIN_NOTICE)
    return replace(
        for_all,
        expiring_keys=_notices(ending.order_by("expires_at")),
        strained_keys=_notices(strained.order_by("-strain__at")),
        failing_webhooks=[hook for hook in endpoints.of_project(caller).results if hook.failures],
    )


def _suggested_model(memory: Memory) -> ModelSuggestion | None:
    is_unchosen = (
        default_model() == DEFAULT_MODEL and memory.settings().embedding_model == "default"
    )
    if not is_unchosen or MULTILINGUAL_MODEL not in offered_models():
        return None
    sample = memory.language_sample()
    if sample.not_english < max(FEWEST_PASSAGES, MUCH_TEXT * sample.passages):
        return None
    return ModelSuggestion(MULTILINGUAL_MODEL, round(sample.not_english / sample.passages, 2))


def _notices(keys: QuerySet[ApiKey]) -> list[KeyNotice]:
    return [
        KeyNotice(key.id, key.name, key.expires_at, rate_limits.rate_of(key), key.prefix)
        for key in keys[:MOST_KEYS]
    ]
