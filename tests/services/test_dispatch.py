import threading
from uuid import uuid4

import pytest

from memory.services.jobs import dispatch, worker_status
from memory.services.jobs.broker import Broker, Presence, queue_of
from quoth.engine.jobs.methods import COMPILING
from quoth.types.jobs import Work
from tests.support.workers import RedisServer

EMBEDDING = Work("embed", "letters")


@pytest.fixture
def redis(tmp_path, settings):
    with RedisServer(tmp_path) as running:
        settings.QUOTH_REDIS_URL = running.url
        yield running


@pytest.fixture
def dispatcher(redis):
    return dispatch.Dispatcher(threading.Event())


def send(dispatcher, *projects):
    for project in projects:
        dispatcher.offer(project, EMBEDDING)
    dispatcher.send()


def test_a_queue_holds_each_project_once_and_is_filled_again_after_a_flush(
    redis, dispatcher, monkeypatch
):
    monkeypatch.setattr(dispatch, "RESEND_SECONDS", 0)
    projects = [uuid4() for _ in range(3)]
    for known in (1, 2, 3, 3, 3):
        send(dispatcher, *projects[:known])
        assert redis.client.llen(queue_of("embed")) == known
    redis.client.flushall()
    send(dispatcher, *projects)
    assert redis.client.llen(queue_of("embed")) == 3


def test_a_wake_up_that_came_to_nothing_is_not_repeated_at_once(redis, dispatcher, monkeypatch):
    monkeypatch.setattr(dispatch, "RESEND_SECONDS", 3600)
    project = uuid4()
    send(dispatcher, project)
    assert redis.client.rpop(queue_of("embed"))
    send(dispatcher, project)
    assert redis.client.llen(queue_of("embed")) == 0
    monkeypatch.setattr(dispatch, "last_write", lambda project: (1, 1))
    send(dispatcher, project)
    assert redis.client.llen(queue_of("embed")) == 1


def test_status_and_the_doctor_name_what_is_missing(redis, dispatcher, monkeypatch):
    def seen():
        dispatcher.watch()
        found = worker_status.status()
        assert worker_status.check().status == ("ok" if found.status == "ok" else "failed")
        return found.status, found.workers

    monkeypatch.setattr(dispatch, "NEEDED_SECONDS", 3600)
    broker = Broker(redis.url)
    assert seen() == ("no_worker", 0)
    broker.announce(Presence("gpu", "embed"))
    assert seen() == ("ok", 1)
    dispatcher.offer(uuid4(), COMPILING)
    assert seen() == ("no_worker", 1)
    assert "--lane compile" in worker_status.status().fix
    broker.announce(Presence("other", "compile"))
    assert seen() == ("ok", 2)
    broker.announce(Presence("other", "embed", "The model e5 could not be loaded."))
    assert seen() == ("model_unavailable", 2)
    redis.stop()
    assert seen() == ("broker_down", 0)


def test_a_server_without_redis_runs_its_own_jobs_and_takes_no_worker(client):
    assert worker_status.status().status == "embedded"
    reply = client.post("/internal/jobs/hello", headers={"Authorization": "Bearer "})
    assert reply.status_code == 401
    assert "QUOTH_REDIS_URL" in reply.json()["error"]["message"]
