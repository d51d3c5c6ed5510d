"""Every row that can be asked for by name."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from . import library, nodes, served
from .timing import Results


@dataclass(frozen=True, slots=True)
class Row:
    measure: Callable[..., Results]
    stores: tuple[str, ...] = ()
    """Those that must be prepared for it."""
    compares: bool = False
    """It also takes the earlier version."""


ROWS = {
    "baseline": Row(partial(library.baseline, name="small")),
    "mem0": Row(library.mem0),
    "embedding": Row(library.embedding),
    "earlier": Row(library.earlier, compares=True),
    "large": Row(partial(library.baseline, name="large"), ("large",)),
    "million": Row(library.million, ("large", "huge")),
    "crowd": Row(library.crowd, ("crowd",)),
    "after-write": Row(library.after_write, ("large",)),
    "indexing": Row(library.indexing),
    "cold": Row(library.cold, ("large",)),
    "interfaces": Row(served.interfaces),
    "medium": Row(served.medium, ("medium",)),
    "throughput": Row(served.throughput, compares=True),
    "restart": Row(served.restart, ("large",), compares=True),
    "write": Row(served.durable_write, compares=True),
}
# Only when they are named, as they need PostgreSQL, Litestream and an S3 store.
NODE_ROWS = {
    "forwarding": Row(nodes.forwarding),
    "move": Row(nodes.move, ("large",)),
    "replica": Row(nodes.replica),
    "loss": Row(nodes.loss),
    "erasures": Row(nodes.erasures, ("large",)),
}
