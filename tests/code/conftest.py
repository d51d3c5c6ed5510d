import os
import subprocess

import pytest

from quoth.code import team
from quoth.code.change import Change
from quoth.code.checkout import Checkout, rules_from
from quoth.code.repository import Repository
from quoth.engine.memory import Memory
from tests.support import outside

AUTH = """\
import hmac


class Session:
    @retry(3)
    def save(self, token):
        return hmac.new(KEY, token)
"""
SAVE = "src/auth.py::Session.save"


class Clone:
    """A real repository. Each call sees it afresh, as a command does."""

    def __init__(self, root, memory):
        self.root, self.memory = root, memory

    def git(self, *arguments):
        done = subprocess.run(["git", *arguments], cwd=self.root, capture_output=True, check=True)
        return done.stdout

    def write(self, path, content):
        (file := self.root / path).parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content if isinstance(content, bytes) else content.encode())

    def stage(self, files=None):
        for path, content in (files or {}).items():
            (self.root / path).unlink() if content is None else self.write(path, content)
        self.git("add", "--all")

    def commit(self, files=None):
        self.stage(files)
        self.git("commit", "--allow-empty", "-m", "Work")

    def checkout(self, folder=""):
        return Checkout(Repository(self.root / folder), team.within(self.memory))

    def decide(
        self, text="Stateless.", anchor=SAVE, forbid=("redis",), require=(), paths=(), **more
    ):
        made = self.checkout().decide(text, anchor, rules_from(forbid, require, paths), **more)
        return made["decision"]["id"]

    def guard(self, diff=None, folder=""):
        checkout = self.checkout(folder)
        repository = checkout.repository
        change = Change.staged(repository) if diff is None else Change.saved(repository, diff)
        return checkout.guard(change)

    def check(self, files=None, **options):
        self.stage(files)
        return self.guard().check(**options)

    def freshness(self):
        """Of the one decision in force: in the working tree, and as the team sees it."""
        found = self.checkout().review()
        here = "stale" if found.stale else "orphaned" if found.orphaned else "fresh"
        return here, self.memory.decisions().results[0].freshness


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    outside.program("git")
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    monkeypatch.delenv("QUOTH_WORKSPACE", raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Ana")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "ana@example.com")


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "data" / "memory.db", embedding_model="none") as opened:
        yield opened


@pytest.fixture
def unborn(tmp_path, memory):
    """It has a file, and no commit."""
    clone = Clone(tmp_path / "shop", memory)
    clone.write("src/auth.py", AUTH)
    clone.git("init", "--initial-branch=main", "--template=")
    return clone


@pytest.fixture
def repo(unborn):
    unborn.commit()
    return unborn
