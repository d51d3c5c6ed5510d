from contextlib import closing
from datetime import timedelta
from uuid import UUID

import apsw
import pytest
from django.utils import timezone

from accounts.models import Project
from memory.models import LoggedRequest, Webhook
from memory.services import records
from memory.services.jobs import import_jobs
from memory.services.projects import deletion, doctor, files, totals
from memory.services.usage import buffers, log_retention
from memory.services.webhooks import deliveries
from quoth.engine.recall.index import saved
from quoth.types.errors import NotFound


def test_a_memory_in_use_stays_open_when_others_push_it_out(project, monkeypatch):
    monkeypatch.setattr(files, "MOST_OPEN", 1)
    with files.OPEN.use(project.id) as held:
        for slug in "abc":
            with files.OPEN.use(Project.objects.create(name=slug, slug=slug).id) as passing:
                passing.remember("Passing through.")
        held.remember("Still here.")
        assert len(list(files.folder().glob("*-wal"))) == 1


def test_deleting_a_project_removes_its_file_and_keys(api, operator):
    records.add(operator, {"records": [{"text": "I keep bees."}]})
    (index := saved.folder_of(files.path_of(operator.project.id))).mkdir()
    (index / "draft").touch()
    deletion.delete(operator)
    assert list(files.folder().iterdir()) == []
    assert api.get("status").status_code == 401


def test_a_request_that_its_projects_deletion_overtook_does_not_bring_the_file_back(operator):
    deletion.delete(operator)
    with pytest.raises(NotFound, match="deleted"):
        records.add(operator, {"records": [{"text": "I keep bees."}]})
    assert doctor.readiness(operator).status == "unready"
    assert files.stored_projects() == []


class TestAProjectWithAFaultThatNobodyForesaw:
    @pytest.fixture(autouse=True)
    def broken(self, api, api_with, other_project):
        """It comes first in every order, and its faults are none of Quoth's own errors."""
        broken = Project.objects.create(
            id=UUID(int=0), organization=other_project.organization, name="A", slug="a"
        )
        for key in api_with("admin", project=broken), api:
            key.remember("I keep bees.", user_id="ana")
        files.OPEN.close_idle()
        with closing(apsw.Connection(str(files.path_of(broken.id)))) as db:
            db.execute("ALTER TABLE users RENAME pseudonym TO other; DROP TABLE settings")
        return broken

    def test_does_not_stop_the_chores_of_others(self, broken, project, caplog):
        done = []
        files.in_every_memory("retention", lambda memory: done.append(memory.settings()))
        assert len(done) == 1
        assert f"of project {broken.id}" in caplog.text

    def test_does_not_stop_the_usage_of_others_being_counted_and_pruned(self, api, project):
        assert api.get("usage").json()["total"]["records"] == 1
        buffers.flush_all()
        logged = LoggedRequest.objects.filter(project=project)
        assert logged.update(at=timezone.now() - timedelta(days=4000))
        log_retention.prune_logs()
        assert not logged.exists()

    def test_does_not_stop_the_webhooks_and_imports_of_others(self, broken, caplog):
        Webhook.objects.create(project=broken, url="https://hooks.invalid", cursor=0)
        assert deliveries.start_due() == []
        import_jobs.Importer()()
        assert f"Imports of project {broken.id}" in caplog.text

    def test_is_counted_as_unreadable(self):
        found = totals.take()
        assert (found.projects, found.unreadable) == (2, 1)


def test_only_the_latest_projects_keep_their_pages_in_memory(project, monkeypatch):
    monkeypatch.setattr(files, "MOST_WARM", 1)
    other = Project.objects.create(name="Other", slug="other")
    for one in (project, other):
        with files.OPEN.use(one.id) as memory:
            memory.remember("I keep bees.")
    before = apsw.memory_used()
    files.OPEN.cool_down()
    assert 300_000 < before - apsw.memory_used() < 1_200_000  # An empty project has 600 kB.
    with files.OPEN.use(project.id) as memory:
        assert memory.recall("bees").hits
