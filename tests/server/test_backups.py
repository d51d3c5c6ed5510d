"""`quoth backup`, `restore`, `doctor` and `export`, as an operator runs them."""

import io
import json
import shutil
import signal
import sqlite3
import stat
from contextlib import closing
from types import SimpleNamespace
from zipfile import ZipFile

import pytest

from quoth.cli.exports import _save
from quoth.engine.memory import Memory
from quoth.server.backups import archive, swap
from quoth.types.errors import InvalidInput, NewerFile
from tests.formats import story
from tests.support.forking import quoth
from tests.support.server import Server, eventually, project_file

SECRET = {"text": "My code word is zebrafinch.", "user_id": "ana", "external_id": "m1"}


def succeeded(done):
    assert done.returncode == 0, done.stderr or done.stdout
    return json.loads(done.stdout)


def control(data, sql):
    with closing(sqlite3.connect(data / "control.db")) as db, db:
        return db.execute(sql).fetchall()


def texts(data):
    with Memory(project_file(data, "support"), embedding_model="none") as memory:
        return {record.text for record in memory.records().results}


def holds(data, word):
    return [path.name for path in data.rglob("*") if path.is_file() and word in path.read_bytes()]


def failed_checks(done):
    failed = [c for c in json.loads(done.stdout)["checks"] if c["status"] == "failed"]
    assert all(check["fix"] for check in failed)
    assert done.returncode == bool(failed)
    return {(check["project"], check["check"]) for check in failed}


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    """A backup of a running server, which then erased a record, stored one, and stopped."""
    with Server(tmp_path_factory.mktemp("scene")) as server:
        data, backup = server.data, server.folder / "backup.zip"
        key, other = (
            succeeded(quoth(data, "project", "create", name, "--json"))["key"]
            for name in ("Support", "Sales")
        )
        with server.client(key) as api, server.client(other) as sales:
            written = api.post("records", json={"records": [SECRET, {"text": "This stays."}]})
            sales.post("records", json={"records": [{"text": "A quokka was sold."}]})
            eventually(lambda: api.get(f"{server.url}/readyz").json()["status"] != "unready")
            client = {"QUOTH_URL": server.url, "QUOTH_API_KEY": key, "no_proxy": "*"}
            seen = SimpleNamespace(
                data=data,
                backup=backup,
                made=quoth(data, "backup", backup, "--json"),
                refused=quoth(data, "restore", backup, "--yes"),
                doctor=quoth(data, "doctor", "--full", "--json"),
                export=quoth(data, "export", data.parent / "e.jsonl", "--json", **client),
            )
            api.delete(f"records/{written.json()['records'][0]['id']}").raise_for_status()
            api.post("records", json={"records": [{"text": "Said later."}]}).raise_for_status()
    return seen


@pytest.fixture
def data(scene, tmp_path):
    return shutil.copytree(scene.data, tmp_path / "data")


def test_a_running_server_is_backed_up_and_examined_but_not_replaced(scene):
    saved = {project["slug"]: project["records"] for project in succeeded(scene.made)["projects"]}
    assert saved == {"support": 2, "sales": 1}
    assert stat.S_IMODE(scene.backup.stat().st_mode) == 0o600
    assert (scene.refused.returncode, "server is running" in scene.refused.stderr) == (1, True)
    checks = {check["check"]: check["status"] for check in succeeded(scene.doctor)["checks"]}
    assert checks["worker"] == checks["keywords"] == checks["audit"] == "ok"


def test_the_export_command_writes_a_private_file_that_loads(scene, tmp_path):
    assert succeeded(scene.export)["records"] == 2
    assert stat.S_IMODE((path := scene.data.parent / "e.jsonl").stat().st_mode) == 0o600
    with Memory(tmp_path / "new.db", embedding_model="none") as memory:
        assert memory.load_export(io.BytesIO(path.read_bytes())).added == 2


def test_an_export_that_is_cut_short_leaves_no_file(scene, tmp_path):
    lines = (scene.data.parent / "e.jsonl").read_bytes().splitlines(keepends=True)
    with pytest.raises(SystemExit):
        _save(lines[:-1], tmp_path / "cut.jsonl")
    assert list(tmp_path.iterdir()) == []
    assert _save([bytes([byte]) for byte in b"".join(lines)], tmp_path / "whole.jsonl") == 2


def test_a_new_machine_gets_the_records_keys_and_secret(scene, tmp_path):
    succeeded(quoth(new := tmp_path / "new", "restore", scene.backup, "--json"))
    assert texts(new) == {SECRET["text"], "This stays."}
    keys = "SELECT digest FROM accounts_apikey ORDER BY digest"
    assert control(new, keys) == control(scene.data, keys)
    assert (new / "secret_key").read_text() == (scene.data / "secret_key").read_text()
    assert failed_checks(quoth(new, "doctor", "--full", "--json")) == set()


def test_what_was_erased_deleted_or_revoked_since_stays_so(scene, data):
    project_file(data, "sales").unlink()
    control(
        data,
        """UPDATE accounts_auditentry SET action = 'project.deleted' WHERE project_id IN (
        SELECT id FROM accounts_project WHERE slug = 'sales')""",
    )
    control(data, "UPDATE accounts_apikey SET revoked_at = '2026-01-01 00:00:00'")
    done = succeeded(quoth(data, "restore", scene.backup, "--yes", "--json"))
    again = done["erased_again"], done["deleted_again"], done["keys_ended_again"]
    assert again == (1, ["sales"], 1)
    assert texts(data) == {"This stays."}
    assert holds(data, b"zebrafinch") == holds(data, b"quokka") == holds(data, b"Said later") == []
    assert control(data, "SELECT revoked_at IS NOT NULL FROM accounts_apikey") == [(1,)]


def delete_sales():
    from accounts.access import caller_for_operator
    from memory.services.projects import deletion

    deletion.delete(caller_for_operator("sales"))


@pytest.mark.parametrize("files_copied", [0, 2, 3])
def test_a_project_deleted_during_a_backup_does_not_come_back(data, tmp_path, files_copied):
    meanwhile = "quoth.server.backups.archive:add", files_copied + 1, delete_sales
    succeeded(quoth(data, "backup", backup := tmp_path / "b.zip", "--json", meanwhile=meanwhile))
    done = succeeded(quoth(new := tmp_path / "new", "restore", backup, "--json"))
    assert (done["projects"], done["deleted_again"]) == (["support"], ["sales"])
    assert holds(new, b"quokka") == []
    assert failed_checks(quoth(new, "doctor", "--json")) == set()


def test_data_is_not_replaced_unasked(scene, data):
    assert "Replace the data in" in quoth(data, "restore", scene.backup).stderr
    assert "Said later." in texts(data)
    assert holds(data, b"zebrafinch") == []


def test_a_damaged_project_is_named_and_does_not_stop_the_rest(scene, data, tmp_path):
    project_file(data, "sales").write_bytes(b"Not a database." * 100)
    (data / "secret_key").chmod(0o644)
    done = quoth(data, "doctor", "--json")
    assert failed_checks(done) == {("sales", "project"), (None, "file modes")}
    assert "support" in {check["project"] for check in json.loads(done.stdout)["checks"]}

    assert "The project sales" in quoth(data, "backup", rest := tmp_path / "rest.zip").stderr
    assert list(tmp_path.iterdir()) == [data]
    assert succeeded(quoth(data, "backup", rest, "--skip-damaged", "--json"))["left_out"] == [
        "sales"
    ]

    assert "erased records may come back" in quoth(data, "restore", scene.backup, "--yes").stderr
    assert "Said later." in texts(data)
    done = succeeded(quoth(data, "restore", scene.backup, "--yes", "--skip-damaged", "--json"))
    assert (len(done["warnings"]), done["erased_again"]) == (1, 1)


def test_a_damaged_control_plane_is_reported_and_can_be_restored(scene, data):
    story.damage(project_file(data, "sales"), "versions")
    (data / "control.db").write_bytes(b"Not a database." * 100)
    failed = {check for _, check in failed_checks(quoth(data, "doctor", "--json"))}
    assert failed >= {"control plane", "integrity"}
    succeeded(quoth(data, "restore", scene.backup, "--yes", "--skip-damaged", "--json"))
    assert texts(data) == {"This stays."}


def test_a_mistyped_data_folder_is_not_backed_up(tmp_path):
    assert "has no control plane" in quoth(tmp_path / "typo", "backup", tmp_path).stderr


def test_a_backup_that_was_changed_or_is_too_new_is_refused(scene, tmp_path):
    whole, path = scene.backup.read_bytes(), tmp_path / "bad.zip"
    for spoiled in (b"", whole[:-200], whole[:500] + bytes(50) + whole[550:], whole[:-1] + b"x"):
        path.write_bytes(spoiled)
        with pytest.raises(InvalidInput, match="is damaged"):
            archive.verify(path)
    sound = archive.verify(scene.backup)
    for change, error in (
        ({"version": 2}, NewerFile),
        ({"sha256": sound.sha256 | {"secret_key": "0"}}, InvalidInput),
        ({"sha256": sound.sha256 | {"../outside": "0"}}, InvalidInput),
    ):
        with ZipFile(scene.backup) as source, ZipFile(path, "w") as target:
            for name in sound.sha256:
                target.writestr(name, source.read(name))
            target.writestr("../outside", "")
            archive.seal(target, sound.model_copy(update=change))
        (folder := tmp_path / "unpacked" / "projects").mkdir(parents=True, exist_ok=True)
        with pytest.raises(error):
            archive.unpack(path, folder.parent)
    assert not (tmp_path / "outside").exists()


def test_a_killed_backup_leaves_no_backup_and_the_next_clears_up(data, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    killed = quoth(data, "backup", folder, killed_at=("quoth.engine.backups.integrity:damage", 2))
    assert killed.returncode == -signal.SIGKILL
    assert [path.name[0] for path in folder.iterdir()] == ["."]
    succeeded(quoth(data, "backup", folder, "--json"))
    (backup,) = folder.iterdir()
    assert len(archive.verify(backup).projects) == 2


@pytest.mark.parametrize(
    ("moment", "kept"),
    [
        (("quoth.engine.erasure.scrub:step", 1), {"Said later."}),
        (("pathlib.Path:rename", 2), set()),  # Committed, with the old control plane moved out.
    ],
)
def test_a_killed_restore_settles_to_all_of_the_old_or_all_of_the_new(scene, data, moment, kept):
    killed = quoth(data, "restore", scene.backup, "--yes", killed_at=moment)
    assert killed.returncode == -signal.SIGKILL
    assert swap.is_under_way(data)
    swap.settle(data)
    assert texts(data) == {"This stays.", *kept}
    restores = control(data, "SELECT 1 FROM accounts_auditentry WHERE action = 'backup.restored'")
    assert bool(restores) != bool(kept)
    assert holds(data, b"zebrafinch") == []


def test_doctor_reports_a_killed_restore_and_restoring_again_mends_it(scene, data):
    quoth(data, "restore", scene.backup, "--yes", killed_at=("pathlib.Path:rename", 3))
    assert "Fix: If it has stopped, run `quoth restore` again." in quoth(data, "doctor").stdout
    assert succeeded(quoth(data, "restore", scene.backup, "--yes", "--json"))["erased_again"] == 1
    assert not swap.is_under_way(data)
