from uuid import uuid4

from memory.services import files, projects, records


def test_a_memory_in_use_stays_open_when_others_push_it_out(data_folder, monkeypatch):
    monkeypatch.setattr(files, "MOST_OPEN", 1)
    with files.OPEN.use(uuid4()) as held:
        for _ in range(3):
            with files.OPEN.use(uuid4()) as passing:
                passing.remember("Passing through.")
        held.remember("Still here.")
        assert len(list(files.folder().glob("*-wal"))) == 1


def test_deleting_a_project_removes_its_file_and_keys(api, operator):
    records.add(operator, {"records": [{"text": "I keep bees."}]})
    projects.delete(operator)
    assert list(files.folder().iterdir()) == []
    assert api.get("status").status_code == 401
