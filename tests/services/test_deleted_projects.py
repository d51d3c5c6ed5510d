"""A project stays gone, whatever had it open when it was deleted."""

import pytest

from memory.importers import process
from memory.importers.job import QuotaShare
from memory.services import recall, records
from memory.services.projects import backups, deletion, files
from memory.services.usage import buffers
from quoth.types.errors import NotFound


@pytest.fixture
def project_id(operator, caplog):
    records.add(operator, {"records": [{"text": "I keep bees.", "user_id": "ana"}]})
    yield operator.project.id
    buffers.flush_all()
    files.OPEN.close_deleted()
    assert list(files.folder().iterdir()) == []
    assert [entry.message for entry in caplog.records if entry.levelname == "ERROR"] == []


def delete_before(monkeypatch, owner, name, operator):
    """As another process would, which cannot close what this one has open."""
    original = getattr(owner, name)

    def overtaken(*arguments, **options):
        monkeypatch.setattr(owner, name, original)
        deletion.delete(operator)
        return original(*arguments, **options)

    monkeypatch.setattr(owner, name, overtaken)


@pytest.mark.parametrize(
    "opening", [files.OPEN.use, lambda project: backups.for_upkeep(files.path_of(project))]
)
def test_work_that_needs_another_connection(operator, project_id, opening):
    def work():
        with opening(project_id) as memory:
            memory._database._close_readers()
            deletion.delete(operator)
            memory.status()

    with pytest.raises(NotFound, match="deleted"):
        work()


def test_a_chore_that_has_seen_the_file_and_is_about_to_open_it(operator, project_id, monkeypatch):
    files.OPEN.close_idle()
    delete_before(monkeypatch, files, "ServedMemory", operator)
    files.in_every_memory("retention", lambda memory: memory.apply_retention())


def test_buffers_that_are_about_to_be_flushed(operator, project_id, monkeypatch):
    recall.recall(operator, {"query": "bees", "user_id": "ana"})
    delete_before(monkeypatch, files.OPEN, "use", operator)


def test_a_first_request_that_is_about_to_make_the_file(operator, monkeypatch):
    delete_before(monkeypatch, files, "ServedMemory", operator)
    with pytest.raises(NotFound, match="deleted"):
        records.add(operator, {"records": [{"text": "I keep bees."}]})
    assert list(files.folder().iterdir()) == []


def test_an_upload_that_is_about_to_arrive(operator, project_id):
    with files.OPEN.use(project_id) as memory:
        deletion.delete(operator)
        memory.begin_import([b"text\nI keep bees.\n"])


def test_the_import_process(operator, project_id, monkeypatch):
    with files.OPEN.use(project_id) as memory:
        upload = memory.upload_of(memory.begin_import([b"text\nI keep bees.\n"]).id)
    delete_before(monkeypatch, process, "ServedMemory", operator)
    ours, theirs = process.multiprocessing.Pipe()
    with ours, theirs:
        ours.send((files.path_of(project_id), upload, QuotaShare(None), None))
        ours.send(())  # This ends its turns.
        with pytest.raises(ValueError, match="unpack"):
            process._take_turns(theirs, process.ImportPool())
