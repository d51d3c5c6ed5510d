from memory.services.jobs import import_jobs
from memory.services.projects import deletion, files
from memory.services.usage import quotas
from tests.importers.histories import CSV, SAID, finish
from tests.support.server import eventually


def imported(api, content, query="start=true"):
    """The import as the API shows it, after the turns that a server would give it."""
    reply = api.send("POST", f"imports?{query}", content)
    assert reply.status_code == 202, reply.content
    with files.OPEN.use(api.key.project_id) as memory:
        finish(memory, reply.json()["id"])
    return api.get(f"imports/{reply.json()['id']}").json()


def test_a_key_that_can_only_write_follows_and_undoes_its_own_import(api, api_with):
    writer = api_with("write")
    found = imported(writer, f"{CSV}user,,\nuser,,\n", "user_id=ana&start=true")
    assert (found["stored"], found["reasons"]) == (2, {"It has no text.": 2})
    route = f"imports/{found['id']}"
    page = writer.get(f"{route}/skips", limit=1).json()
    rest = writer.get(f"{route}/skips", cursor=page["next"]).json()
    assert [skip["place"] for skip in page["results"] + rest["results"]] == ["line 4", "line 5"]
    assert api.recalled("Zürich", user_id="ana")[0] == SAID
    assert writer.post(f"{route}/undo").json()["erased"] == 2
    actions = [entry["action"] for entry in api.get("audit").json()["results"]]
    assert {"import.started", "record.imported", "import.undone"} <= {*actions}


def test_bad_requests_name_their_cause(api):
    for query, body, cause in [
        ("", b"", "is empty"),
        ("userId=ana", CSV, "did you mean user_id"),
        ("user_id=", CSV, "must not be empty"),
        ("timezone=Mars/Olympus", CSV, "must be a time zone"),
        ("dates=dmy", CSV, "day-first"),
    ]:
        assert cause in api.send("POST", f"imports?{query}", body).json()["error"]["message"]
    assert (
        "--data-binary" in api.client.post("/api/v1/imports", {"a": 1}).json()["error"]["message"]
    )


def test_an_import_stops_at_the_quota_and_is_counted(api, operator, monkeypatch):
    monkeypatch.setattr(import_jobs, "close_old_connections", lambda: None)
    monkeypatch.setattr(import_jobs, "IDLE_SECONDS", -1)
    quotas.change(operator, {"records_per_month": 1})
    route = f"imports/{api.send('POST', 'imports?start=true', CSV).json()['id']}"
    importer = import_jobs.Importer()

    def error():
        importer()
        return api.get(route).json()["error"]

    assert "quota of records: 1 of 1" in eventually(error)
    assert api.get("status").json()["records"] == 1


def test_deleting_a_project_removes_its_uploads(api, operator):
    imported(api, CSV, "start=false")
    deletion.delete(operator)
    assert list(files.folder().iterdir()) == []
