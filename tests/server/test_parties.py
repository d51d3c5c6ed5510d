"""Whose share a request draws on."""

import asyncio

import pytest
from django.test import Client

from accounts import keys
from quoth.server.http import parties
from quoth.server.http.parties import PEOPLE, STRANGERS, WORKERS, Parties

pytestmark = pytest.mark.django_db(transaction=True)  # Credentials are read on another thread.


def scope(path, **headers):
    sent = [(name.encode(), value.encode()) for name, value in headers.items()]
    return {"path": path, "headers": sent, "client": ("127.0.0.1", 1)}


def of(*scopes):
    async def all_at_once():
        return await asyncio.gather(*map(Parties().of, scopes))

    return asyncio.run(all_at_once())


def test_a_projects_keys_and_people_are_one_tenant(operator, editor, other_project):
    tokens = [keys.create(operator, name=name)[1] for name in "ab"]
    (browser := Client()).force_login(editor)
    cookie = f"quoth_session={browser.session.session_key}"
    rest, mem0, mcp, page, home, foreign = of(
        scope("/api/v1/recall", authorization=f"Bearer {tokens[0]}"),
        scope("/mem0/v1/ping/", authorization=f"Token {tokens[0]}"),
        scope("/mcp", authorization=f"Bearer {tokens[1]}"),
        scope("/p/support/records/", cookie=cookie),
        scope("/", cookie=cookie),
        scope(f"/p/{other_project.slug}/records/", cookie=cookie),
    )
    assert rest == mem0
    assert len({rest, mcp, page}) == 3
    assert {rest.tenant, mcp.tenant, page.tenant} == {"support"}
    assert home == foreign == (PEOPLE, page.member)


def test_credentials_that_do_not_work_share_one_place(operator, settings):
    settings.QUOTH_WORKER_TOKENS = ["w" * 32]
    revoked, token = keys.create(operator, name="Old")
    keys.revoke(operator, revoked.id)
    worker, visitor, *others = of(
        scope("/internal/jobs/claim", authorization=f"Bearer {'w' * 32}"),
        scope("/p/support/", cookie=f"quoth_session={'a' * 32}"),
        scope("/internal/jobs/claim", authorization="Bearer guess"),
        scope("/api/v1/recall", authorization=f"Bearer {token}"),
        *(scope("/api/v1/recall", authorization=f"Bearer qth_{n}") for n in range(5)),
    )
    assert (worker.tenant, visitor.tenant) == (WORKERS, STRANGERS)
    (invented,) = set(others)
    assert invented.tenant == STRANGERS
    assert invented != visitor


def test_a_key_is_looked_up_once_and_invented_ones_together(operator, monkeypatch):
    batches, look_up = [], parties._holders
    monkeypatch.setattr(parties, "_holders", lambda batch: batches.append(batch) or look_up(batch))
    real = scope("/mcp", authorization=f"Bearer {keys.create(operator, name='a')[1]}")
    invented = [scope("/mcp", authorization=f"Bearer qth_{n}") for n in range(300)]

    async def twice():
        known = Parties()
        return (await asyncio.gather(*map(known.of, [*invented, real])))[-1], await known.of(real)

    assert [party.tenant for party in asyncio.run(twice())] == ["support"] * 2
    assert [len(batch) for batch in batches] == [301]
