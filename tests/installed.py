"""Checks of an installed wheel. `.ci/check-wheel` installs one and runs this file."""

import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from quoth.engine.embeddings.embedders import MULTILINGUAL_MODEL
from tests.support.server import Server

PROGRAMS = Path(os.environ["INSTALLED_QUOTH"]) / "bin"


@pytest.fixture
def users_folder(tmp_path):
    for name in ("memory", "accounts", "dashboard"):
        (tmp_path / f"{name}.py").write_text("MINE = True\n")
    return tmp_path


def test_the_wheel_adds_one_name_to_site_packages():
    (listing,) = PROGRAMS.parent.glob("lib/*/site-packages/quoth-*.dist-info/RECORD")
    names = {line.split("/")[0] for line in listing.read_text().splitlines()}
    assert names == {"quoth", listing.parent.name, ".."}  # The last holds the command.


@pytest.mark.parametrize("command", [["quoth"], ["python", "-m", "quoth"]])
def test_the_server_remembers_and_recalls_beside_a_users_own_modules(users_folder, command):
    command = [PROGRAMS / command[0], *command[1:]]
    with Server(users_folder, command=command, QUOTH_EMBEDDING_MODEL="") as server:
        api = server.client(server.create_project()[1])
        stored = api.post("records", json={"records": [{"text": "I keep bees."}], "wait": True})
        recall = api.post("recall", json={"query": "Who has a hive?"}).json()
        page = httpx.get(server.setup_link, timeout=60, trust_env=False)
        assets = re.findall(r'"(/static/[^"#]+)', page.text)
        statuses = {
            httpx.get(server.url + asset, timeout=60, trust_env=False).status_code
            for asset in assets
        }

    assert stored.json()["embedded"]
    assert [hit["text"] for hit in recall["hits"]] == ["I keep bees."]
    assert (page.status_code, statuses) == (200, {200})


def test_the_library_works_beside_a_users_own_modules(users_folder):
    program = """
import sys
from quoth import Memory
import memory
with Memory("notes.db", embedding_model="none") as notes:
    notes.remember("I keep bees.")
    print(notes.recall("bees").hits[0].text, memory.MINE, "django" in sys.modules)
"""
    printed = subprocess.check_output([PROGRAMS / "python", "-c", program], cwd=users_folder)
    assert printed.decode().strip() == "I keep bees. True False"


def test_other_languages_and_reranking_need_no_pytorch(users_folder):
    program = """
import importlib.util
from quoth import Memory
with Memory("notes.db") as notes:
    notes.remember_many([{"text": "我养了很多蜜蜂。"}, {"text": "Поезд уходит в девять."}])
    found = notes.recall("Who keeps bees?").hits[0].text
    reranked = notes.recall("Who keeps bees?", rerank=True, explain=True).hits[0].signals
print(found == "我养了很多蜜蜂。", "rerank" in reranked, importlib.util.find_spec("torch"))
"""
    own = {"QUOTH_EMBEDDING_MODEL": MULTILINGUAL_MODEL, "HF_ASSETS_CACHE": str(users_folder)}
    command = [PROGRAMS / "python", "-c", program]
    printed = subprocess.check_output(command, cwd=users_folder, env=os.environ | own)
    assert printed.decode().strip() == "True True None"


def test_a_type_checker_reports_a_misspelt_option(users_folder):
    (users_folder / "app.py").write_text("""
from quoth import Client, Memory
Memory("notes.db").recall("bees", user_id="ana", now="2026-05-01").hits[0].text.upper()
Memory("notes.db").recall("bees", usr_id="ana")
Client().recall("bees", limt=3)
""")
    command = [sys.executable, "-m", "mypy", "--python-executable", PROGRAMS / "python", "app.py"]
    printed = subprocess.run(command, cwd=users_folder, capture_output=True, text=True).stdout
    reported = re.findall(r'app.py:(\d): error: (?:Unexpected keyword argument "(\w+)")?', printed)
    assert reported == [("4", "usr_id"), ("5", "limt")], printed


def test_a_pickled_recall_loads_in_a_new_process(users_folder):
    def run(program, given=None):
        command = [PROGRAMS / "python", "-c", f"import pickle, sys\n{program}"]
        return subprocess.check_output(command, cwd=users_folder, input=given)

    pickled = run("""
from quoth import Memory
with Memory("notes.db", embedding_model="none") as notes:
    notes.remember("I keep bees.")
    pickle.dump(notes.recall("bees"), sys.stdout.buffer)
""")
    assert run("print(pickle.load(sys.stdin.buffer).hits[0].text)", pickled) == b"I keep bees.\n"
