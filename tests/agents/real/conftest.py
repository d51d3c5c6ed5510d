import json
import os
import socket

import pytest

from tests.support import outside

from .model import Model
from .programs import PROGRAMS, ClaudeCode, Codex


def pytest_runtest_setup():
    if not os.environ.get("REAL_AGENTS"):
        pytest.skip("the real agents run only with no network but loopback, as .ci/agents has it")


@pytest.fixture(scope="session", autouse=True)
def _confined():
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    if not PROGRAMS.exists():
        outside.missing("Claude Code and Codex are not installed: tests/agents/real/install")


@pytest.fixture
def machine(machine, server, rest):
    """Its key is bound to its user, as Codex does not pass QUOTH_USER_ID to MCP servers."""
    user = machine.environment["QUOTH_USER_ID"]
    key = rest.post("/keys", json={"name": user, "user_id": user}).json()["key"]
    machine.write(machine.credentials, json.dumps({"url": server.url, "key": key}))
    return machine


@pytest.fixture
def model():
    with Model() as scripted:
        yield scripted


@pytest.fixture
def claude(machine, model):
    return ClaudeCode(machine, model)


@pytest.fixture
def codex(machine, model):
    return Codex(machine, model)


@pytest.fixture(params=["claude", "codex"])
def agent(request):
    return request.getfixturevalue(request.param)
