"""The docs' Python and shell examples, run in order against a real server.

A `text` block straight after an example is what it must print. An example that cannot run here has
`<!-- not run: the reason -->` on the line above it.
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
    r"(?P<skipped><!-- not run: [^\n]+ -->\n)?^```(?P<language>python|sh)\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.DOTALL | re.MULTILINE,
)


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
