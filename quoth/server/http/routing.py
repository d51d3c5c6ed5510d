"""Which node a request is for. This grants nothing: that node authenticates it."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from uuid import UUID

from cachetools import TTLCache
from django.db import Error, connection

from memory.services.jobs.protocol import PROJECT_HEADER
from memory.services.nodes import placement
from memory.services.nodes.placement import Owner

from .asgi_messages import Scope
from .parties import ORGANIZATION, PROJECT_PAGE, STRANGERS, WORKERS, Parties, Party

FRESH_SECONDS = 0.25  # An answer that is out of date costs a 503, and never a write.
MOST_KNOWN = 10_000

_MANAGING = re.compile(r"/api/v1/projects/([\w-]+)")

Which = tuple[str, str | UUID]
"""A field of a project, and its value."""


class Routing:
    def __init__(self, parties: Parties) -> None:
        self._parties = parties
        self._known: TTLCache[Which, asyncio.Future[Owner | None]]
        self._known = TTLCache(MOST_KNOWN, FRESH_SECONDS)
        self._thread = ThreadPoolExecutor(1, "quoth-routing")

    async def project_of(self, scope: Scope, party: Party) -> Which | None:
        if scope["path"] == "/readyz":
            party = await self._parties.of({**scope, "path": "/api/"})
        if party.tenant == STRANGERS:
            return None
        if party.tenant == WORKERS:
            named = dict(scope["headers"]).get(PROJECT_HEADER.lower().encode(), b"")
            with suppress(ValueError):
                return "id", UUID(named.decode())
            return None
        pattern = _MANAGING if party.tenant.startswith(ORGANIZATION) else PROJECT_PAGE
        if in_path := pattern.match(scope["path"]):
            return "slug", in_path[1]
        return None if " " in party.tenant else ("slug", party.tenant)

    async def owner_of(self, project: Which) -> Owner | None:
        """None for this node."""
        if (answer := self._known.get(project)) is None:
            asked = self._thread.submit(partial(_look_up, *project))
            answer = self._known[project] = asyncio.wrap_future(asked)
        return answer.result() if answer.done() else await asyncio.shield(answer)

    def forget(self, project: Which) -> None:
        self._known.pop(project, None)


def _look_up(field: str, value: str | UUID) -> Owner | None:
    for _ in range(2):  # The database may have restarted.
        try:
            return placement.elsewhere(**{field: value})
        except Error:
            connection.close()
    return None  # The request itself meets the outage, and reports it.
