"""The servers that share this control plane: which one this is, and which of them are up."""

from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import BooleanField, ExpressionWrapper, Q, QuerySet
from django.db.models.functions import Now
from django.http import Http404
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from quoth.types.errors import Conflict

from . import audit
from .models import Move, Node, Project

BEAT_SECONDS = 1
DOWN_SECONDS = 6


def is_up(path: str = "") -> "ExpressionWrapper[Any]":
    """An annotation, for the node at that path. It goes by the database's clock alone."""
    since = Now() - timedelta(seconds=DOWN_SECONDS)
    test = {"seen_at__isnull": False, "seen_at__gt": since, "retired_at": None}
    return ExpressionWrapper(Q(**{path + k: v for k, v in test.items()}), BooleanField())


def up() -> QuerySet[Node]:
    return Node.objects.filter(is_up())


def named(name: str) -> Node:
    if found := Node.objects.filter(name=name, retired_at=None).first():
        return found
    known = ", ".join(Node.objects.filter(retired_at=None).values_list("name", flat=True))
    raise Http404(f"There is no node {name}. They are: {known}.")


def own_projects() -> QuerySet[Project]:
    """All of them, on a server that stands alone."""
    return Project.objects.filter(node=settings.QUOTH_NODE_ID, node__retired_at=None)


def is_token(token: str) -> bool:
    return bool(token) and constant_time_compare(token, settings.QUOTH_NODE_TOKEN)


def has_its_folder() -> bool:
    with suppress(OSError):
        return bool(settings.QUOTH_NODE_ID_FILE.read_text().strip() == settings.QUOTH_NODE_ID)
    return False


def require_in_service() -> None:
    """Of a node, before it takes a project."""
    if not settings.QUOTH_NODE:
        return
    if not (has_its_folder() and _own().filter(retired_at=None).exists()):
        raise Conflict(
            f"This copy of the node {settings.QUOTH_NODE} has been replaced, or has lost its data "
            "folder. Stop it, delete what is left of the folder, and start it again."
        )


def join(*, has_projects: bool) -> None:
    """`has_projects`: this folder served the database before it had any nodes."""
    if not _own().filter(name=settings.QUOTH_NODE).exists():
        _enrol(has_projects)
    require_in_service()


@transaction.atomic
def announce() -> None:
    """As the server starts."""
    _require_fit()
    _own().update(**_description(), seen_at=Now())


def beat(report: dict[str, Any]) -> None:
    """In no transaction, so that it waits for no other node."""
    if has_its_folder():
        _own().filter(retired_at=None).update(seen_at=Now(), report=report)


def leave() -> None:
    """As the server stops, so that the others need not wait to find it down."""
    _own().update(seen_at=Now() - timedelta(seconds=DOWN_SECONDS))


@transaction.atomic
def retire(node: Node) -> None:
    """For good. From here on it can acknowledge no write."""
    if up().filter(id=node.id).exists():
        raise Conflict(f"The node {node} is up. Move its projects, or stop it first.")
    if Node.objects.filter(id=node.id, retired_at=None).update(retired_at=timezone.now()):
        Move.objects.filter(Q(origin=node) | Q(to=node)).delete()
        audit.log("operator", "node.retired", None, node=node.name)


@transaction.atomic
def _enrol(has_projects: bool) -> None:
    name = settings.QUOTH_NODE
    if known := _own().first():
        if known.name != name:
            raise Conflict(f"This data folder is the node {known}. Set QUOTH_NODE to that.")
        return
    if earlier := Node.objects.filter(name=name, retired_at=None).first():
        if earlier.projects.exists() or up().filter(id=earlier.id).exists():
            raise Conflict(
                f"The node {name} has another data folder. Set QUOTH_DATA_DIR to it, or choose "
                "another QUOTH_NODE. If that folder is lost, run `quoth recover`."
            )
        retire(earlier)
    _require_fit()  # Or one that may not start would be listed as down.
    if (unplaced := Project.objects.filter(node=None)).exists() and not has_projects:
        raise Conflict(
            "The database has another server's projects. Start that one as a node first."
        )
    unplaced.update(
        node=Node.objects.create(id=str(settings.QUOTH_NODE_ID), name=name, **_description())
    )


def _require_fit() -> None:
    ours = _description()
    for other in up().exclude(id=settings.QUOTH_NODE_ID):
        if other.version != ours["version"]:
            raise Conflict(f"The node {other} runs Quoth {other.version}. All must run the same.")
        if other.fingerprint != ours["fingerprint"]:
            raise Conflict(
                f"The node {other} has another QUOTH_NODE_TOKEN or QUOTH_SECRET_KEY. "
                "Each must be the same on every node."
            )
        if other.url == ours["url"]:
            raise Conflict(f"The node {other} has this QUOTH_NODE_URL. Each needs its own.")


def _own() -> QuerySet[Node]:
    return Node.objects.filter(id=settings.QUOTH_NODE_ID)


def _description() -> dict[str, str]:
    secrets = salted_hmac("quoth.nodes", settings.QUOTH_NODE_TOKEN, algorithm="sha256")
    about = {"url": settings.QUOTH_NODE_URL, "version": settings.QUOTH_VERSION}
    return about | {"fingerprint": secrets.hexdigest()}
