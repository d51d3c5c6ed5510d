"""A project of invented conversations, to try Quoth on before connecting anything."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction

from accounts import projects as control_plane
from accounts.access import Caller
from accounts.models import Project, Role

from .. import records
from . import deletion

NAME = "Sample assistant"


def can_create(caller: Caller) -> bool:
    return caller.role == Role.OWNER


def create(caller: Caller) -> Project:
    """The organization's one sample project, made now if there is none."""
    if not can_create(caller):
        raise PermissionDenied("Only an owner of the organization can add a project.")
    organization = caller.project.organization
    with transaction.atomic():
        if existing := Project.objects.filter(organization=organization, is_sample=True).first():
            return existing
        project = control_plane.create(
            organization, NAME, environment="sample", is_sample=True, by=caller.name
        )
    inside = replace(caller, project=project)
    try:
        records.add(inside, {"records": _records(datetime.now(UTC))})
    except Exception:
        deletion.delete(inside)
        raise
    return project


def remove(caller: Caller, *, reason: str) -> None:
    if not caller.project.is_sample:
        raise PermissionDenied("This is not a sample project.")
    deletion.delete(caller, reason)


def questions() -> list[dict[str, str]]:
    """Recalls that the conversations answer, each a `query` and a `user_id`."""
    return list(_script()["questions"])


@cache
def _script() -> dict[str, Any]:
    return dict(json.loads(Path(__file__).with_suffix(".json").read_text(encoding="utf-8")))


def _records(now: datetime) -> list[dict[str, Any]]:
    """Dates count back from today, so that "last month" in a question finds something."""
    notes = [
        {"kind": "note", "shared": True, "text": note["text"], "occurred_at": _began(note, now)}
        for note in _script()["shared_notes"]
    ]
    return notes + [turn for session in _script()["sessions"] for turn in _turns(session, now)]


def _turns(session: dict[str, Any], now: datetime) -> list[dict[str, Any]]:
    """The user speaks first, and the two take turns."""
    person = {"role": "user", "speaker": _script()["speakers"][session["user_id"]]}
    assistant = {"role": "assistant", "speaker": _script()["assistant"]}
    return [
        {
            **{name: session.get(name) for name in ("user_id", "session_id", "scope", "tags")},
            **(assistant if number % 2 else person),
            "text": text,
            "occurred_at": _began(session, now) + timedelta(minutes=number),
            "provenance": {"tool": "quoth-sample"},
        }
        for number, text in enumerate(session["turns"])
    ]


def _began(entry: dict[str, Any], now: datetime) -> datetime:
    back = entry["days_ago"]
    day = now - timedelta(days=back)
    return day.replace(hour=9 + back % 11, minute=back % 47, second=0, microsecond=0)
