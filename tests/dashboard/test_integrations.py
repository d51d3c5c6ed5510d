"""The page's states, and every snippet on it, run against a real server."""

import html
import json
import os
import re
import subprocess
import sys
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import httpx
import pytest
from django.utils import timezone

from memory.models import Sighting
from quoth.server import telemetry
from tests.frameworks import examples, hermes
from tests.mem0 import clients as mem0
from tests.support import outside
from tests.support.receivers import Receiver
from tests.support.server import Server, eventually, free_port

CONFIGS = {
    "claude-code": ".claude.json",
    "codex": ".codex/config.toml",
    "cursor": ".cursor/mcp.json",
    "vscode": ".config/Code/User/mcp.json",
}
RECALLING = ("rest", "python", "python-async", "cli", "langgraph", "mem0-python", "mem0-npm")
NODE = {"typescript": "TypeScript", "vercel-ai": "Vercel AI SDK"}
FRAMEWORKS = {
    "openai-agents": "OpenAI Agents SDK",
    "pydantic-ai": "Pydantic AI",
    "langchain": "LangChain",
}
HOOKED = ("claude-code", "codex")


def states(page):
    heads = re.findall(r"<h3>([^<]+)</h3>(.*?)</header>", page, re.DOTALL)
    return {name: re.findall(r'class="truncate">([^<]+)', head) for name, head in heads}


def test_each_state_comes_from_its_own_traffic(visit, viewer, admin, project, other_project):
    ago = timezone.now() - timedelta(minutes=2, seconds=1)
    Sighting.objects.create(project=project, interface="rest", client="quoth-hook/codex", at=ago)
    Sighting.objects.create(project=other_project, interface="mcp", client="", at=ago)
    shown = states(visit(viewer).get("integrations").content.decode())
    assert shown["Coding-agent hooks"] == ["Codex seen 2\xa0minutes ago"]
    assert shown["REST"] == shown["MCP"] == ["Not seen yet"]
    assert shown["Webhooks"] == []
    assert states(visit(admin).get("integrations").content.decode())["Webhooks"] == ["None added"]


@pytest.mark.parametrize("page", ["integrations", "start", "sources", "lab"])
def test_snippets_name_the_public_address(visit, viewer, settings, page):
    """A proxy may pass a request on under a host name that only the proxy can reach."""
    settings.QUOTH_PUBLIC_URL = "https://quoth.example.com"
    shown = visit(viewer).get(page, query="cat").text
    assert ("https://quoth.example.com" in shown, "testserver" in shown) == (True, False)


class Reader:
    """An owner who pastes snippets, in a home folder that is the test's own."""

    def __init__(self, server, browser):
        self.server, self.browser = server, browser
        slug, self.key = server.create_project("Snippets")
        self.address = f"/p/{slug}/integrations/"
        found = re.findall(r'id="snippet-([\w-]+)">(.*?)</code>', self.page(), re.DOTALL)
        self.snippets = {id: html.unescape(code) for id, code in found}

    def start_afresh(self):
        with self.server.client(self.key) as api:
            api.post("erasures", json={"user_id": "ana", "reason": "Afresh"}).raise_for_status()

    def page(self):
        return self.browser.get(self.address).raise_for_status().text

    def paste(self, id, home, **environment):
        code, folder = self.snippets[id], home
        assert self.server.url in code
        if id == "mem0-npm":
            program, folder = [mem0.interpreter("npm"), "--input-type=module", "-e"], mem0.HERE
        elif id == "mem0-python":
            program = [mem0.interpreter("python"), "-c"]
        elif code.startswith(("from ", "import ")):
            program = [sys.executable, "-c"]
        else:
            program = [outside.program("sh"), "-ec"]
        programs = hermes.programs() if id == "hermes" else Path(sys.executable).parent
        environment |= {
            "HOME": str(home),
            "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}",
            "QUOTH_API_KEY": self.key,
            "MEM0_TELEMETRY": "false",
            "LANGSMITH_TRACING": "false",
        }
        done = subprocess.run(
            [*program, code], env=environment, cwd=folder, input="", capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout


@pytest.fixture(scope="module")
def reader(tmp_path_factory):
    """Its server is its own, as the shared one sends no webhook to loopback."""
    with (
        Server(tmp_path_factory.mktemp("snippets"), QUOTH_WEBHOOK_NETWORKS="127.0.0.1") as server,
        closing(server.sign_up(project="B")) as browser,
    ):
        yield Reader(server, browser)


def test_no_snippet_is_left_untried(reader):
    tried = {*RECALLING, "mcp-http", "webhooks", *(f"mcp-{agent}" for agent in CONFIGS)}
    tried |= {"connector", "traces", "hermes", *NODE, *FRAMEWORKS}
    tried |= {f"plugin-{agent}" for agent in HOOKED}  # In tests/agents/real.
    assert set(reader.snippets) == tried | {f"hooks-{agent}" for agent in HOOKED}


@pytest.mark.parametrize("id", RECALLING)
def test_a_snippet_recalls_what_it_stored(reader, id, tmp_path):
    if id == "langgraph":
        outside.package("langgraph")
    reader.start_afresh()
    assert "I moved to Porto last week." in reader.paste(id, tmp_path)
    cards = {"rest": "REST", "cli": "Command line", "langgraph": "LangGraph"}
    card = cards.get(id, "Mem0 clients" if id.startswith("mem0") else "Python")
    assert states(reader.page())[card][0].startswith("Last seen")


@pytest.mark.parametrize("id", NODE)
def test_a_typescript_snippet_recalls_what_it_stored(reader, node_project, id):
    reader.start_afresh()
    printed = node_project.evaluate(reader.snippets[id], QUOTH_API_KEY=reader.key)
    assert "I moved to Porto last week." in printed
    assert states(reader.page())[NODE[id]][0].startswith("Last seen")


@pytest.mark.parametrize("id", FRAMEWORKS)
def test_a_frameworks_snippet_recalls_what_it_stored(reader, id, monkeypatch):
    monkeypatch.setenv("QUOTH_API_KEY", reader.key)
    assert "I moved to Porto last week." in examples.printed_by(reader.snippets[id], user=id)
    assert states(reader.page())[FRAMEWORKS[id]][0].startswith("Last seen")


def test_hermes_is_set_up(reader, tmp_path):
    nowhere = f"http://127.0.0.1:{free_port()}"  # In case Hermes looks for an update.
    reader.paste("hermes", tmp_path, HTTPS_PROXY=nowhere, HTTP_PROXY=nowhere)
    assert "provider: quoth" in (tmp_path / ".hermes/config.yaml").read_text()


@pytest.mark.parametrize("agent", CONFIGS)
def test_an_agent_is_set_up(reader, agent, tmp_path):
    reader.paste(f"mcp-{agent}", tmp_path)
    written = (tmp_path / CONFIGS[agent]).read_text()
    assert "quoth" in written
    assert reader.key not in written


@pytest.mark.parametrize("agent", HOOKED)
def test_a_hook_answers_a_prompt(reader, agent, tmp_path):
    with reader.server.client(reader.key) as api:
        api.post("records", json={"records": [{"text": "We chose SQLite for its one file."}]})
    assert "its one file" in reader.paste(f"hooks-{agent}", tmp_path)
    shown = " ".join(states(reader.page())["Coding-agent hooks"])
    assert f"{agent.replace('-', ' ').title()} seen" in shown


def test_the_mcp_configuration_reaches_the_tools(reader):
    config = json.loads(reader.snippets["mcp-http"].replace("YOUR_KEY", reader.key))
    entry = config["mcpServers"]["quoth"]
    call = {"name": "remember", "arguments": {"text": "Deploys are on Tuesdays."}}
    reply = httpx.post(
        entry["url"],
        json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": call},
        headers=entry["headers"] | {"Accept": "application/json, text/event-stream"},
        timeout=60,
        trust_env=False,
    )
    assert not reply.json()["result"]["isError"]
    assert states(reader.page())["MCP"][0].startswith("Last seen")


def test_the_webhook_is_added_and_delivers(reader, tmp_path):
    with Receiver() as receiver, reader.server.client(reader.key) as api:
        added = json.loads(reader.paste("webhooks", tmp_path, RECEIVER_URL=receiver.url))
        api.post("records", json={"records": [{"text": "Hello"}]})
        eventually(lambda: states(reader.page())["Webhooks"][0].startswith("Last delivered"))
        api.delete(f"webhooks/{added['id']}").raise_for_status()
    assert receiver.events[0]["type"] == "record.added"


def test_each_way_that_needs_a_package_says_how_to_install_it(visit, viewer):
    cards = dict(
        re.findall(
            r'<div id="([\w-]+)">(.*?)</section>', visit(viewer).get("integrations").text, re.S
        )
    )
    needing = {name for name, card in cards.items() if "pip install" in card}
    assert needing == {"python", "cli", "mcp", "hooks", "mem0", "langgraph", "hermes", *FRAMEWORKS}
    assert {name for name, card in cards.items() if "npm pack" in card} == set(NODE)


def test_the_connectors_address_leads_to_oauth(reader):
    address = reader.snippets["connector"]
    pointer = reader.browser.post(address).headers["WWW-Authenticate"].split('"')[1]
    assert reader.browser.get(pointer).json()["resource"] == address


def test_the_variable_turns_traces_on(reader, monkeypatch):
    """No request is traced, so nothing is sent to its address."""
    monkeypatch.setenv(*reader.snippets["traces"].removesuffix(" quoth serve").split("="))
    spans = telemetry.start()
    assert spans
    spans.close()
