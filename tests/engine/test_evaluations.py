import pytest

from quoth.engine.db.access import Actor
from quoth.engine.evaluations import store as evaluations
from quoth.engine.served import ServedMemory
from quoth.types.errors import Conflict, Forbidden
from quoth.types.evaluations import BadCases
from tests.engine.erasure.test_erasure import on_disk

WHY = {"reason": "Asked"}
TEXTS = {"cat": "I adopted a cat.", "tea": "I drink green tea.", "tax": "The tax is due."}


def case(query, *expected, **parameters):
    return {"query": query, "user_id": "ana", "expected": list(expected), "parameters": parameters}


@pytest.fixture
def ids(memory):
    return {k: memory.remember(t, user_id="ana", external_id=k).id for k, t in TEXTS.items()}


def test_recall_and_mrr_are_means_over_the_cases(memory, ids):
    memory.remember("Green tea is a green leaf tea.", user_id="ana", external_id="leaf")
    second = memory.recall("green tea", user_id="ana").hits[1].record_id
    memory.add_cases(cases=[case("cat", "cat", "tax"), case("green tea", second), case("x", "tea")])
    done = memory.start_evaluation()
    assert (done.status, done.cases, done.mode) == ("complete", 3, "keywords")
    assert (done.recall, done.mrr) == ((0.5 + 1 + 0) / 3, (1 + 0.5 + 0) / 3)
    assert memory.start_evaluation(limit=1).recall == pytest.approx(0.5 / 3, abs=1e-6)
    assert memory.runs().results == []


def test_it_says_which_cases_changed(memory, ids):
    memory.revoke(ids["tea"], **WHY)
    memory.add_cases(cases=[case(name, name) for name in TEXTS])
    memory.start_evaluation()
    memory.restore(ids["tea"], **WHY)
    memory.revoke(ids["cat"], **WHY)
    memory.add_cases(cases=[case("new", "tax")])
    done = memory.start_evaluation()
    changed = memory.outcomes(done.id, only="changed").results
    assert [(o.case.query, o.change) for o in changed] == [("tea", "better"), ("cat", "worse")]
    assert (done.better, done.worse, changed[1].case.expected[0].text) == (1, 1, None)


def test_each_bad_case_is_named_and_none_is_added(memory, ids):
    memory.remember("Again.", user_id="ana", session_id="s", external_id="tea")
    given = [
        case("cat", "cat"),
        case("cat", "dog"),
        case("tea", "tea"),
        case("cat", "cat") | {"user_id": "bo"},
        case("cat", "cat", filters={"colour": "grey"}),
        case("cat", "cat", explain=True),
        "cat",
        case("tea", "tea", session_id="s"),
    ]
    with pytest.raises(BadCases) as refused:
        memory.add_cases(cases=given)
    assert sorted(refused.value.faults) == [1, 2, 3, 4, 5, 6]
    assert "cases[2]: expected: tea is the external id of 2 records" in str(refused.value)
    assert memory.cases().count == 0


def test_adding_a_question_again_replaces_what_it_expects(memory, ids):
    first = memory.add_cases(cases=[case("pets", "tea"), case("pets", "tax")])
    assert len(memory.case(first.ids[0]).expected) == 2
    again = memory.add_cases(cases=[case("pets", "cat")])
    assert (again.added, again.existing, again.ids[0]) == (0, 1, first.ids[0])
    assert [record.record_id for record in memory.case(again.ids[0]).expected] == [ids["cat"]]


def test_a_case_keeps_its_latest_limit_and_is_counted_once(memory, ids):
    added = memory.add_cases(cases=[case("cat", "cat"), case("cat", "cat", limit=3)])
    assert (added.added, memory.case(added.ids[0]).question()["limit"]) == (1, 3)
    assert memory.start_evaluation().cases == 1


def test_a_saved_run_is_asked_as_it_was_and_when_it_was(memory, ids):
    trace = memory.trace("rest", query="cat", user_id="ana", limit=3, filters={"role": "user"})
    memory.keep_runs([trace])
    saved = memory.save_case(trace.recall.id, expected=[ids["cat"]])
    assert (saved.user_id, set(saved.parameters)) == ("ana", {"filters", "limit", "now"})
    assert memory.start_evaluation().recall == 1
    memory.configure(keep_query_text=False)
    with pytest.raises(Conflict):
        memory.save_case(trace.recall.id, expected=[ids["cat"]])


def test_it_resumes_where_it_stopped_and_survives_a_deleted_case(memory, ids, path, monkeypatch):
    monkeypatch.setattr(evaluations, "CASES_PER_STEP", 1)
    added = memory.add_cases(cases=[case(name, name) for name in TEXTS])
    with ServedMemory(path, embedding_model="none", on_jobs=lambda: None) as server:
        started = server.start_evaluation()
        server.advance_evaluations()
    assert (started.status, memory.evaluation(started.id).done) == ("pending", 1)
    memory.delete_case(added.ids[1])
    memory.add_cases(cases=[case("later", "cat")])
    while memory.advance_evaluations():
        pass
    assert [o.case.query for o in memory.outcomes(started.id).results] == ["tax", "cat"]
    assert (memory.evaluation(started.id).cases, memory.evaluation(started.id).recall) == (2, 1)


def test_it_waits_for_earlier_records_to_be_embedded(path, default_model):
    with ServedMemory(path, embedding_model=default_model, on_jobs=lambda: None) as server:
        server.remember(TEXTS["cat"], user_id="ana", external_id="cat")
        server.add_cases(cases=[case("my kitten", "cat")])
        started = server.start_evaluation()
        assert server.advance_evaluations() is False
        server.run_jobs()
        while server.advance_evaluations():
            pass
        done = server.evaluation(started.id)
    assert (done.mode, done.recall) == ("hybrid", 1)


def test_one_that_fails_says_so_and_holds_up_no_other(memory, ids, monkeypatch):
    memory.add_cases(cases=[case("cat", "cat")])
    with monkeypatch.context() as patch:
        patch.setattr(memory._recaller, "recall", lambda *given: 1 / 0)
        failed = memory.start_evaluation()
    assert (failed.status, failed.recall) == ("failed", None)
    assert memory.start_evaluation().recall == 1


@pytest.mark.parametrize("erased", ["the expected record", "the query as a record", "the user"])
def test_erasure_takes_a_case_with_its_outcomes(erased, memory, ids, tmp_path):
    shared = memory.remember("Cats are welcome.", shared=True).id
    said = memory.remember("cat zqxwombat", user_id="cy").id
    doomed = case("cat zqxwombat", shared) | {"user_id": "cy"}
    memory.add_cases(cases=[doomed, case("tea", "tea")])
    done = memory.start_evaluation()
    if erased == "the query as a record":
        memory.forget(said)
    else:
        with memory._database.write() as db:  # So that only the case holds these words.
            db.execute("DELETE FROM records WHERE id = ?", (said,))
        memory.erase(**WHY, **{"user_id": "cy"} if erased == "the user" else {"ids": [shared]})
    assert [outcome.case.query for outcome in memory.outcomes(done.id).results] == ["tea"]
    assert not on_disk(tmp_path, "zqxwombat")


def test_a_limited_actor_sees_no_cases_and_none_means_no_evaluation(memory):
    with pytest.raises(Forbidden):
        memory.acting_as(Actor(user_id="ana")).cases()
    with pytest.raises(Conflict, match="no cases"):
        memory.start_evaluation()
