"""The filter grammar, in lists, searches and deletes alike."""

import json

from .conftest import texts

ALL = {"OR": [{"user_id": "*"}, {"agent_id": "*"}, {"run_id": "*"}]}
ANA = {"user_id": "ana"}

# Each memory's text is "bees" and its letter.
SCENE = {
    "a": ANA
    | {"agent_id": "bot", "categories": ["Work", "Été"], "metadata": {"n": 1, "to": ["x"]}}
    | {"timestamp": "2026-01-01T00:00:00Z", "expiration_date": "2999-01-01"},
    "b": ANA
    | {"app_id": "shop", "run_id": "r1", "categories": ["home"], "metadata": {"n": 5, "to": "xy"}}
    | {"timestamp": "2026-01-31T23:59:59Z", "expiration_date": "9999-12-31"},
    "c": {"user_id": "ana1", "agent_id": "bot", "timestamp": "2026-02-01T00:00:00Z"},
    "d": {"agent_id": "bot", "timestamp": "2026-03-01T12:00:00Z", "infer": True},
    "É[*]": {"run_id": "r1", "timestamp": "2026-03-01T13:00:00Z"},
}
E = "É[*]"
MATCHES = [
    (ANA, "a b"),
    ({"user_id": {"eq": "ana1"}}, "c"),
    ({"user_id": "an%"}, ""),
    ({"user_id": "*"}, "a b c"),
    ({"user_id": {"in": ["ana", "ana1"], "ne": "ana"}}, "c"),
    ({"user_id": {"ne": "ana"}}, f"c d {E}"),
    ({"agent_id": "bot"}, "a c d"),
    ({"app_id": "*"}, "b"),
    ({"run_id": "r1"}, f"b {E}"),
    ({"run_id": "*"}, f"b {E}"),
    ({"NOT": {"run_id": "*"}}, "a c d"),
    ({"AND": [ANA, {"user_id": "ana1"}]}, ""),
    ({"OR": [{"user_id": "ana1"}, {"app_id": "shop"}]}, "b c"),
    ({"AND": [ANA], "OR": [{"agent_id": "bot"}, {"agent_id": "other"}]}, "a"),
    ({"NOT": [ANA, {"agent_id": "bot"}]}, E),
    ({"NOT": {"NOT": ANA}}, "a b"),
    ({"created_at": {"gte": "2026-01-01", "lt": "2026-02-01"}}, "a b"),
    ({"created_at": {"lte": "2026-01-31"}}, "a b"),
    ({"created_at": {"gt": "2026-02-01"}}, f"d {E}"),
    ({"created_at": {"gt": "2026-03-01T13:00:00+01:00"}}, E),
    ({"created_at": "2026-03-01"}, f"d {E}"),
    ({"created_at": {"ne": "2026-03-01"}}, "a b c"),
    ({"created_at": {"in": ["2026-01-01", "2026-02-01T00:00:00Z"]}}, "a c"),
    ({"timestamp": {"lte": 1767225600}}, "a"),
    ({"updated_at": {"lt": "2001-01-01"}}, ""),
    ({"updated_at": {"gt": "2001-01-01"}, **ANA}, "a b"),
    ({"expiration_date": "2999-01-01"}, "a"),
    ({"expiration_date": {"gt": "2999-01-01"}}, "b"),
    ({"expiration_date": {"lt": "2999-01-01"}}, ""),
    ({"expiration_date": "*"}, "a b"),
    ({"categories": {"in": ["home", "play"]}}, "b"),
    ({"categories": {"contains": "wor"}}, "a"),
    ({"categories": {"contains": "éTÉ"}}, "a"),
    ({"categories": "*"}, "a b"),
    ({"NOT": {"categories": {"in": ["Work"]}}, **ANA}, "b"),
    ({"metadata": {"n": 5}}, "b"),
    ({"metadata": {"n": "5"}}, ""),
    ({"metadata": {"n": {"ne": 5}}, "user_id": "*"}, "a c"),
    ({"metadata": {"n": {"gte": 3, "lte": 7}}}, "b"),
    ({"metadata": {"to": {"contains": "x"}}}, "a b"),
    ({"metadata": {"n": "*", "to": {"eq": "xy"}}}, "b"),
    ({"keywords": {"contains": "S a"}}, ""),
    ({"keywords": {"icontains": "S a"}}, "a"),
    ({"keywords": {"icontains": "é[*]"}}, E),
    ({"keywords": {"icontains": "?"}}, ""),
    ({"text": "BEES c"}, "c"),
]
REFUSED = [
    {"userId": "ana"},
    {"user_id": ""},
    {"user_id": None},
    {"user_id": 7},
    {"user_id": ["ana"]},
    {"user_id": {}},
    {"user_id": {"in": []}},
    {"user_id": {"nin": ["ana"]}},
    {"user_id": {"contains": "a"}},
    {"user_id": "a\x00"},
    {"agent_id": "\ud800"},
    {"and": [ANA]},
    {"AND": []},
    {"OR": ANA},
    {"OR": [{}]},
    {"NOT": "ana"},
    {"created_at": {">=": "2026-01-01"}},
    {"created_at": {"eq": "2026-01-01"}},
    {"created_at": {"gte": "last tuesday"}},
    {"created_at": {"gte": 10**30}},
    {"created_at": {"in": [["2026-01-01"]]}},
    {"categories": "home"},
    {"categories": {"ne": "home"}},
    {"metadata": "n"},
    {"metadata": {}},
    {"metadata": {"a.b": 1}},
    {"metadata": {"n": {"between": [3, 7]}}},
    {"metadata": {"n": {"icontains": 3}}},
    {"keywords": {"icontains": "x" * 1001}},
    {"memory_ids": []},
    {"memory_ids": "*"},
    {"OR": [ANA] * 500},
    json.loads('{"NOT":' * 30 + '{"user_id": "ana"}' + "}" * 30),
]


def set_scene(mem0):
    return {
        name: mem0.remember(f"bees {name}", **{"infer": False} | fields)
        for name, fields in SCENE.items()
    }


def test_each_condition_matches_the_same_in_a_list_and_a_search(mem0):
    ids = set_scene(mem0)
    by_id = [({"memory_ids": [ids["a"]]}, "a"), ({"memory_ids": {"in": [ids["d"].upper()]}}, "d")]
    for condition, names in MATCHES + by_id:
        filters, expected = {"AND": [ALL, condition]}, [f"bees {n}" for n in names.split()]
        assert mem0.listed(filters) == expected, condition
        assert mem0.found("bees", filters, threshold=0) == expected, condition


def test_what_is_not_understood_is_refused_and_deletes_nothing(mem0):
    set_scene(mem0)
    for condition in REFUSED:
        filters = {"AND": [ANA, condition]}
        for reply in (
            mem0.send("POST", "v3/memories/", {"filters": filters}),
            mem0.send("POST", "v3/memories/search/", {"query": "bees", "filters": filters}),
            mem0.send("DELETE", "v1/memories/", filters=json.dumps(filters)),
        ):
            assert reply.status_code == 400, condition
            assert reply.json()["detail"].startswith("filters"), reply.json()
    assert len(mem0.listed(ALL)) == len(SCENE)


def test_a_read_must_ask_for_an_entity(mem0):
    for filters in (None, {}, {"user_id": {"ne": "x"}}, {"NOT": ANA}, {"metadata": {"n": 1}}):
        assert mem0.send("POST", "v3/memories/", {"filters": filters}).status_code == 400
    beside = {"query": "bees", "filters": {"agent_id": "bot"}, "user_id": "ana"}
    assert "inside filters" in mem0.send("POST", "v3/memories/search/", beside).json()["detail"]


def test_options_beside_the_filters_narrow_them(mem0):
    set_scene(mem0)
    assert mem0.listed(ALL, start_date="2026-01-31", end_date="2026-02-01") == ["bees b", "bees c"]
    assert mem0.listed(ALL, keywords="S C") == ["bees c"]
    assert mem0.listed(ANA, categories=["home"]) == ["bees b"]
    assert mem0.found("bees", ANA, metadata={"n": 1}) == ["bees a"]
    [found] = mem0.search("bees", ANA, top_k=1, fields=["memory"])
    assert found.keys() == {"id", "memory", "score"}
    page = mem0.ok("POST", "v3/memories/", {"filters": ANA, "page": 1, "page_size": 1}, page=2)
    assert texts(page["results"]) == ["bees a"]
    assert page["previous"] == "http://testserver/mem0/v3/memories/?page=1&page_size=1"
