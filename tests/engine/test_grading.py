import json

import pytest

from quoth.engine.evaluations import grading
from quoth.types.evaluations import BadCases
from tests.engine.erasure.test_erasure import on_disk
from tests.support.examiner import examiner
from tests.support.providers import KEY, NAME, completion, error, provider, search  # noqa: F401

WHY = {"reason": "Asked"}
CITY, DOGS, SHOES = "Where have I moved?", "What does my sister breed?", "Which shoes fit me?"
TEXTS = {
    "city": "I moved to Porto, and I don't miss Leeds.",
    "dogs": "My sister breeds greyhounds.",
    "size": "Anything in a 39 is right.",
}
RIGHT = {CITY: ("To Porto.", "moved to Porto"), DOGS: ("greyhounds", "breeds greyhounds")}


def case(query, answer=None, *expected, **more):
    given = {"query": query, "user_id": "ana", "expected_answer": answer}
    return given | {"expected": list(expected)} | more


def grades(memory, done, **options):
    return {o.case.query: o.grade for o in memory.outcomes(done.id, **options).results}


@pytest.fixture
def model(memory, provider):  # noqa: F811
    provider.ids = {
        k: memory.remember(t, user_id="ana", external_id=k).id for k, t in TEXTS.items()
    }
    memory.configure(mode="intelligence", compiler=NAME)
    provider.default = examiner(RIGHT)
    return provider


@pytest.mark.parametrize("named", [True, False])
def test_a_missed_excerpt_is_told_from_a_misread_one(memory, model, named):
    model.define(input_price=1000, output_price=0)
    model.default = examiner(RIGHT | {CITY: ("To Leeds.", "miss Leeds")})
    cases = [(CITY, "Porto", "city"), (DOGS, "greyhounds", "dogs"), (SHOES, "39", "size")]
    cases.append(("Which shoes fit my sister?", "39", "size"))
    memory.add_cases(cases=[case(*one[: 2 + named]) for one in cases])
    done = memory.start_evaluation()
    assert list(grades(memory, done).values()) == ["missed", "missed", "correct", "misread"]
    assert (done.accuracy, done.recall, done.mrr) == (0.25, *[0.5 if named else None] * 2)
    assert (done.grades.missed, done.grades.misread, done.grades.problem) == (2, 1, None)
    (wrong,) = memory.outcomes(done.id, only="misread").results
    assert (wrong.answer, wrong.reason) == ("To Leeds.", "It says To Leeds..")
    assert any("excerpts" in shown for shown in model.shown) != named
    (line,) = memory.ledger().results
    assert (line.purpose, line.spending.calls) == ("evaluation", len(model.bodies))
    assert done.grades.tokens == line.spending.tokens
    assert done.grades.cost_usd == pytest.approx(0.1 * len(model.bodies))
    assert memory.runs().results == []


def test_the_wrong_passage_of_the_right_record_is_a_miss(memory, model):
    filler = " ".join(f"Item {n} of the agenda was noted." for n in range(300))
    memory.remember(f"The gate was painted. {filler} It is teal.", user_id="ana", external_id="m")
    memory.add_cases(cases=[case("How was the gate painted?", "teal", "m")])
    done = memory.start_evaluation()
    assert (done.recall, done.grades.missed) == (1, 1)


def test_evidence_from_a_further_search_was_not_missed(memory, model):
    model.will_answer(search("anything right"))
    memory.add_cases(cases=[case(SHOES, "39", "size")])
    done = memory.start_evaluation()
    assert (done.recall, done.grades.misread) == (0, 1)


def test_where_there_is_no_answer_only_saying_so_is_right(memory, model):
    cat, son = "What does my cat breed?", "Where has my son moved?"
    model.default = examiner({cat: RIGHT[DOGS], son: ("That is not known.", "I moved")})
    memory.add_cases(
        cases=[
            case(SHOES, "There is no answer."),
            *(case(q, unanswerable=True) for q in (cat, son)),
        ]
    )
    done = memory.start_evaluation()
    assert grades(memory, done) == {SHOES: "correct", cat: "misread", son: "correct"}


def test_a_change_of_answer_counts_and_a_failure_between_hides_none(memory, model):
    memory.add_cases(cases=[case(CITY, "Porto", "city"), case(DOGS, "greyhounds")])
    model.default = examiner({CITY: RIGHT[CITY]})
    memory.start_evaluation()
    model.default = error(500)
    failed = memory.start_evaluation()
    assert (failed.better, failed.worse, failed.accuracy, failed.recall) == (0, 0, None, 1)
    model.default = examiner({DOGS: RIGHT[DOGS]})
    done = memory.start_evaluation()
    changed = memory.outcomes(done.id, only="changed").results
    assert [(o.grade_before, o.grade, o.change) for o in changed] == [
        ("misread", "correct", "better"),
        ("correct", "misread", "worse"),
    ]


def test_nothing_is_spent_without_expected_answers_or_when_told_not_to(memory, model):
    memory.add_cases(cases=[case(CITY, None, "city")])
    assert memory.start_evaluation().grades is None
    memory.add_cases(cases=[case(DOGS, "greyhounds")])
    done = memory.start_evaluation(answers=False)
    assert (done.grades, done.recall, model.bodies) == (None, 1, [])


def test_private_mode_measures_recall_and_says_why_not_accuracy(memory, model):
    memory.configure(mode="private")
    memory.add_cases(cases=[case(CITY, "Porto", "city")])
    done = memory.start_evaluation()
    assert (done.status, done.recall, done.accuracy, model.bodies) == ("complete", 1, None, [])
    assert (done.grades.cause, "Private mode" in done.grades.problem) == ("no_model", True)
    assert "Private mode" in memory.outcomes(done.id, only="ungraded").results[0].reason


@pytest.mark.parametrize("step", ["answer", "judge"])
@pytest.mark.parametrize("replies", [[error(500)], ["Yes!"] * 2, [completion("{", "length")] * 2])
def test_a_failure_is_no_wrong_answer_and_is_resumed(memory, model, replies, step):
    memory.add_cases(cases=[case(CITY, "Porto"), case(DOGS, "greyhounds")])
    model.will_answer(*[model.default] * (step == "judge"), *replies)
    done = memory.start_evaluation()
    assert (done.accuracy, done.grades.ungraded, done.grades.cause) == (1, 1, "failure")
    assert KEY not in done.grades.problem
    done = memory.resume_evaluation(done.id)
    assert (done.grades.correct, done.grades.problem) == (2, None)
    assert len(model.bodies) == 4 + len(replies)
    assert memory.resume_evaluation(done.id) == done


def test_a_provider_that_is_down_is_not_called_for_every_case(memory, model):
    memory.add_cases(cases=[case(f"{CITY} {n}", "Porto") for n in range(6)])
    model.default = error(500)
    done = memory.start_evaluation()
    assert (done.grades.ungraded, len(model.bodies)) == (6, 3)
    memory.resume_evaluation(done.id)
    assert len({shown["question"] for shown in model.shown}) == 6


def test_a_short_rate_limit_is_waited_out(memory, model, monkeypatch, set_clock):
    monkeypatch.setattr(grading.waits, "sleep", lambda seconds: set_clock(seconds=seconds))
    memory.add_cases(cases=[case(CITY, "Porto")])
    model.will_answer(error(429, headers={"Retry-After": "20"}))
    assert memory.start_evaluation().accuracy == 1


def test_a_cap_that_is_reached_midway_repeats_no_paid_call(memory, model):
    memory.add_cases(cases=[case(CITY, "Porto"), case(DOGS, "greyhounds")])
    memory.configure(token_cap=5000)
    model.will_answer(completion(search("Leeds"), prompt_tokens=4900))
    done = memory.start_evaluation()
    assert (done.accuracy, done.grades.ungraded, done.grades.cause) == (None, 2, "cap")
    memory.configure(token_cap=None)
    assert memory.resume_evaluation(done.id).accuracy == 1
    assert len({json.dumps(shown) for shown in model.shown}) == len(model.shown) == 5


@pytest.mark.parametrize("state", ["graded", "half paid for", "being answered", "being judged"])
@pytest.mark.parametrize("erased", ["record", "user"])
def test_what_the_model_said_is_erased_with_its_sources(memory, model, tmp_path, state, erased):
    def erase(shown=None):
        memory.erase(**WHY, **{"user_id": "ana"} if erased == "user" else {"ids": [source]})
        model.default = examiner({})
        return shown and reply(shown)

    source, reply = model.ids["city"], examiner({CITY: ("To zqxwombat.", "moved to Porto")})
    memory.add_cases(cases=[case(CITY, "Lisbon"), case("Tea?", "No", user_id="bo")])
    scripts = {"half paid for": [reply, error(500)], "being judged": [reply, erase]}
    model.will_answer(*(scripts | {"being answered": [erase]}).get(state, []))
    model.default = reply
    done = memory.start_evaluation()
    if not state.startswith("being"):
        assert on_disk(tmp_path, "zqxwombat")
        erase()
    assert not on_disk(tmp_path, "zqxwombat")
    assert memory.evaluation(done.id).status == "complete"


def test_a_case_goes_with_the_record_that_proved_to_hold_its_answer(memory, model, tmp_path):
    memory.add_cases(cases=[case(DOGS, "greyhounds"), case(CITY, "Porto")])
    memory.start_evaluation()
    memory.forget(model.ids["dogs"])
    assert [one.query for one in memory.cases().results] == [CITY]
    assert not on_disk(tmp_path, "greyhounds")


def test_an_answer_is_hidden_with_its_source_and_exported_with_its_user(memory, model):
    memory.add_cases(cases=[case(CITY, "Porto")])
    done = memory.start_evaluation()
    memory.revoke(model.ids["city"], **WHY)
    (outcome,) = memory.outcomes(done.id).results
    assert (outcome.grade, outcome.answer, outcome.reason) == ("correct", None, None)
    lines = [json.loads(line) for line in b"".join(memory.export(user_id="ana")).splitlines()]
    (exported,) = [line for line in lines if line.get("type") == "case"]
    assert (exported["expected_answer"], "To Porto." in exported["answers"]) == ("Porto", True)


def test_expected_answers_are_checked_redacted_and_replaced(memory, model):
    given = [
        case("a"),
        case("b", "Porto", unanswerable=True),
        case("c", "Porto"),
        case("c", "Leeds"),
        case("d", "Porto", parameters={"token_budget": 500_000}),
        case("e", " "),
    ]
    with pytest.raises(BadCases) as refused:
        memory.add_cases(cases=given)
    assert sorted(refused.value.faults) == [0, 1, 3, 4, 5]
    twice = [case("card", "It is 4111 1111 1111 1111."), case("card", None, "city")]
    (saved,) = set(memory.add_cases(cases=twice).ids)
    assert memory.case(saved).expected_answer.startswith("It is [")
    memory.add_cases(cases=twice[1:])
    assert (memory.case(saved).expected_answer, memory.cases().with_answers) == (None, 0)
