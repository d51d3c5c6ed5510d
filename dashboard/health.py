"""What in a project needs attention, worst first, for the Overview and the health dot."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from django.utils.text import capfirst

from memory.services.projects.attention import MOST_KEYS, Attention, KeyNotice
from memory.services.projects.status import ProjectStatus
from memory.services.usage.rate_limits import Allowance

from .formatting import counted, share_used

TONES = ("bad", "warn", "accent")
NAMED = 3
JOBS, USAGE = ("See jobs", "activity_jobs"), ("See usage", "usage")
PROBLEMS = {  # Failed jobs and the server's own model have concerns of their own.
    "broker_down": ("bad", "Redis is down", JOBS),
    "no_worker": ("bad", "No worker is answering", JOBS),
    "replica_behind": ("bad", "The replica is behind", None),
    "model_unavailable": ("warn", "A worker lacks its model", JOBS),
    "no_compiler": ("warn", "Compiler paused", JOBS),
    "cooldown": ("warn", "Compiler paused", JOBS),
    "retrying": ("warn", "Compiler calls are failing", JOBS),
    "cap": ("warn", "Spending cap reached", USAGE),
    "unpriced": ("warn", "Model cost unknown", USAGE),
}


@dataclass(frozen=True, slots=True)
class Concern:
    tone: str
    title: str
    detail: str
    action: tuple[str, str] | None = None
    """A button's label and the name of the URL that it posts to."""
    link: tuple[str, str] | None = None
    """A label and the name of the page that has the next step."""
    progress: tuple[int, int] | None = None
    permission: str = "write"
    """What the action takes."""


def concerns(status: ProjectStatus, needs: Attention) -> list[Concern]:
    found = [
        *_of_work(status),
        *_of_problems(status),
        *_of_memory(needs),
        *map(_of_quota, needs.quotas),
        *_of_keys(needs),
        *_of_hooks(needs),
    ]
    return sorted(found, key=lambda concern: TONES.index(concern.tone))


def _of_work(status: ProjectStatus) -> Iterator[Concern]:
    model = status.embeddings
    is_switching = model.serving_model not in (None, model.model)
    meanwhile = "Recall uses the earlier model" if is_switching else "Recall runs on keywords"
    if status.jobs.failed:
        detail = "The records are safe, and can be found by their words."
        title = f"{counted(status.jobs.failed, 'job')} failed"
        yield Concern("bad", title, detail, ("Retry", "retry_jobs"), ("See why", "activity_jobs"))
    if model.status == "unavailable":
        detail = f"{meanwhile}, and catches up once the model loads. {model.detail or ''}"
        yield Concern("warn", "Model unavailable", detail)
    elif model.status == "loading":
        detail = f"{meanwhile} until the embedding model is ready. It downloads only once."
        yield Concern("accent", "Model loading", detail)
    elif model.status == "ready" and model.embedded < model.passages and status.jobs.pending:
        title = f"Embedding {counted(model.passages - model.embedded, 'passage')}"
        detail = "They can be found by their words now, and by meaning when this is done."
        detail = f"{meanwhile} until this is done." if is_switching else detail
        yield Concern("accent", title, detail, progress=(model.embedded, model.passages))


def _of_problems(status: ProjectStatus) -> Iterator[Concern]:
    for problem in status.problems:
        is_told = problem.cause == "model_unavailable" and status.embeddings.status == "unavailable"
        if problem.cause in PROBLEMS and not is_told:
            tone, title, link = PROBLEMS[problem.cause]
            yield Concern(tone, title, f"{problem.detail} {problem.fix}", link=link)


def _of_memory(needs: Attention) -> Iterator[Concern]:
    if proposed := needs.proposals - needs.disputed:
        title = f"{counted(proposed, 'proposal')} to review"
        detail = "Nothing is recalled until it is approved."
        yield Concern("accent", title, detail, link=("Review", "proposals"))
    if needs.disputed:
        title = f"{counted(needs.disputed, 'record')} disputed"
        detail = "Recall marks a disputed record until a reviewer keeps, corrects or revokes it."
        yield Concern("warn", title, detail, link=("Review", "proposals"))
    if (degraded := needs.degraded_sources).count:
        names = _listed([f"{source.name} is {source.health}" for source in degraded.results])
        detail = f"{names}. Recall may miss their text until they are synced again."
        title = f"{counted(degraded.count, 'source')} degraded"
        yield Concern("warn", title, detail, link=("Sources", "sources"))
    if needs.outdated_decisions:
        title = f"{counted(needs.outdated_decisions, 'decision')} stale or orphaned"
        detail = "The code has changed. Until confirmed, a decision advises and cannot block."
        yield Concern("warn", title, detail, link=("Decisions", "decisions"))
    if suggested := needs.suggested_model:
        detail = (
            f"About {suggested.share_not_english:.0%} of the text is not English, and the "
            "embedding model knows only English. An admin can switch to the multilingual model. "
            "Recall keeps working meanwhile. Choosing the English model in Settings hides this."
        )
        action = ("Use the multilingual model", "use_multilingual_model")
        yield Concern("accent", "Text in other languages", detail, action, permission="admin")


def _of_quota(quota: Allowance) -> Concern:
    name = f"{capfirst(quota.resource.removesuffix('s'))} quota"
    work = "recalls" if quota.resource == "recalls" else "writes"
    end = quota.resets_at
    relief = f"{end.day} {end:%B}" if end else "records are erased"
    tone, title, refusal = "warn", f"{name} nearly used", f"At the limit, {work} are refused"
    if quota.is_spent:
        tone, title, refusal = "bad", f"{name} used up", f"{capfirst(work)} are refused"
    detail = f"{share_used(quota)}. {refusal} until {relief}, unless an owner raises it."
    return Concern(tone, title, detail, link=USAGE)


def _of_keys(needs: Attention) -> Iterator[Concern]:
    link = ("API keys", "keys")
    if ending := needs.expiring_keys:
        names = [
            f"{_key(k)} on {k.expires_at.day} {k.expires_at:%B}" for k in ending if k.expires_at
        ]
        detail = f"{_listed(names)}. Rotate a key that is still needed."
        yield Concern("warn", f"{_keys(ending)} about to expire", detail, link=link)
    if strained := needs.strained_keys:
        detail = f"{_listed([_key(key) for key in strained])}. Requests past the limit get 429."
        yield Concern("warn", f"{_keys(strained)} near the rate limit", detail, link=link)


def _of_hooks(needs: Attention) -> Iterator[Concern]:
    if failing := needs.failing_webhooks:
        stopped = any(webhook.status == "paused" for webhook in failing)
        names = _listed([webhook.description or webhook.host for webhook in failing])
        tone, what_next = ("bad", "it is resumed") if stopped else ("warn", "a retry succeeds")
        detail = f"{names}. Nothing is lost: events wait until {what_next}."
        title = f"{counted(len(failing), 'webhook')} failing"
        yield Concern(tone, title, detail, link=("Webhooks", "settings_webhooks"))


def _key(key: KeyNotice) -> str:
    return f"{key.name} ({key.prefix}…)"


def _keys(keys: Sequence[KeyNotice]) -> str:
    return "Many keys" if len(keys) == MOST_KEYS else counted(len(keys), "key")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:NAMED]) + " and more" * (len(names) > NAMED)
