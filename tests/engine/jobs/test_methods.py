"""Which jobs a call takes on."""

import pytest

from quoth.engine.embeddings.embedding_jobs import compute
from quoth.engine.erasure import methods as erasure
from quoth.engine.jobs.methods import SCRUBBING
from quoth.engine.served import ServedMemory
from quoth.types.errors import InvalidInput
from quoth.types.jobs import Work
from tests.engine.embedders import LetterEmbedder

LETTERS = Work("embed", LetterEmbedder.name)
NOTES = [{"text": f"Note {n}", "user_id": "ana"} for n in range(100)]


@pytest.fixture
def served(path, monkeypatch):
    """A memory whose worker never comes, and whose erasures do not wait to be scrubbed."""
    monkeypatch.setattr(erasure, "WAIT_SECONDS", 0)
    with ServedMemory(path, embedding_model=LetterEmbedder(), on_jobs=lambda: None) as memory:
        memory.remember_many(NOTES)
        yield memory


def test_each_kind_of_work_runs_apart(served):
    served.erase(user_id="ana", reason="Asked")
    assert served.due_work() == [SCRUBBING, LETTERS]
    while served.run_job(LETTERS):
        pass
    assert served.due_work() == [SCRUBBING]
    assert served.run_jobs(most=1) == 1
    served.run_jobs()
    assert served.due_work() == []


def test_a_library_write_embeds_but_only_helps_with_anothers_erasure(served, path):
    erasure = served.erase(user_id="ana", reason="Asked")
    with ServedMemory(path, embedding_model=LetterEmbedder()) as library:
        assert library.remember_many([{"text": "Hello"}]).embedded
        assert library.erasure(erasure.id).status != "complete"
        for n in range(10):
            library.remember(f"Hello {n}")
        assert library.erasure(erasure.id).status == "complete"


def test_a_library_finishes_its_own_erasure_however_long_it_takes(served, path):
    with ServedMemory(path, embedding_model=LetterEmbedder()) as library:
        assert library.erase(user_id="ana", reason="Asked").status == "complete"


@pytest.mark.parametrize("has_vectors", [False, True])
def test_vectors_from_elsewhere_must_fit_the_job_and_the_model(served, has_vectors):
    if has_vectors:
        served.run_job(LETTERS)
    task = served.embedding.claim(LETTERS.model, "remote")
    right = compute(task, LetterEmbedder())
    first = min(right)
    served.embedding.check(task, right)
    for wrong, cause in [
        ({}, "one vector for each passage"),
        (right | {0: right[first]}, "one vector for each passage"),
        (right | {first: b""}, "26 dimensions"),
        (dict.fromkeys(right, bytes(27)), "26 dimensions"),
    ]:
        with pytest.raises(InvalidInput, match=cause):
            served.embedding.check(task, wrong)
