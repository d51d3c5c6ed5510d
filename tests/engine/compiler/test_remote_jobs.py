"""Compile jobs that are computed in another process."""

import json

import pytest

from quoth.engine.compiler import remote_jobs
from quoth.engine.compiler.calls import compute
from quoth.engine.jobs import store as jobs
from quoth.types.common import clock
from quoth.types.errors import InvalidInput
from tests.support.providers import NAME, SlowModel

NOBODY = {"record_id": "00000000-0000-4000-8000-000000000000", "type": "derived_from"}


@pytest.fixture
def task(memory, monkeypatch):
    """The first of two jobs."""
    with SlowModel() as model:
        for name, value in model.environment.items():
            monkeypatch.setenv(name, value)
        memory.remember_many([{"text": "I live in Porto.", "user_id": user} for user in "ab"])
        memory.configure(mode="intelligence", compiler=NAME)
        memory.backfill()
        yield json.loads(json.dumps(memory.remote_compiling.claim("remote")))


def test_a_project_has_one_job_out_for_as_long_as_its_lease_is_renewed(memory, task, monkeypatch):
    def pass_most_of_a_lease():
        later = clock.now() + jobs.LEASE_SECONDS * clock.SECOND * 3 // 4
        monkeypatch.setattr(clock, "now", lambda: later)

    for _ in range(3):
        pass_most_of_a_lease()
        assert memory.remote_compiling.claim("other") is None
        assert memory.remote_compiling.renew(task)
    pass_most_of_a_lease()
    pass_most_of_a_lease()
    assert not memory.remote_compiling.renew(task)
    assert memory.remote_compiling.claim("other")["attempt"] == 2


def test_a_result_must_keep_to_its_shape_its_size_and_its_job(task):
    right = json.loads(json.dumps(compute(task)))
    (fact,) = right["records"]
    remote_jobs.check(task, right)
    for change, cause in [
        ({"calls": [{"input_tokens": -1}]}, r"result\.calls\.0\.input_tokens"),
        ({"problem": {"message": "No", "remedy": "panic"}}, r"result\.problem\.remedy"),
        ({"answer": {"facts": "x" * remote_jobs.MOST_BYTES}}, "at most"),
        ({"records": [fact | {"text": ""}]}, "must not be empty"),
        ({"records": [fact | {"user_id": "someone"}]}, "their owner"),
        ({"records": [fact | {"shared": True}]}, "their owner"),
        ({"records": [fact | {"links": [NOBODY]}]}, "the job's records"),
        ({"verdicts": [[1, 999, "duplicate"]]}, "about the job's records"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            remote_jobs.check(task, right | change)
