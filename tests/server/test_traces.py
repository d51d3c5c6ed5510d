"""OpenTelemetry, as a receiver on loopback gets it."""

import os
from itertools import pairwise

import httpx
import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from quoth.server import telemetry
from tests.support.receivers import Receiver
from tests.support.server import Server, eventually

PARENT = "00f067aa0ba902b7"
REST, MEM0, MCP, MCP_HEADER, REFUSED, UNSAMPLED = (f"{n:032x}" for n in range(1, 7))
USER, WORD = "ana-quill", "marzipan"
ENDPOINT = {"OTEL_EXPORTER_OTLP_ENDPOINT": "http://127.0.0.1:4318"}


def within(trace, flags="01"):
    return {"traceparent": f"00-{trace}-{PARENT}-{flags}"}


def use(server, key):
    """Each call has a connection of its own, so either process may take it."""

    def post(path, body, headers=None):
        headers = {"Authorization": f"Bearer {key}", "baggage": f"user={USER}"} | (headers or {})
        return httpx.post(
            server.url + path, json=body, headers=headers, timeout=60, trust_env=False
        )

    def tool(name, meta):
        params = {"name": name, "arguments": question, "_meta": meta}
        return {"jsonrpc": "2.0", "id": WORD, "method": "tools/call", "params": params}

    question = {"query": WORD, "user_id": USER}
    post("/api/v1/records", {"records": [{"text": f"I love {WORD}.", "user_id": USER}]})
    assert WORD in post("/api/v1/recall", question, within(REST)).json()["context"]
    post("/api/v1/recall", question, within(UNSAMPLED, "00"))
    search = {"query": WORD, "filters": {"user_id": USER}}
    post("/mem0/v3/memories/search/", search, within(MEM0)).raise_for_status()
    post("/mcp", tool("recall", within(MCP)))
    post("/mcp", tool("recall", {}), within(MCP_HEADER))
    post("/mcp", tool(WORD, {}), {"traceparent": WORD})
    post(f"/api/v1/records/{USER}?q={WORD}", {WORD: 1}, within(REFUSED))
    post(f"/{USER}", {})


@pytest.fixture(scope="module")
def received(tmp_path_factory):
    """All that two processes sent, the last of it as they stopped."""
    with Receiver() as receiver:
        receiver.status = 200
        to = {"OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{receiver.port}", "no_proxy": "*"}
        with Server(tmp_path_factory.mktemp("traces"), QUOTH_WORKERS="2", **to) as server:
            eventually(lambda: server.log.count("Traces are on") == 2)
            use(server, server.create_project()[1])
        return b"".join(body for body, _ in receiver.requests)


def spans_of(received, trace):
    sent = ExportTraceServiceRequest.FromString(received).resource_spans
    every = (span for one in sent for scope in one.scope_spans for span in scope.spans)
    return {span.name: span for span in every if span.trace_id.hex() == trace}


@pytest.mark.parametrize(
    ("trace", "name"),
    [
        (REST, "POST /api/v1/recall"),
        (MEM0, "POST /mem0/v3/memories/search/"),
        (MCP, "tools/call recall"),
        (MCP_HEADER, "tools/call recall"),
    ],
)
def test_a_recall_has_its_stages_under_the_callers_span(received, trace, name):
    stages = spans_of(received, trace)
    request, recall = stages.pop(name), stages.pop("recall")
    assert (request.parent_span_id.hex(), recall.parent_span_id) == (PARENT, request.span_id)
    assert {"recall.index", "recall.rank", "recall.read", "recall.pack"} <= set(stages)
    assert {stage.parent_span_id for stage in stages.values()} == {recall.span_id}
    assert request.start_time_unix_nano < recall.start_time_unix_nano
    assert recall.end_time_unix_nano < request.end_time_unix_nano
    for first, then in pairwise(stages.values()):
        assert first.end_time_unix_nano == then.start_time_unix_nano


def test_nothing_that_was_said_leaves(received):
    assert spans_of(received, REFUSED)
    assert not spans_of(received, UNSAMPLED)
    assert [word for word in (USER, WORD, "qth_", "/healthz") if word.encode() in received] == []


@pytest.mark.parametrize(
    ("variables", "said"),
    [
        ({}, ""),
        ({"OTEL_SERVICE_NAME": "memory"}, ""),
        (ENDPOINT | {"OTEL_SDK_DISABLED": "true"}, ""),
        (ENDPOINT | {"OTEL_TRACES_EXPORTER": "none"}, ""),
        (ENDPOINT | {"OTEL_EXPORTER_OTLP_PROTOCOL": "http/json"}, "is not installed"),
    ],
)
def test_traces_stay_off(monkeypatch, caplog, variables, said):
    monkeypatch.setattr(os, "environ", variables)
    assert telemetry.start() is None
    assert said in caplog.text if said else not caplog.text
