"""A conversation with an assistant is a tree: each edit and regenerated reply starts a branch."""

from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from quoth.types.imports import OWN_SESSION

from ..base import digest

_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass(slots=True)
class Node:
    id: str
    parent: str | None
    message: dict[str, Any]
    at: datetime | None
    number: int
    depth: int = 0
    abandoned: bool | None = None


def in_order(nodes: dict[str, Node], current: str, began: datetime | None) -> list[Node]:
    """By time. Those off the path to the current one, or else to the newest, are abandoned.

    None is dated before its parent. A reply is often stamped a moment before its prompt, and
    every order that Quoth shows is by time, and then by which was stored first.
    """
    began = began and min([began, *(node.at for node in nodes.values() if node.at)])
    placed: set[str] = set()
    for start in nodes.values():
        for node in reversed(_path(nodes, start.id, placed)):
            parent = nodes.get(node.parent or "")
            node.depth = parent.depth + 1 if parent else 0
            node.at = max(filter(None, (node.at, parent.at if parent else None)), default=began)
            placed.add(node.id)
    ordered = sorted(nodes.values(), key=lambda node: (node.at or _NEVER, node.depth, node.number))
    parents = {node.parent for node in ordered}
    leaves = [node.id for node in ordered if node.id not in parents]
    if len(leaves) > 1 and any(parents):
        shown = _shown(nodes, ordered, current if current in nodes else leaves[-1])
        for node in ordered:
            node.abandoned = node.id not in shown
    return ordered


def _shown(nodes: dict[str, Node], ordered: list[Node], current: str) -> set[str]:
    """The path to the current node. Where a parent is missing, the thread goes on from before."""
    shown: set[str] = set()
    places = {node.id: place for place, node in enumerate(ordered)}
    while path := _path(nodes, current, shown):
        shown.update(node.id for node in path)
        top = path[-1]
        is_root = not top.parent or top.parent.startswith("00000000-") or top.parent in nodes
        if is_root or not places[top.id] or top.parent == ordered[0].parent:
            break
        current = ordered[places[top.id] - 1].id
    return shown


def _path(nodes: dict[str, Node], start: str | None, known: set[str]) -> list[Node]:
    """Upwards, as far as one that is known. A cycle ends it too."""
    path: dict[str, Node] = {}
    while start is not None and start in nodes and start not in known and start not in path:
        path[start] = nodes[start]
        start = nodes[start].parent
    return list(path.values())


def own_id(turns: list[Node], began: datetime | None) -> str:
    first = turns and (turns[0].id, turns[0].message.get("content"))
    return OWN_SESSION + digest(began and began.timestamp(), first)
