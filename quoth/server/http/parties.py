"""Whose share of the server a request draws on, known before it has a thread.

This grants nothing. Every request is still authenticated afresh, so a revoked key stops at once.
"""

import asyncio
import re
import time
from collections import OrderedDict
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal, NamedTuple

from django.conf import settings
from django.db import Error, close_old_connections
from django.http import parse_cookie
from django.utils import timezone

from accounts import tokens

from .asgi_messages import Scope

# No slug has a space.
STRANGERS, PEOPLE, WORKERS = "all strangers", "all people", "all workers"
ORGANIZATION = "organization "  # And its id.
MOST_KNOWN = 50_000
FRESH_SECONDS = 10
LOOKUP_SECONDS = 2
PER_LOOKUP = 500

PROJECT_PAGE = re.compile(r"/p/([\w-]+)/")
_PROGRAMS = ("/api/", "/mem0/", "/mcp")
_SESSION_KEY = re.compile("[a-z0-9]{32}")


class Party(NamedTuple):
    """The server is shared between tenants, and a tenant's share between its members."""

    tenant: str
    """Mostly a project's slug."""
    member: str
    """A key, a person, or a stranger's address."""


class _Credential(NamedTuple):
    kind: Literal["key", "session"]
    value: str


@dataclass(frozen=True, slots=True)
class _Holder:
    party: Party
    projects: Collection[str] = ()
    """A person's. On the pages of one, they draw on its share."""


class Parties:
    """Credentials are looked up in batches, so invented ones delay a real one by one batch."""

    def __init__(self) -> None:
        self._known: OrderedDict[_Credential, tuple[_Holder, float]] = OrderedDict()
        self._asked: dict[_Credential, asyncio.Future[None]] = {}
        self._looking: asyncio.Task[None] | None = None
        self._thread = ThreadPoolExecutor(1, "quoth-parties")

    async def of(self, scope: Scope) -> Party:
        path, headers = scope["path"], dict(scope["headers"])
        header = headers.get(b"authorization", b"").decode("latin-1")
        token = tokens.from_header(header, schemes=("bearer", "token"))
        if path.startswith("/internal/") and _is_worker(token):
            return Party(WORKERS, "")
        credential = _credential(path, token, headers.get(b"cookie", b""))
        if credential and (holder := await self._holder(credential)):
            page = PROJECT_PAGE.match(path)
            is_member = page and page[1] in holder.projects
            return Party(page[1], holder.party.member) if page and is_member else holder.party
        # Apart, so that bad keys keep out neither monitors nor people who come to sign in.
        errand = "monitor" if path == "/readyz" else "program" if token else "visitor"
        return Party(STRANGERS, f"{errand} {(scope.get('client') or [''])[0]}")

    async def _holder(self, credential: _Credential) -> _Holder | None:
        if known := self._known.get(credential):
            if known[1] < time.monotonic():
                self._ask(credential)  # For later requests.
            return known[0]
        await asyncio.wait([self._ask(credential)], timeout=LOOKUP_SECONDS)
        return known[0] if (known := self._known.get(credential)) else None

    def _ask(self, credential: _Credential) -> asyncio.Future[None]:
        if credential not in self._asked:
            self._asked[credential] = asyncio.get_running_loop().create_future()
        if self._looking is None or self._looking.done():
            self._looking = asyncio.create_task(self._look_up())
        return self._asked[credential]

    async def _look_up(self) -> None:
        while batch := list(self._asked)[:PER_LOOKUP]:
            try:
                with suppress(Error):  # The request itself meets the outage, and reports it.
                    found = await asyncio.wrap_future(self._thread.submit(_holders, batch))
                    self._note(batch, found)
            finally:
                for credential in batch:
                    self._asked.pop(credential).set_result(None)

    def _note(self, batch: list[_Credential], found: dict[_Credential, _Holder]) -> None:
        for credential in batch:
            self._known.pop(credential, None)
            if holder := found.get(credential):
                self._known[credential] = holder, time.monotonic() + FRESH_SECONDS
        while len(self._known) > MOST_KNOWN:
            self._known.popitem(last=False)


def _is_worker(token: str) -> bool:
    """Or another node."""
    from accounts import nodes
    from memory.services.jobs import claims

    return bool(token) and (claims.is_worker_token(token) or nodes.is_token(token))


def _credential(path: str, token: str, cookies: bytes) -> _Credential | None:
    """The one that the route goes by."""
    if path.startswith(_PROGRAMS):
        return _Credential("key", tokens.digest(token)) if token else None
    session = parse_cookie(cookies.decode("latin-1")).get(settings.SESSION_COOKIE_NAME, "")
    return _Credential("session", session) if _SESSION_KEY.fullmatch(session) else None


def _holders(batch: list[_Credential]) -> dict[_Credential, _Holder]:
    close_old_connections()
    digests = [one.value for one in batch if one.kind == "key"]
    sessions = [one.value for one in batch if one.kind == "session"]
    return (_of_keys(digests) if digests else {}) | (_of_sessions(sessions) if sessions else {})


def _of_keys(digests: list[str]) -> dict[_Credential, _Holder]:
    from accounts.models import ApiKey, ConnectionToken, OrganizationKey

    of_projects = ApiKey.objects.filter(digest__in=digests).select_related("project")
    of_organizations = OrganizationKey.objects.filter(digest__in=digests)
    of_apps = ConnectionToken.objects.filter(
        digest__in=digests, kind=ConnectionToken.Kind.ACCESS, expires_at__gt=timezone.now()
    ).select_related("connection__key__project")
    tenants = [
        *((key.digest, key, key.project.slug) for key in of_projects),
        *((key.digest, key, f"{ORGANIZATION}{key.organization_id}") for key in of_organizations),
        *((one.digest, one.connection.key, one.connection.key.project.slug) for one in of_apps),
    ]
    return {
        _Credential("key", digest): _Holder(Party(tenant, str(key.id)))
        for digest, key, tenant in tenants
        if key.works
    }


def _of_sessions(keys: list[str]) -> dict[_Credential, _Holder]:
    from django.contrib.auth import SESSION_KEY
    from django.contrib.sessions.models import Session

    from accounts.access import projects_of
    from accounts.models import User

    found = {}
    for session in Session.objects.filter(session_key__in=keys, expire_date__gt=timezone.now()):
        if user := User.objects.filter(pk=session.get_decoded().get(SESSION_KEY, 0)).first():
            slugs = set(projects_of(user).values_list("slug", flat=True))
            holder = _Holder(Party(PEOPLE, str(user.pk)), slugs)
            found[_Credential("session", session.session_key)] = holder
    return found
