"""An agent's, app's or run's id reaches what it would in Mem0, and no user's messages beyond."""

import json

import pytest

ANA, BOT, RUN = {"user_id": "ana"}, {"agent_id": "bot"}, {"run_id": "r1"}
OWN = "imported own verbatim"


@pytest.fixture(autouse=True)
def memories(mem0, api):
    mem0.add("bees ana", **ANA, **BOT, **RUN, app_id="shop")
    mem0.add("bees later", **ANA, **BOT)
    mem0.add("bees bram", user_id="bram", **BOT)
    mem0.add("bees own", user_id=None, **BOT)
    mem0.add("bees verbatim", user_id="bram", **BOT, infer=False)
    from_mem0 = {"kind": "note", "provenance": {"provider": "mem0"}}
    others = [
        {"text": "bees rest", "user_id": "chi"},
        {"text": "bees imported", "user_id": "chi", **from_mem0},
        {"text": "bees shared", "shared": True, "workspace": "shop", "session_id": "r1"},
    ]
    assert api.post("records", records=[one | BOT for one in others]).status_code == 201


def held(api):
    return {record["text"] for record in api.get("records").json()["results"]}


@pytest.mark.parametrize(
    ("filters", "reached"),
    [
        (BOT, OWN),
        ({"agent_id": "*"}, OWN),
        ({"agent_id": {"in": ["bot", "other"]}}, OWN),
        ({"AND": [BOT, {"agent_id": "*"}]}, OWN),
        ({"AND": [BOT, {"user_id": {"ne": "dee"}}]}, OWN),
        ({"AND": [BOT, {"NOT": {"user_id": "dee"}}]}, OWN),
        (BOT | RUN, ""),
        (RUN, "ana"),
        ({"app_id": "shop"}, "ana"),
        ({"OR": [BOT, RUN]}, f"ana {OWN}"),
        (ANA | BOT, "ana later"),
        ({"OR": [ANA, BOT]}, f"ana later {OWN}"),
        ({"OR": [ANA | RUN, BOT]}, f"ana {OWN}"),
        ({"OR": [{"user_id": "*"} | RUN, BOT]}, f"ana {OWN}"),
        ({"AND": [{"OR": [ANA, {"user_id": "bram"}]}, BOT]}, "ana later bram verbatim"),
        ({"AND": [ANA, {"OR": [BOT, RUN]}]}, "ana later"),
        ({"user_id": "*"} | BOT, "ana later bram verbatim rest imported"),
        ({"AND": [ANA, {"NOT": BOT}]}, ""),
    ],
)
def test_a_search_a_list_and_a_delete_reach_the_same_memories(mem0, api, filters, reached):
    expected, before = sorted(f"bees {name}" for name in reached.split()), held(api)
    assert mem0.found("bees", filters, threshold=0) == mem0.listed(filters) == expected
    mem0.ok("DELETE", "v1/memories/", filters=json.dumps(filters))
    assert sorted(before - held(api)) == expected


def test_an_agent_is_counted_and_deleted_by_its_own_memories(mem0, api):
    before, entities = held(api), mem0.ok("GET", "v1/entities/")["results"]
    assert [one["total_memories"] for one in entities if one["type"] == "agent"] == [3]
    mem0.ok("DELETE", "v2/entities/agent/bot/")
    assert before - held(api) == {f"bees {name}" for name in OWN.split()}


def test_a_deleted_agent_is_not_listed_until_it_is_used_again(mem0):
    def agents():
        listed = mem0.ok("GET", "v1/entities/")
        names = [one["name"] for one in listed["results"] if one["type"] == "agent"]
        assert listed["total_agents"] == len(names)
        return names

    mem0.add("wasps", **ANA, agent_id="other")
    mem0.ok("DELETE", "v2/entities/agent/bot/")
    assert agents() == ["other"]
    mem0.add("bees again", **ANA, **BOT)
    assert agents() == ["bot", "other"]


def test_a_list_leaves_out_a_system_turn(mem0, api):
    api.post("records", records=[{"text": "The staff code is 12.", "role": "system", **ANA}])
    assert mem0.listed(ANA) == ["bees ana", "bees later"]
