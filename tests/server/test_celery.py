"""A real server, Redis and Celery worker. Unless a test says so, the worker cannot see the data."""

import json
from base64 import urlsafe_b64decode, urlsafe_b64encode
from itertools import count
from pathlib import Path
from uuid import uuid4

import httpx
import pytest
from click.testing import CliRunner

from memory.services.jobs.broker import queue_of
from quoth import __version__
from quoth.cli.app import app
from tests.support.providers import NAME, SlowModel
from tests.support.server import Server, eventually
from tests.support.workers import RedisServer, Worker

TOKEN = "a-worker-token-of-32-characters!"
NUMBERS = count()


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    with RedisServer(tmp_path_factory.mktemp("redis")) as running:
        yield running


@pytest.fixture(scope="module")
def model():
    with SlowModel() as running:
        yield running


@pytest.fixture(scope="module")
def site(tmp_path_factory, redis, model, default_model):
    with Server(
        tmp_path_factory.mktemp("site"),
        QUOTH_EMBEDDING_MODEL=default_model,
        QUOTH_REDIS_URL=redis.url,
        QUOTH_WORKER_TOKEN=TOKEN,
        QUOTH_JOB_LEASE_SECONDS="4",
        **model.environment,
    ) as running:
        yield running


def intelligent_project(site, name):
    with site.client(site.create_project(name)[1]) as client:
        chosen = {"mode": "intelligence", "compiler": NAME, "capture": "manual"}
        client.patch("/settings", json=chosen).raise_for_status()
        yield client


@pytest.fixture(scope="module")
def api(site):
    yield from intelligent_project(site, "First")


@pytest.fixture(scope="module")
def other_api(site):
    yield from intelligent_project(site, "Second")


@pytest.fixture(scope="module")
def shared_worker(tmp_path_factory, site):
    """Starting one takes seconds, so tests leave it as they please."""
    folder = tmp_path_factory.mktemp("worker")
    elsewhere = {"QUOTH_DATA_DIR": str(folder / "data"), "QUOTH_URL": site.url}
    worker = Worker(folder, site.environment | elsewhere, hidden=site.data)
    yield worker
    worker.stop()


@pytest.fixture
def worker(shared_worker):
    return shared_worker if shared_worker.is_running else shared_worker.start()


def write(api, notes=1):
    """Documents are embedded, and not compiled."""
    texts = [f"The zebra is number {next(NUMBERS)}." for _ in range(notes)]
    records = [{"text": text, "kind": "document"} for text in texts]
    api.post("/records", json={"records": records}).raise_for_status()


def tell(api, city, user):
    record = {"text": f"I live in {city}.", "user_id": user}
    api.post("/records", json={"records": [record]}).raise_for_status()


def facts(api, user):
    found = api.get("/records", params={"kind": "fact", "user_id": user, "status": "all"})
    return [record["text"] for record in found.raise_for_status().json()["results"]]


def is_embedded(api):
    embeddings = api.get("/status").json()["embeddings"]
    return embeddings["embedded"] == embeddings["passages"] > 0


def is_done(api):
    return api.get("/status").json()["jobs"] == {"pending": 0, "failed": 0} and is_embedded(api)


def wake_ups(redis):
    """The arguments of each message that waits for an embedding worker."""
    messages = [json.loads(one) for one in redis.client.lrange(queue_of("embed"), 0, -1)]
    return [json.loads(urlsafe_b64decode(one["body"]))[0] for one in messages]


def post(site, route, *, token=TOKEN, version=__version__, **body):
    headers = {"Authorization": f"Bearer {token}", "Quoth-Version": version}
    url = f"{site.url}/internal/jobs/{route}"
    return httpx.post(url, json=body, headers=headers, timeout=60, trust_env=False)


def test_keys_and_worker_tokens_do_not_stand_in_for_each_other(site, api):
    key = api.headers["Authorization"].removeprefix("Bearer ")
    for route in ("hello", "claim", "renew", "commit", "fail"):
        assert post(site, route, token=key).status_code == 401
    with site.client(TOKEN) as as_worker:
        assert as_worker.get("/status").status_code == 401
    assert post(site, "hello").status_code == 200
    assert post(site, "hello", version="0.0.1").status_code == 409


def test_a_worker_with_the_wrong_token_says_so_and_exits(site, redis):
    given = {"QUOTH_REDIS_URL": redis.url, "QUOTH_URL": site.url, "QUOTH_WORKER_TOKEN": "x" * 32}
    done = CliRunner().invoke(app, ["worker"], env=given)
    assert done.exit_code == 1
    assert "takes the server's QUOTH_WORKER_TOKEN" in done.stderr


def test_a_claim_on_a_deleted_project_does_not_bring_it_back(site):
    project = str(uuid4())
    reply = post(site, "claim", worker="test", project=project, lane="compile")
    assert reply.json()["ticket"] is None
    assert not list(site.data.rglob(f"{project}*"))


def test_jobs_wait_for_a_worker_and_only_a_sound_commit_counts(
    site, api, redis, shared_worker, default_model
):
    shared_worker.stop()
    redis.client.flushall()
    write(api)
    ((project, named),) = eventually(lambda: wake_ups(redis))
    assert (site.data / "projects" / f"{project}.db").exists()
    assert named == default_model
    redis.client.flushall()
    assert eventually(lambda: wake_ups(redis)) == [[project, named]]
    assert not is_embedded(api)
    assert "No worker is answering" in site.log

    def claim():
        asked = {"worker": "test", "project": project, "lane": "embed", "model": named}
        return post(site, "claim", **asked).json()["ticket"]

    def commit(ticket, dimensions=384):
        vector = urlsafe_b64encode(b"\x01" * dimensions).decode()
        result = dict.fromkeys(json.loads(ticket["task"])["texts"], vector)
        return post(site, "commit", ticket=ticket, result=result).json()

    abandoned = claim()
    assert "384 dimensions" in commit(abandoned, 383)["error"]["message"]
    assert commit(abandoned | {"project": str(uuid4())})["error"]["field"] == "ticket"
    assert commit(abandoned | {"task": abandoned["task"] + " "})["error"]["field"] == "ticket"
    taken_over = eventually(claim)
    assert [commit(one)["stored"] for one in (abandoned, taken_over, taken_over)] == [0, 1, 0]
    assert is_done(api)
    assert wake_ups(redis) == [[project, named]]


def test_a_worker_elsewhere_embeds_a_backlog_with_no_data_folder(site, api, worker):
    assert list((site.data / "projects").iterdir())
    assert not list(Path(f"/proc/{worker.process.pid}/root{site.data}").iterdir())
    write(api, 150)
    eventually(lambda: is_done(api))
    assert not (worker.folder / "data").exists()


def test_writes_go_on_while_redis_is_down_and_their_jobs_follow(site, api, worker, redis):
    redis.stop()
    try:
        write(api, 3)
        eventually(lambda: "Redis cannot be used" in site.log)
        assert api.post("/recall", json={"query": "zebra"}).json()["hits"]
        assert not is_embedded(api)
    finally:
        redis.start()
    eventually(lambda: is_done(api))


def test_a_workers_result_is_refused_after_a_stop_and_its_job_waits_for_a_resume(
    api, other_api, worker, model
):
    def latest():
        return api.get("/automations/compiling").json()["latest"]

    model.ready.clear()
    tell(api, "Slowville", "cleo")
    eventually(lambda: "Slowville" in model.asked)
    assert api.post("/automations/compiling/stop").json()["ended"] == [latest()["id"]]
    model.ready.set()
    eventually(lambda: latest()["cost"]["calls"])
    tell(other_api, "Braga", "cleo")  # The worker is free, and passes the paused project over.
    eventually(lambda: facts(other_api, "cleo"))
    assert (latest()["outcome"], facts(api, "cleo")) == ("stopped", [])
    api.post("/automations/compiling/resume").raise_for_status()
    assert eventually(lambda: facts(api, "cleo")) == ["The user lives in Slowville."]
    model.asked.clear()


def test_a_hung_job_holds_up_no_other_and_takes_effect_once_when_its_worker_is_killed(
    site, api, other_api, worker, redis, model
):
    model.ready.clear()
    tell(api, "Slowville", "ana")
    eventually(lambda: "Slowville" in model.asked)
    tell(other_api, "Porto", "bram")
    write(api)
    eventually(lambda: is_embedded(api) and is_done(other_api))
    assert facts(other_api, "bram") == ["The user lives in Porto."]

    worker.kill()
    redis.client.flushall()
    write(api)
    asked = len(model.asked)
    # Its successor is on the server's machine, where it needs neither address nor token.
    worker.start(QUOTH_DATA_DIR=str(site.data), QUOTH_URL="", QUOTH_WORKER_TOKEN="")
    eventually(lambda: "Slowville" in model.asked[asked:])
    model.ready.set()
    eventually(lambda: is_done(api))
    assert facts(api, "ana") == ["The user lives in Slowville."]
    assert worker.stop() == 0
