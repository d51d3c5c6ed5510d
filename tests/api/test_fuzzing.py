"""Schemathesis over every operation in the OpenAPI schema, on a project with one of everything.

The permission table gives each operation a call that succeeds, and with it real ids and a key.
"""

import json
import os
import re
from dataclasses import replace
from ipaddress import ip_address
from urllib.parse import urlencode

import httpx
import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.core.failures import FailureGroup

from benchmarks.stress.fuzzing import CHECKS
from memory.services.webhooks import destinations
from tests.support.permission_table import ROWS
from tests.test_permissions import stage  # noqa: F401

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", "2"))  # Of valid input, and as many of invalid.


@pytest.fixture
def sealed(stage, monkeypatch):  # noqa: F811
    """A generated webhook address is never looked up, and nothing is sent to it."""
    monkeypatch.setattr(destinations, "resolve", lambda host: [ip_address("127.0.0.1")])
    nowhere = httpx.MockTransport(lambda request: httpx.Response(204))
    monkeypatch.setattr(destinations, "transport", lambda: nowhere)
    return stage


@pytest.fixture
def schema(client):
    return schemathesis.openapi.from_dict(client.get("/api/v1/schema").json())


def row_for(operation):
    """Its last row: where one route serves a project and the organization, the project's."""
    pattern = re.sub(r"\{\w+\}", "[^/]+", operation.path) + r"(\?.*)?"
    method = operation.method.upper()
    rows = [row for row in ROWS if row.method == method and re.fullmatch(pattern, row.path)]
    return next((row for row in rows if row.path == operation.path), rows[-1])


def generated(row, case):
    """Random bytes would tell little about a route that takes a file, so it gets no body."""
    query = urlencode(case.query or {}, doseq=True, errors="surrogatepass")
    is_json = case.media_type == "application/json"
    body = json.dumps(case.body, default=repr) if is_json else ""
    path = f"{row.path.partition('?')[0]}?{query}"
    return replace(row, path=path, body=body.replace("$", "$$"))


def faults(stage, row, case):  # noqa: F811
    reply = stage.call(row, "org" if row.allows("org") else "admin-key")
    request = httpx.Request(row.method, "http://127.0.0.1")
    seen = schemathesis.Response(
        reply.status_code,
        {name.lower(): [value] for name, value in reply.items()},
        reply.body.encode(),
        request,
        elapsed=0,
        verify=False,
    )
    checks = schemathesis.checks.CHECKS.get_by_names(CHECKS)
    try:
        case.validate_response(seen, checks=checks)
    except FailureGroup as group:
        return [f"{row} {row.body[:300]}: {each}"[:900] for each in group.exceptions]
    return []


def cases(operation, mode):
    found = []

    @given(operation.as_strategy(mode))
    @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=HealthCheck)
    def collect(case):
        found.append(case)

    collect()
    return found


def test_no_input_gives_a_500_or_a_reply_that_the_schema_does_not_describe(schema, sealed):
    found = []
    for operation in (each.ok() for each in schema.get_all_operations()):
        row = row_for(operation)
        plain = operation.Case(path_parameters={p.name: "x" for p in operation.path_parameters})
        found += faults(sealed, row, plain)
        for mode in GenerationMode if operation.query or operation.body else ():
            for case in cases(operation, mode):
                found += faults(sealed, generated(row, case), plain)
    assert not found, "\n".join(found)


def test_a_reply_that_strays_from_the_schema_is_noticed(client, sealed):
    described = client.get("/api/v1/schema").json()
    described["components"]["schemas"]["Recall"]["properties"]["context"] = {"type": "integer"}
    recall = schemathesis.openapi.from_dict(described)["/api/v1/recall"]["POST"]
    (fault,) = faults(sealed, row_for(recall), recall.Case())
    assert "integer" in fault
