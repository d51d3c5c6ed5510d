import pytest

from quoth.engine.db.access import Actor
from quoth.types.errors import NotFound


def rules(memory, record_id, query="cat", **options):
    verdict = memory.why_not(record_id=record_id, query=query, **options)
    returned = memory.recall(query, **options)
    assert verdict.returned == any(x.record_id == record_id for x in returned.hits + returned.facts)
    return [obstacle.rule for obstacle in verdict.obstacles]


@pytest.mark.parametrize(
    ("written", "asked", "expected"),
    [
        ({}, {}, []),
        ({"user_id": "ana"}, {}, ["user"]),
        ({"user_id": "ana"}, {"all_users": True}, []),
        ({"shared": True}, {"include_shared": False}, ["shared"]),
        ({"shared": True}, {"include_shared": False, "all_users": True}, ["shared"]),
        ({"scope": "billing"}, {}, ["scope"]),
        ({"agent_id": "a"}, {"agent_id": "b"}, ["agent"]),
        ({"workspace": "a"}, {"workspace": "b", "agent_id": "b"}, ["workspace"]),
        ({}, {"session_id": "s"}, ["session"]),
        ({}, {"as_of": "2020-01-01"}, ["as_of"]),
        ({}, {"filters": {"role": "tool"}}, ["filter"]),
        ({"expires_at": "2020-01-01"}, {}, ["status"]),
        ({}, {"exclude": {"texts": ["I adopted a cat."]}}, ["excluded"]),
        ({}, {"min_score": 1.0}, ["min_score"]),
        ({}, {"query": "cat tax ledger invoice audit payroll refund quarter"}, ["relevance"]),
        ({"user_id": "ana", "scope": "billing"}, {"user_id": "bo"}, ["user", "scope"]),
    ],
)
def test_each_rule_is_named(written, asked, expected, memory):
    assert rules(memory, memory.remember("I adopted a cat.", **written).id, **asked) == expected


def test_a_hidden_source_is_named(memory):
    source = memory.remember("I adopted a cat.").id
    links = [{"type": "derived_from", "record_id": source}]
    fact = memory.remember("Has a cat.", kind="fact", links=links).id
    assert rules(memory, fact) == []
    memory.revoke(source, reason="Wrong")
    assert (rules(memory, source), rules(memory, fact)) == (["status"], ["source_hidden"])


def test_a_record_below_the_limit_gets_its_rank_and_score(memory):
    memory.remember_many([{"text": f"Cat number {n} sleeps."} for n in range(5)])
    last = memory.recall("cat").hits[-1]
    verdict = memory.why_not(record_id=last.record_id, query="cat", limit=2)
    assert (verdict.obstacles[0].rule, verdict.rank, verdict.score) == ("limit", 5, last.score)
    assert verdict.in_context


def test_it_tells_nothing_of_a_record_that_the_actor_may_not_read(memory):
    other = memory.remember("I adopted a cat.", user_id="bo").id
    with pytest.raises(NotFound):
        memory.acting_as(Actor(user_id="ana")).why_not(record_id=other, query="cat")


def test_a_record_far_behind_the_rest_has_no_rank(memory):
    memory.remember_many([{"text": f"Cat {n}.", "session_id": f"s{n}"} for n in range(210)])
    assert rules(memory, memory.remember("Tax is due.").id) == ["no_match"]
