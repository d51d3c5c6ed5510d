"""Which nodes this one cannot reach, although PostgreSQL hears from them."""

import logging

from django.conf import settings

from accounts import nodes

from . import peers
from .placement import Owner

logger = logging.getLogger("quoth")

PROBE_SECONDS = 3
MISSES = 2  # A node that is starting is up a moment before it answers.

_misses: dict[str, int] = {}


def probe() -> None:
    others = list(nodes.up().exclude(id=settings.QUOTH_NODE_ID))
    for url in _misses.keys() - {node.url for node in others}:
        del _misses[url]
    for node in others:
        is_there = peers.is_at_its_address(Owner(node.id, node.name, node.url, is_up=True))
        _misses[node.url] = 0 if is_there else _misses.get(node.url, 0) + 1
        if _misses[node.url] == MISSES:
            logger.error("The node %s does not answer at its QUOTH_NODE_URL, %s.", node, node.url)


def silent_addresses() -> list[str]:
    return [url for url, misses in _misses.copy().items() if misses >= MISSES]
