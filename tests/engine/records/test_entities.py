import random

import pytest

from quoth.engine.db.access import Actor
from quoth.types.errors import InvalidInput

TYPES = ["user", "session", "agent", "workspace", "scope"]


def counts(memory, **options):
    found = memory.entities(limit=200, order="name", **options).results
    return [(entity.name, entity.user_id, entity.records, entity.hidden) for entity in found]


def test_running_counts_agree_with_counting_afresh_after_any_changes(memory):
    pick = random.Random(4).choice
    afresh = memory.acting_as(Actor(scopes=frozenset("xy")))
    for step in range(120):
        owners = {name: pick([None, "a", "b"]) for name in ("user_id", "session_id", "agent_id")}
        owners = {name: value for name, value in owners.items() if value}
        memory.remember(f"Note {step}", scope=pick("xy"), workspace=pick([None, "w"]), **owners)
        record = pick(memory.records(status="all", limit=200).results)
        source = [{"type": "derived_from", "record_id": record.id}]
        match step % 8:
            case 0:
                memory.revoke(record.id, reason="-")
            case 1:
                memory.restore(record.id, reason="-")
            case 2:
                memory.move(ids=[record.id], to_user_id=pick("ab"), to_scope=pick("xy"), reason="-")
            case 3:
                memory.forget(record.id)
            case 4:
                memory.edit(record.id, expires_at="2001-01-01")
            case _:
                kind = pick(["fact", "note"])
                whose = {"user_id": record.user_id} if record.user_id else {}
                memory.remember("Drawn", kind=kind, scope="x", links=source, **whose)
    assert memory.status().records == memory.records().count == afresh.records().count > 0
    assert memory.summary() == afresh.summary()
    for type in TYPES:
        assert counts(memory, type=type) == counts(afresh, type=type) != []


def test_pages_reach_every_user_most_recent_first(memory):
    for day in range(1, 8):
        memory.remember("Hello.", user_id=f"user{day}", occurred_at=f"2026-01-0{1 + day // 2}")
    first = memory.entities(limit=4)
    rest = memory.entities(limit=4, cursor=first.next)
    assert [entity.name[-1] for entity in first.results + rest.results] == list("6745231")
    assert (first.count, rest.next, memory.entities(q="ER3").count) == (7, None, 1)
    with pytest.raises(InvalidInput):
        memory.entities(cursor="nonsense")


def test_a_bound_actor_learns_of_no_one_else(memory):
    for user in ("ana", "bram"):
        memory.remember("Hello.", user_id=user, session_id=f"{user}'s")
    ana = memory.acting_as(Actor(user_id="ana"))
    assert counts(ana) == [("ana", None, 1, 0)]
    assert counts(ana, type="session") == [("ana's", "ana", 1, 0)]
