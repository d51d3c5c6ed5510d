"""A restore into a new folder learns of later erasures from the newer backups at hand."""

import shutil
from datetime import datetime
from types import SimpleNamespace

import pytest

from quoth.engine.memory import Memory
from quoth.server.backups import archive
from tests.server.test_backups import control, delete_sales, holds, succeeded, texts
from tests.support.forking import quoth
from tests.support.server import project_file


def support(data):
    (data / "projects").mkdir(exist_ok=True)
    return Memory(project_file(data, "support"), embedding_model="none")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Monday's backup has ana and bo. Ana is erased on Tuesday, and speaks again. By Wednesday bo
    is erased, a project deleted and the keys revoked."""
    folder = tmp_path_factory.mktemp("week")
    data = folder / "data"
    for name in "Support", "Sales":
        succeeded(quoth(data, "project", "create", name, "--json"))
    with support(data) as memory:
        for user, text in ("ana", "I keep a zebrafinch."), ("bo", "I row."), ("cy", "I stay."):
            memory.remember(text, user_id=user)
    succeeded(quoth(data, "backup", folder / "monday.zip", "--json"))
    with support(data) as memory:
        memory.erase(user_id="ana", reason="Asked")
        memory.remember("I am back.", user_id="ana")
    succeeded(quoth(data, "backup", folder / "tuesday.zip", "--json"))
    with support(data) as memory:
        memory.erase(user_id="bo", reason="Asked")
    control(data, "UPDATE accounts_apikey SET revoked_at = '2026-01-01 00:00:00'")
    deleting = "quoth.server.backups.archive:add", 1, delete_sales
    succeeded(quoth(data, "backup", folder / "wednesday.zip", "--json", meanwhile=deleting))
    succeeded(quoth(other := folder / "other", "project", "create", "Support", "--json"))
    succeeded(quoth(other, "backup", folder / "other.zip", "--json"))
    return folder


@pytest.fixture
def at_hand(made, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    (folder / "notes.txt").write_text("Not a backup.")

    def restore(day, *options):
        return quoth(tmp_path / "new", "restore", folder / day, "--yes", *options)

    def put(*days):
        for day in days:
            shutil.copy(made / f"{day}.zip", folder / day)

    return SimpleNamespace(folder=folder, new=tmp_path / "new", put=put, restore=restore)


def known_until(done):
    return datetime.fromisoformat(done["erasures_known_until"])


def made_at(made, day):
    return archive.verify(made / f"{day}.zip").created_at


def test_all_that_the_backups_beside_it_took_away_stays_away(made, at_hand):
    at_hand.put("monday", "tuesday", "wednesday", "other")
    done = succeeded(at_hand.restore("monday", "--json"))
    assert texts(at_hand.new) == {"I stay."}
    assert holds(at_hand.new, b"zebrafinch") == holds(at_hand.new, b"I am back") == []
    again = done["erased_again"], done["deleted_again"], done["keys_ended_again"]
    assert (again, done["warnings"], len(done["newer_backups"])) == ((2, ["sales"], 1), [], 2)
    assert known_until(done) == made_at(made, "wednesday")


def test_with_no_newer_backup_it_says_what_it_cannot_know(made, at_hand):
    at_hand.put("monday", "other")
    for _ in range(2):  # The folder that the first restore made knows no more.
        said = at_hand.restore("monday").stdout
        assert f"known up to {made_at(made, 'monday'):%Y-%m-%d %H:%M:%S} UTC. Whatever" in said
    done = succeeded(at_hand.restore("monday", "--json", "--erasures-from", made / "tuesday.zip"))
    assert texts(at_hand.new) == {"I row.", "I stay."}
    assert known_until(done) == made_at(made, "tuesday")


def test_a_damaged_newer_backup_is_named_and_the_next_is_used(made, at_hand):
    at_hand.put("monday", "tuesday")
    (at_hand.folder / "wednesday").write_bytes((made / "wednesday.zip").read_bytes()[:-300])
    done = succeeded(at_hand.restore("monday", "--json"))
    assert texts(at_hand.new) == {"I row.", "I stay."}
    assert ["wednesday" in warning for warning in done["warnings"]] == [True]
    assert known_until(done) == made_at(made, "tuesday")


def test_an_erasure_that_a_restore_repeated_does_not_take_what_was_said_after_it(at_hand):
    at_hand.put("monday", "tuesday")
    succeeded(at_hand.restore("monday", "--json"))
    succeeded(at_hand.restore("tuesday", "--json"))
    assert texts(at_hand.new) == {"I am back.", "I row.", "I stay."}


def test_the_folder_that_is_replaced_knows_of_every_erasure(made, at_hand):
    at_hand.put("monday")
    shutil.copytree(made / "data", at_hand.new)
    assert "which is now" in at_hand.restore("monday").stdout
    assert texts(at_hand.new) == {"I stay."}
