"""The docs' Python and shell examples, run in order against a real server.

A `text` block straight after an example is what it must print. An example that cannot run here has
`<!-- not run: the reason -->` on the line above it, unless its whole page is in `NOT_RUN`.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import outside
from tests.support.server import Server

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(
    r"(?P<skipped><!-- not run: [^\n]+ -->\n)?^ *```(?P<language>python|sh)\n(?P<code>.*?)^ *```\n"
    r"(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)
GUIDES = (
    *("automation", "brief", "tuning"),
    *("accounts", "api", "backups", "chats", "context", "facts", "governance", "imports"),
    *("languages", "recall", "redaction", "runs", "sources", "teamwork", "usage"),
)
RUN_ELSEWHERE = {
    "frameworks": "tests/frameworks/test_adapters.py, but for its install commands",
    "python": "tests/client/test_example.py, but for its shell commands",
    "typescript": "tests/typescript/test_package.py, but for its install commands",
}
NOT_RUN = {
    "agents": "They change the reader's agents and services.",
    "architecture": "They are parts of Quoth's source.",
    "ask": "It needs a language model.",
    "benchmarks": "They need the data sets.",
    "connectors": "It needs a public address.",
    "dashboard-development": "They are parts of Quoth's source.",
    "decisions": "It needs the reader's repository.",
    "extending": "It is a part of Quoth's source.",
    "intelligence": "It needs a language model.",
    "jobs": "They start servers and workers.",
    "mem0": "They need Mem0's client and an export of its memories.",
    "models": "They download other models.",
    "operations": "They start servers and containers.",
    "replica": "They need a bucket, and start servers. tests/nodes runs the same commands.",
    "webhooks": "They need a public receiver.",
}


class Reader:
    """Pastes each example into one terminal or one Python, which keep their variables."""

    def __init__(self, server, monkeypatch, capsys):
        self.server, self.monkeypatch, self.capsys = server, monkeypatch, capsys
        self.names = {}

    def follow(self, page):
        examples = [one for one in EXAMPLE.finditer(page.read_text()) if not one["skipped"]]
        assert examples
        for example in examples:
            code = example["code"].replace("http://127.0.0.1:8787", self.server.url)
            printed = self.python(code) if example["language"] == "python" else self.shell(code)
            if example["shown"]:
                assert printed.strip() == example["shown"].strip()

    def python(self, code):
        exec(code, self.names)
        return self.capsys.readouterr().out

    def shell(self, code):
        """An error reply fails curl, as it would not by itself."""
        script = f'curl() {{ command curl -sS --fail-with-body "$@"; }}\n{code}env -0 > .exported'
        done = subprocess.run(["sh", "-ec", script], input="", capture_output=True, text=True)
        assert done.returncode == 0, code + done.stdout + done.stderr
        for name, value in re.findall(r"(\w+)=([^\0]*)\0", Path(".exported").read_text()):
            self.monkeypatch.setenv(name, value)
        return done.stdout


@pytest.fixture(scope="module")
def server(tmp_path_factory, default_model):
    """With the default model, as a reader's has."""
    with Server(tmp_path_factory.mktemp("examples"), QUOTH_EMBEDDING_MODEL="") as running:
        yield running


@pytest.fixture(scope="module")
def organization_key(server):
    server.sign_up(project="Support").close()
    return server.run("key", "create-for-organization", "--project", "support").stdout.split()[-1]


@pytest.fixture
def reader(server, tmp_path, monkeypatch, capsys):
    outside.program("curl")
    monkeypatch.chdir(tmp_path)
    for name, value in (server.environment | {"QUOTH_URL": server.url, "no_proxy": "*"}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return Reader(server, monkeypatch, capsys)


def test_the_tutorial_prints_what_it_shows(reader):
    outside.package("pydantic_ai")
    reader.follow(ROOT / "docs/tutorial.md")


@pytest.mark.parametrize("name", GUIDES)
def test_a_guides_examples_run(name, reader, server, organization_key, monkeypatch):
    with server.client(organization_key) as api:
        slug = api.post("projects", json={"name": name}).json()["slug"]
        made = api.post(f"projects/{slug}/keys", json={"name": "Reader", "permissions": ["admin"]})
    monkeypatch.setenv("QUOTH_API_KEY", made.json()["key"])
    monkeypatch.setenv("ORGANIZATION_KEY", organization_key)
    reader.follow(ROOT / f"docs/{name}.md")


def test_every_page_with_examples_is_run_or_has_a_reason():
    pages = {page.stem for page in ROOT.glob("docs/*.md") if EXAMPLE.search(page.read_text())}
    assert pages <= {"tutorial", *GUIDES, *RUN_ELSEWHERE, *NOT_RUN}
