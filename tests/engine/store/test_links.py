import time
from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest

from memory.engine import Actor, InvalidInput, Link, NotFound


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
