"""Every route and method, called by every kind of person and key, against permissions/."""

import logging
import re
from collections import defaultdict
from dataclasses import replace

import pytest
from django.urls import URLResolver, get_resolver, resolve

from memory.services import runs
from memory.services.projects import doctor
from quoth.types.jobs import Finding
from tests.support.permission_table import METHODS, ROWS
from tests.support.providers import Provider
from tests.support.receivers import Receiver
from tests.support.scene import SECRET
from tests.support.stage import Stage

# The scene's text must never reach these, and nothing that they do may change its memory.
STRANGERS = {"neighbour", "outsider", "anonymous", "revoked", "foreign", "foreign-org"}
POSTED_READS = "/p/$slug/lab/"  # A chat may be too long for an address.
BLIND = STRANGERS | {"bram", "elsewhere", "org"}


@pytest.fixture
def stage(operator, other_project, settings, monkeypatch):
    settings.QUOTH_WEBHOOK_NETWORKS = ["127.0.0.1"]
    settings.QUOTH_WORKER_TOKENS, settings.QUOTH_REDIS_URL = ["worker-token"], "set, and unused"
    settings.QUOTH_NODE_TOKEN = "node-token"
    monkeypatch.setattr(runs, "WAIT_SECONDS", 0)  # For a run that another process may still hold.
    monkeypatch.setattr(doctor, "worker", lambda status: Finding("worker"))  # None runs here.
    monkeypatch.setattr("django.test.client.store_rendered_templates", lambda *_, **__: None)
    logging.disable(logging.WARNING)  # Thousands of refusals, each with a traceback.
    with Receiver() as receiver, Provider() as provider:
        for name, value in provider.environment.items():
            monkeypatch.setenv(name, value)
        yield Stage(operator, other_project, receiver.url)
    logging.disable(logging.NOTSET)


def callers(row):
    """A session means nothing to REST, nor a key to a page, so the strongest stand for the rest."""
    return [*row.cells, "anonymous", *(("revoked", "owner") if row.is_json else ("admin-key",))]


def outcome(reply):
    asked_to_sign_in = reply.get("Location", "").startswith("/accounts/login/")
    return "in" if asked_to_sign_in else str(reply.status_code)


def faults(row, name, reply):
    if outcome(reply) != row.expected(name):
        yield f"got {outcome(reply)}, not {row.expected(name)}"
    if name in BLIND and SECRET in reply.body:
        yield "saw the project's text"
    if (reply.changed and not row.allows(name)) or (reply.changed_memory and name in STRANGERS):
        yield "changed something"
    if row.section.startswith("/p/") and row.allows(name):
        # A form with errors is a 200 too. An export is a GET, but is audited.
        if row.verb == "POST" and not reply.changed and not row.path.startswith(POSTED_READS):
            yield "changed nothing"
        if row.verb == "GET" and reply.changed and "attachment" not in str(reply.headers):
            yield "changed something by following a link"


def routes(patterns, prefix=""):
    for each in patterns:
        route = URLResolver._join_route(prefix, str(each.pattern))
        yield from routes(each.url_patterns, route) if isinstance(each, URLResolver) else [route]


def rows_by_route(ids):
    found = defaultdict(list)
    for row in ROWS:
        found[resolve(row.address(ids).partition("?")[0]).route].append(row)
    return found


@pytest.mark.parametrize("section", dict.fromkeys(row.section for row in ROWS))
def test_everyone_gets_what_the_table_says(section, stage):
    found = [
        f"{row} as {name}: {fault}"
        for row in ROWS
        if row.section == section
        for name in callers(row)
        for fault in faults(row, name, stage.call(row, name))
    ]
    assert not found, "\n".join(found)


def test_an_id_opens_nothing_under_another_projects_address(stage):
    found = []
    for row in ROWS:
        ours = set(re.findall(r"\$(\w+)", row.path + row.body)) - {"slug", "url"}
        names = ["foreign-org"] if row.is_json else ["neighbour", "outsider"]
        # The drawer says in words that there is no such record.
        by_path = re.search(r"\$slug/.*/\$(?!(record|fact)/$)", row.path)
        for name in names if ours and "$slug" in row.path else []:
            reply = stage.call(row, name, slug=stage.own_slugs[name])
            if reply.changed or SECRET in reply.body or (by_path and reply.status_code != 404):
                found.append(f"{row} as {name}: {reply.status_code}")
    assert not found, "\n".join(found)


def test_the_table_has_every_route_and_method(stage):
    listed = rows_by_route(stage.ids)
    found = [f"{r} has no row" for r in routes(get_resolver().url_patterns) if r not in listed]
    for rows in listed.values():
        name = next(name for name in callers(rows[0]) if rows[0].allows(name))
        for method in set(METHODS) - {row.verb for row in rows}:
            unlisted = replace(rows[0], method=method, body="")
            if stage.call(unlisted, name).status_code != 405:
                found.append(f"{unlisted} has no row")
    assert not found, "\n".join(found)
