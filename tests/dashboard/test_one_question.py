"""A run, its replay, its saved case and its copied call are one question."""

import json
import shlex

import pytest

from memory.services import evaluations, recall
from quoth.engine.runs import traces
from quoth.types.recall import Exclusions, Question
from tests.dashboard.visiting import snippet, text_of

CARRIED = {
    "query": "What did my cat\ndo yesterday? ",
    "profile": False,
    "user_id": "ana ",
    "include_shared": False,
    "agent_id": "vet",
    "workspace": "shop",
    "session_id": "s1",
    "scopes": ["default", "a, b"],
    "filters": {"role": "user", "metadata.weight": {"gte": 2.5}},
    "limit": 3,
    "token_budget": 500,
    "context": False,
    "min_score": 0.0,
    "now": "2026-04-30T23:30:00.250000-07:00",
    "as_of": "2026-05-01T01:00:00+09:00",
    "rerank": True,
    "exclude": {
        "record_ids": ["0" * 8 + "-0000" * 3 + "-" + "0" * 12],
        "session_ids": ["s0"],
        "citations": [{"record_id": "1" * 8 + "-1111" * 3 + "-" + "1" * 12, "start": 0, "end": 4}],
    },
}
"""A value for each field that is not its default, and is awkward for a form where it can be."""
APART = {"all_users", "messages"}  # They cannot go with the rest, and have tests below.
NOT_ASKED = {"explain", "keep_query"}  # They change nothing that is returned.


@pytest.fixture(autouse=True)
def no_reranker(monkeypatch):
    monkeypatch.setattr("quoth.engine.recall.pipeline.reranker", lambda wait: None)


@pytest.fixture
def replay(visit, viewer):
    return lambda source, **typed: visit(viewer).get("lab", replay=source, **typed)


def copied(reply):
    return json.loads(shlex.split(snippet(reply, "curl-call"))[-1])


def found(result):
    return [hit.record_id for hit in result.hits]


def test_every_field_of_a_question_is_tried_here():
    assert CARRIED.keys() | APART | NOT_ASKED == Question.model_fields.keys()
    assert {*CARRIED["exclude"], "texts"} == Exclusions.model_fields.keys()
    assert Question.parse(CARRIED).model_dump(exclude_defaults=True).keys() == CARRIED.keys()


@pytest.mark.parametrize(
    "asked", [CARRIED, {"query": "cat", "all_users": True, "as_of": "2026-04-30"}]
)
def test_no_field_is_dropped(asked, operator, remember, replay, visit, viewer):
    def same(body):
        return Question.parse(body).model_dump(mode="json")

    cat = remember("I adopted a cat.", user_id="ana ")
    run = recall.recall(operator, asked).id
    first = replay(run)
    assert same(copied(first)) == same(asked)
    sent_back = visit(viewer).get("lab", **first.context["form"].as_sent())
    assert same(copied(sent_back)) == same(asked)

    case = evaluations.save_case(operator, sent_back.context["run_id"], {"expected": [cat]})
    assert same(case.question()) == same(copied(replay(case.id))) == same(asked)


def test_a_change_in_the_lab_changes_that_field_alone(operator, replay, visit, viewer):
    run = recall.recall(operator, CARRIED).id
    typed = replay(run).context["form"].as_sent() | {"limit": "7"}
    del typed["workspace"], typed["no_shared"]
    changed = CARRIED | {"limit": 7}
    del changed["workspace"], changed["include_shared"]
    assert Question.parse(copied(visit(viewer).get("lab", **typed))) == Question.parse(changed)


@pytest.mark.parametrize(
    "asked",
    [
        {"query": "cat", "exclude": {"texts": ["I adopted a cat."]}},
        {"messages": [{"text": "I adopted a cat."}, {"text": "What colour is my cat?"}]},
    ],
)
def test_what_a_chat_held_stays_out(asked, operator, remember, replay):
    held, other = (remember(text) for text in ("I adopted a cat.", "My cat is grey."))
    theirs = remember("I adopted a cat.", user_id="bo")
    first = recall.recall(operator, asked)
    again = replay(first.id, why=held)
    assert found(again.context["result"]) == found(first) == [other]
    assert "Not returned" in text_of(again)
    assert {held, theirs}.intersection(copied(again)["exclude"]["record_ids"]) == {held}
    evaluations.save_case(operator, first.id, {"expected": [held]})
    started = evaluations.start(operator, {})
    evaluations.Evaluator()()
    assert evaluations.get(operator, started.id).recall == 0


def test_a_run_that_lacks_a_part_is_not_passed_off_as_whole(operator, replay, monkeypatch):
    monkeypatch.setattr(traces, "PARAMETER_BYTES", 50)
    run = recall.recall(operator, {"query": "cat", "exclude": CARRIED["exclude"]}).id
    assert "exclusions were too large to keep" in text_of(replay(run))
    assert "result" not in replay(run).context
    assert "no longer kept" in text_of(replay("gone"))
