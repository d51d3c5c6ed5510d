import json

import pytest
from filelock import FileLock

from memory.services.projects import doctor, files
from tests.api.test_imports import imported


def body_of(reply):
    assert reply.status_code == 200, reply.content
    return b"".join(reply.streaming_content)


def test_an_export_moves_a_user_to_another_project(api, api_with, other_project):
    said = api.remember("I moved to Porto.", user_id="ana")
    api.remember("Not hers.", user_id="bo")
    reply = api.get("export", user_id="ana", reason="She asked")
    assert reply["Content-Disposition"].startswith('attachment; filename="support-')
    export, other = body_of(reply), api_with("read", "write", project=other_project)
    assert [imported(other, export)["stored"] for _ in range(2)] == [2, 0]  # With its fact.
    assert other.get("records").json()["results"] == [api.get(f"records/{said}").json()]
    entry = api.get("audit", action="user.exported").json()["results"][0]
    assert (entry["actor"], entry["reason"]) == (f"key {api.key.prefix}", "She asked")


def test_only_admins_export_and_only_unlimited_writers_import(api, api_with):
    export = body_of(api.get("export"))
    assert json.loads(export.splitlines()[-1])["records"] == 0
    assert api_with("read", "write", "delete").get("export").status_code == 403
    for key in (api_with("write", user_id="a"), api_with("write", scopes=["default"])):
        assert "cannot import one" in imported(key, export)["error"]


def test_bad_requests_are_refused_with_a_status(api):
    asked = [{"user_id": ""}, {"user": "ana"}, {"user_id": "nobody"}]
    assert [api.get("export", **query).status_code for query in asked] == [400, 400, 404]


@pytest.fixture
def readiness(api_with, data_folder, monkeypatch):
    """The status of `/readyz`, and the checks that are not ok."""
    monkeypatch.setattr(doctor, "AMPLE_FREE", 0)
    client = api_with("read", user_id="ana").client

    def ask():
        reply = client.get("/readyz")
        faults = [check for check in reply.json()["checks"] if check["status"] != "ok"]
        assert all(check["fix"] for check in faults)
        return reply.status_code, reply.json()["status"], [check["check"] for check in faults]

    return ask


def test_readiness_takes_a_key(client, data_folder):
    assert client.get("/readyz").status_code == 401


def test_readiness_follows_the_worker_and_the_disk(readiness, data_folder, monkeypatch):
    assert readiness() == (503, "unready", ["worker"])
    with FileLock(data_folder / "worker.lock"):
        assert readiness() == (200, "ready", [])
        monkeypatch.setattr(doctor, "AMPLE_FREE", 2**62)
        assert readiness() == (200, "degraded", ["disk"])
        monkeypatch.setattr(doctor, "LEAST_FREE", 2**62)
        assert readiness() == (503, "unready", ["disk"])


def test_a_damaged_project_is_not_ready(readiness, project):
    files.folder().mkdir()
    files.path_of(project.id).write_bytes(b"Not a database." * 100)
    assert "project" in readiness()[2]


def test_a_model_that_cannot_load_fails_doctor_and_only_warns_a_server(monkeypatch):
    def refuse(name):
        raise OSError("No such folder")

    monkeypatch.setattr(doctor, "EMBEDDERS", type(doctor.EMBEDDERS)(refuse, ""))
    assert doctor.model("missing").status == "failed"
    assert doctor.model("missing", wait=False).status == "warning"
