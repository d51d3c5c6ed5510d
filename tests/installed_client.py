"""Checks of the client alone. `.ci/check-wheel` installs it from a git URL and runs this file."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PYTHON = Path(os.environ["INSTALLED_CLIENT"]) / "bin/python"


@pytest.fixture
def run(tmp_path):
    def run(*command, **environment):
        options = {"cwd": tmp_path, "env": environment, "text": True}
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, **options)

    return run


def test_it_asks_only_for_httpx_and_pydantic(run):
    program = "from importlib.metadata import requires; print(*requires('quoth-client'), sep='\\n')"
    asked = run(PYTHON, "-c", program).stdout.splitlines()
    assert [one.split(">")[0].split("<")[0] for one in asked if "extra" not in one] == [
        "httpx",
        "pydantic",
    ]


def test_it_remembers_and_recalls(run, server):
    program = """
from quoth import *
import quoth.frameworks.agent_memory
with Client() as memory:
    memory.sync_session("chat", [{"role": "user", "content": "I keep bees."}], user_id="ana")
    found = memory.recall("bees", user_id="ana")
print(isinstance(found, Recall), found.hits[0].text)
"""
    key = server.create_project()[1]
    done = run(PYTHON, "-c", program, QUOTH_URL=server.url, QUOTH_API_KEY=key)
    assert done.stdout == "True I keep bees.\n"


@pytest.mark.parametrize(
    ("program", "advice"),
    [
        ("from quoth import Memory", "`pip install .` in a clone"),
        ("import quoth.langgraph", "pip install langgraph"),
        ("import quoth.frameworks.hermes", "pip install hermes-agent"),
        ("import quoth.frameworks.langchain", "pip install langchain"),
        ("import quoth.frameworks.openai_agents", "pip install openai-agents"),
        ("import quoth.frameworks.pydantic_ai", "pip install pydantic-ai-slim"),
    ],
)
def test_what_is_not_there_says_what_to_install(run, program, advice):
    assert advice in run(PYTHON, "-c", program).stdout.splitlines()[-1]


def test_a_type_checker_knows_it(run):
    program = "from quoth import Client; Client().recall('bees', limt=3)"
    printed = run(sys.executable, "-m", "mypy", "--python-executable", PYTHON, "-c", program).stdout
    assert 'Unexpected keyword argument "limt"' in printed
    assert "Found 1 error" in printed
