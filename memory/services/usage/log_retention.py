"""Keep the logs as long as each project asks, and no longer."""

import time
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts import nodes
from memory.models import Delivery, LoggedRequest, Portion, Rollup, Sighting
from quoth.types.settings import Settings

from ..projects import files
from . import rollups

ROWS_PER_STEP = 500
PAUSE_SECONDS = 0.05
KEEP_HOURLY = timedelta(days=2)
MOST_CLIENTS = 200


def prune_logs() -> None:
    for project in list(nodes.own_projects().values_list("id", flat=True)):
        try:
            _prune(project)
        except Exception as error:
            files.log_fault("Pruning the logs", project, error)


def _prune(project: UUID) -> None:
    now = timezone.now()
    oldest = now - timedelta(days=_settings(project).keep_logs_days)
    _delete(LoggedRequest.objects.filter(project=project, at__lt=oldest))
    _delete(Delivery.objects.filter(webhook__project=project, at__lt=oldest))
    hourly = Rollup.objects.filter(project=project, span="hour")
    _delete(hourly.filter(start__lt=now - KEEP_HOURLY))
    _combine_portions(project, now)
    seen = Sighting.objects.filter(project=project)  # A client may call itself anything.
    if surplus := seen.order_by("-at")[MOST_CLIENTS:].first():
        _delete(seen.filter(at__lte=surplus.at))


def _combine_portions(project: UUID, now: datetime) -> None:
    apart = Portion.objects.filter(rollup=OuterRef("pk")).exclude(subject=Portion.EVERYONE)
    for span, kept in rollups.KEEP_APART.items():
        old = Rollup.objects.filter(Exists(apart), project=project, span=span, start__lt=now - kept)
        for rollup in old:
            while rollups.combine_some(rollup):
                time.sleep(PAUSE_SECONDS)


def _settings(project: UUID) -> Settings:
    if not files.path_of(project).exists():
        return Settings()
    with files.OPEN.use(project) as memory:
        return memory.settings()


def _delete(rows: QuerySet[Any]) -> None:
    """In steps, as every request needs the control plane for its key."""
    while some := list(rows.values_list("pk", flat=True)[:ROWS_PER_STEP]):
        rows.model.objects.filter(pk__in=some).delete()
        if len(some) == ROWS_PER_STEP:
            time.sleep(PAUSE_SECONDS)
