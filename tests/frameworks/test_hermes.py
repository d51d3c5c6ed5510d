"""Whole turns of the real Hermes Agent. It is slow to start, so one process makes every run."""

import json
import subprocess

import pytest

from tests.frameworks import hermes
from tests.support.server import free_port

PASSPORT = "My passport expires in March 2031."
QUESTION = "When does my passport expire?"
OWNER = "hermes-owner"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("hermes")


@pytest.fixture(scope="module")
def shown(server, key, home):
    python = hermes.programs() / "python"
    environment = {
        "HOME": str(home),
        "PYTHONPATH": str(hermes.HERE.parents[1]),  # The checkout, which may be newer.
        "QUOTH_URL": server.url,
        "QUOTH_API_KEY": key,
        "QUOTH_USER_ID": OWNER,
    }
    down = {"QUOTH_URL": f"http://127.0.0.1:{free_port()}", "HERMES_KANBAN_TASK": ""}
    runs = {
        "tell": {"say": PASSPORT},
        "ask": {"say": QUESTION},
        "guest": {"say": QUESTION, "platform": "telegram", "user_id": "42"},
        "cron": {"say": "Check when the passport expires.", "platform": "cron"},
        "subagent": {"say": "Find the passport.", "platform": "subagent"},
        "nobody": {"say": QUESTION, "environment": {"QUOTH_USER_ID": ""}},
        "worker": {
            "say": "Renew the passport.",
            "environment": {"QUOTH_USER_ID": OWNER, "HERMES_KANBAN_TASK": "1"},
        },
        "down": {"say": QUESTION, "environment": down},
    }

    def run(*command, given=""):
        options = {"env": environment, "cwd": home, "capture_output": True, "text": True}
        done = subprocess.run([python, *command], input=given, **options)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    run("-m", "quoth.frameworks.hermes")
    (home / ".hermes/config.yaml").write_text("memory:\n  provider: quoth\n")
    printed = run("-m", "tests.frameworks.drive_hermes", given=json.dumps(runs))
    return json.loads(printed.splitlines()[-1])


def test_a_later_session_recalls_an_earlier_one(shown):
    assert PASSPORT in shown["ask"]


def test_scheduled_and_delegated_runs_recall_and_write_nothing(shown, stored):
    assert PASSPORT in shown["cron"]
    assert stored(OWNER) == [PASSPORT, "Noted.", QUESTION, "Noted."]


def test_a_gateways_sender_is_not_the_owner(shown, stored):
    assert PASSPORT not in shown["guest"]
    assert stored("telegram:42") == [QUESTION, "Noted."]


def test_it_answers_without_a_user_or_a_server_and_logs_why(shown, home):
    assert shown["nobody"] == shown["down"] == QUESTION
    log = (home / ".hermes/logs/errors.log").read_text()
    assert "Set QUOTH_USER_ID" in log
    assert "could not recall" in log
