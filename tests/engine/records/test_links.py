import time
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from quoth.engine.db.access import Actor
from quoth.types.errors import InvalidInput, NotFound
from quoth.types.records import Link


def derive(memory, *sources, text="Ana keeps bees", **fields):
    links = [{"type": "derived_from", "record_id": source.id} for source in sources]
    return memory.remember(text, kind="fact", links=links, **fields)


def facts(memory, **options):
    return [fact.record_id for fact in memory.recall("bees", **options).facts]


def test_a_fact_cites_its_source(memory):
    source = memory.remember("I have two hives")
    derive(memory, source)
    (fact,) = memory.recall("bees").facts
    assert [citation.record_id for citation in fact.citations] == [source.id]


def test_a_link_to_a_hidden_record_is_hidden_and_cannot_be_made(memory):
    ana = memory.acting_as(Actor(user_id="ana"))
    link = Link(type="replies_to", record_id=memory.remember("Hi", user_id="bram").id)
    reply = memory.remember("Hello", user_id="ana", links=[link])
    assert (memory.get(reply.id).links, ana.get(reply.id).links) == ([link], [])
    with pytest.raises(InvalidInput, match="is not the id of a record"):
        ana.remember("Hello", links=[link])


@pytest.mark.parametrize("audience", [{"user_id": "bram"}, {"user_id": "ana", "shared": True}])
def test_a_derived_record_cannot_reach_further_than_its_source(memory, audience):
    with pytest.raises(InvalidInput, match="links"):
        derive(memory, memory.remember("I have two hives", user_id="ana"), **audience)


@pytest.mark.parametrize(
    ("source", "hiding", "showing"),
    [
        ({"scope": "private"}, {}, {"scopes": ["default", "private"]}),
        ({"agent_id": "red"}, {"agent_id": "blue"}, {"agent_id": "red"}),
        ({"workspace": "red"}, {"workspace": "blue"}, {}),
        ({"occurred_at": "2999-01-01"}, {"as_of": "2998-01-01"}, {}),
    ],
)
def test_a_fact_is_recalled_only_where_all_its_sources_are(memory, source, hiding, showing):
    fact = derive(memory, memory.remember("Hello"), memory.remember("Two hives", **source))
    further = derive(memory, fact, text="Ana likes bees")
    assert facts(memory, **hiding) == []
    assert set(facts(memory, **showing)) == {fact.id, further.id}


def test_a_fact_cannot_be_fetched_by_one_who_cannot_read_its_source(memory):
    fact = derive(memory, memory.remember("I have two hives", scope="private"))
    limited = memory.acting_as(Actor(scopes=frozenset({"default"})))
    assert limited.records(kind="fact", status="all").count == 0
    with pytest.raises(NotFound):
        limited.get(fact.id)


def test_a_fact_expires_with_its_source_though_nothing_was_written(memory):
    end = datetime.now(UTC) + timedelta(seconds=1)
    fact = derive(memory, memory.remember("I have two hives", expires_at=end))
    assert facts(memory) == [fact.id] or datetime.now(UTC) > end
    time.sleep(max(0, end.timestamp() - time.time()) + 0.01)
    assert (facts(memory), memory.recall("hives").searched) == ([], 0)
    assert (memory.get(fact.id).status, memory.records(kind="fact").count) == ("expired", 0)


def test_the_same_text_from_other_sources_is_no_duplicate(memory):
    private = memory.remember("I have two hives", scope="private")
    derive(memory, private)
    assert derive(memory, private).duplicate
    unsourced = derive(memory)
    assert facts(memory) == [unsourced.id]


def test_a_duplicate_with_a_broken_link_is_refused(memory):
    memory.remember("Hi", kind="note")
    with pytest.raises(InvalidInput, match="links"):
        memory.remember("Hi", kind="note", links=[{"type": "about", "record_id": str(uuid4())}])


def roll(memory, turns, **odd_one):
    """Summaries, each of the last one and a new message. The third message has the odd fields."""
    messages, summaries = [], []
    for number in range(turns):
        messages.append(memory.remember(f"Hive {number}", **(odd_one if number == 2 else {})))
        summaries.append(derive(memory, messages[-1], *summaries[-1:], text=f"{number} bees"))
    return messages, summaries


def test_a_rolling_summary_costs_the_same_at_every_step(memory, steps):
    def cost(summary):
        return steps(memory, lambda: derive(memory, summary, memory.remember("Hive"), text="Next"))

    _, summaries = roll(memory, 150)
    assert len(memory.get(summaries[-1].id).links) == 2
    assert cost(summaries[-1]) < 1.5 * cost(summaries[5])


def visible(memory, summaries, **options):
    found = memory.recall("bees", filters={"kind": "fact"}, limit=50, min_score=0, **options).hits
    return [at for at, one in enumerate(summaries) if one.id in {hit.record_id for hit in found}]


@pytest.mark.parametrize(
    "odd_one", [{"scope": "private"}, {"expires_at": "2001-01-01"}, {"role": "system"}]
)
def test_a_chain_is_hidden_from_its_first_hidden_source_on(memory, odd_one):
    assert visible(memory, roll(memory, 8, **odd_one)[1]) == [0, 1]


def test_a_chain_follows_every_change_to_a_far_source(memory):
    messages, summaries = roll(memory, 8)
    second, fourth = ({"ids": [messages[at].id], "reason": "Asked"} for at in (1, 3))
    for at in (3, 1):
        memory.revoke(messages[at].id, reason="Asked")
    assert visible(memory, summaries) == [0]
    memory.restore(messages[1].id, reason="Asked")
    assert visible(memory, summaries) == [0, 1, 2]
    memory.restore(messages[3].id, reason="Asked")
    memory.edit(messages[4].id, expires_at="2001-01-01")
    assert visible(memory, summaries) == [0, 1, 2, 3]
    memory.move(**fourth, to_user_id="bram")
    assert visible(memory, summaries) == [0, 1, 2]
    assert memory.erase(**second).erased_derived == 7
    assert visible(memory, summaries) == [0]
