"""What differs on PostgreSQL. `.ci/postgres` runs the accounts and API tests there."""

import json
import os
import signal
import subprocess
import sys

import pytest

from quoth.environment import BadSetting
from quoth.server import database
from tests.support import outside
from tests.support.forking import quoth
from tests.support.postgres import Postgres

outside.package("psycopg")


@pytest.fixture(scope="module")
def postgres():
    with Postgres() as cluster:
        yield cluster


def ran(data, *arguments, url=""):
    done = quoth(data, *arguments, "--json", QUOTH_DATABASE_URL=url)
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def refusal(data, *arguments, url=""):
    done = quoth(data, *arguments, QUOTH_DATABASE_URL=url)
    assert (done.returncode, done.stderr.count("\n")) == (1, 1), done.stderr
    return done.stderr


@pytest.mark.parametrize(
    "url", ["mysql://a:hunter2@h/d", "postgresql://a:hunter2@h", "postgresql://a:x@hunter2@h/d"]
)
def test_a_bad_address_is_refused_without_its_password(url):
    with pytest.raises(BadSetting, match="must be like") as refused:
        database.on_postgres(url)
    assert "hunter2" not in str(refused.value)


def test_an_address_is_read_as_libpq_reads_it():
    read = database.on_postgres("postgres://a:p%40ss@db:5433/quoth?sslmode=verify-full")
    assert [read[name] for name in ("PASSWORD", "HOST", "PORT")] == ["p@ss", "db", "5433"]
    assert read["OPTIONS"]["sslmode"] == "verify-full"


def test_backups_move_a_server_to_postgresql_and_back(tmp_path, postgres):
    url, (first, second, third) = postgres.new_database("moved"), (tmp_path / n for n in "abc")
    ran(first, "project", "create", "Support")
    saved = ran(first, "backup", tmp_path / "a.zip")["path"]
    assert "Unset QUOTH_DATABASE_URL" in refusal(first, "project", "list", url=url)

    loading = ("quoth.server.postgres.transfer:load", 1)
    killed = quoth(second, "restore", saved, killed_at=loading, QUOTH_DATABASE_URL=url)
    assert killed.returncode == -signal.SIGKILL
    ran(second, "project", "create", "Sales", url=url)  # Which finishes the restore.
    assert "Set QUOTH_DATABASE_URL" in refusal(second, "project", "list")
    assert "files are not in" in refusal(tmp_path / "other", "project", "list", url=url)
    saved = ran(second, "backup", tmp_path / "b.zip", url=url)["path"]

    with postgres.connect("moved") as connection:
        connection.execute("UPDATE accounts_apikey SET revoked_at = now()")
    assert ran(second, "restore", saved, "--yes", url=url)["keys_ended_again"] == 2
    assert ran(second, "doctor", "--full", url=url)["ok"]
    assert [path.name for path in second.glob("control*")] == [database.MARK]

    assert ran(third, "restore", saved)["projects"] == ["sales", "support"]
    assert ran(third, "doctor")["ok"]


def test_doctor_names_a_database_that_does_not_answer(tmp_path, postgres):
    (tmp_path / database.MARK).touch()
    done = quoth(tmp_path, "doctor", QUOTH_DATABASE_URL=postgres.url("absent"))
    assert done.returncode == 1
    assert "Check that PostgreSQL is running" in done.stdout


def test_rules_hold_when_changes_race(tmp_path, postgres):
    settings = {"QUOTH_DATA_DIR": tmp_path, "QUOTH_DATABASE_URL": postgres.new_database("races")}
    printed = subprocess.check_output(
        [sys.executable, "-m", "tests.server.races"], env=os.environ | settings
    )
    assert json.loads(printed) == {
        "owners left": 1,
        "slugs": 8,
        "sign-ups by one link": 1,
        "rotations of one key": 1,
        "audit broken at": None,
    }
