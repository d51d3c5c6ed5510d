"""The docs name every command and setting, their links hold, and the README's examples run."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from quoth.cli.app import app
from tests.frameworks.examples import printed_by
from tests.support import outside

ROOT = Path(__file__).parent.parent
PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]
MANUAL = "\n".join(page.read_text() for page in PAGES)


def readme_blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def commands(group, prefix="quoth"):
    for name in group.list_commands(None):
        if hasattr(command := group.get_command(None, name), "commands"):
            yield from commands(command, f"{prefix} {name}")
        else:
            yield f"{prefix} {name}"


def test_every_command_is_documented():
    assert [name for name in commands(app) if name not in MANUAL] == []


def test_every_setting_is_documented():
    sources = [
        path for app in ("quoth", "memory", "accounts") for path in ROOT.glob(f"{app}/**/*.py")
    ]
    read = {name for path in sources for name in re.findall(r'"(QUOTH_\w+)"', path.read_text())}
    assert "QUOTH_DATA_DIR" in read
    assert [name for name in read if name not in MANUAL] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not heading or heading in anchors(target), f"{file}#{heading}"


def test_the_readmes_curl_lines_print_what_it_shows(server):
    outside.program("curl")
    (script,) = [block for block in readme_blocks("sh") if block.startswith("curl")]
    printed = subprocess.check_output(
        ["sh", "-ec", script.replace("http://127.0.0.1:8787", f"-sS --noproxy '*' {server.url}")],
        env=server.environment | {"QUOTH_API_KEY": server.create_project("Readme")[1]},
        text=True,
    )
    assert readme_blocks("text")[0].strip().replace("\n", "\\n") in printed


def test_the_readmes_agent_remembers(server, monkeypatch):
    monkeypatch.setenv("QUOTH_URL", server.url)
    monkeypatch.setenv("QUOTH_API_KEY", server.create_project("Agent")[1])
    assert "I moved to Porto last week." in printed_by(readme_blocks("python")[0])


def test_the_readmes_library_example_runs(tmp_path, default_model):
    (program,) = [block for block in readme_blocks("python") if "import Memory" in block]
    printed = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True)
    assert "I moved to Porto last week." in printed


def test_the_index_lists_every_page():
    listed = re.findall(r"\]\(([\w-]+\.md)", (ROOT / "docs/README.md").read_text())
    assert {page.name for page in ROOT.glob("docs/*.md")} - set(listed) == {"README.md"}
