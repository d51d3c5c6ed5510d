"""What a server does about its replica and its fellow nodes, as it starts."""

from contextlib import suppress

from django.conf import settings

from accounts import nodes
from memory.services.nodes import lending
from memory.services.replica import litestream, replicator, status


def take_up() -> None:
    if settings.QUOTH_REPLICA_URL:
        litestream.program()
        with suppress(OSError):  # A server on a full disk can still recall.
            replicator.mark_folder()
            status.share(status.ReplicaStatus())
    if settings.QUOTH_NODE:
        lending.clear_left_over()
        nodes.announce()
