import pytest

from quoth.engine.memory import Memory
from quoth.types.errors import InvalidInput

RECORDS = {
    "a": {"metadata": {"priority": 1, "done": True, "who": {"name": "Ana"}}, "tags": ["x", "y"]},
    "b": {"metadata": {"priority": 5, "done": 1, "list": [1, "tea", None]}, "tags": ["x"]},
    "c": {"metadata": {"priority": 10.0, 'od"d $[0]\\': "%"}, "role": "tool", "speaker": "Ilse"},
    "d": {"metadata": {"priority": "5"}, "kind": "note", "provenance": {"tool": "cli"}},
    "e": {"occurred_at": "2026-03-01T00:30:00+09:00", "shared": True, "session_id": "s"},
}


@pytest.fixture(scope="module")
def filled(tmp_path_factory):
    with Memory(tmp_path_factory.mktemp("filters") / "memory.db", embedding_model="none") as memory:
        common = {"text": "A kayak", "occurred_at": "2026-06-01"}
        memory.remember_many(common | {"external_id": name} | RECORDS[name] for name in RECORDS)
        yield memory


def deep(levels):
    return {"not": deep(levels - 1)} if levels else {"role": "tool"}


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, "abcde"),
        ({"metadata.priority": 5}, "b"),
        ({"metadata.priority": "5"}, "d"),
        ({"metadata.priority": {"eq": 10}}, "c"),
        ({"metadata.priority": {"ne": 5}}, "acde"),
        ({"metadata.priority": {"gt": 5}}, "c"),
        ({"metadata.priority": {"gte": 5}}, "bc"),
        ({"metadata.priority": {"lt": 5}}, "a"),
        ({"metadata.priority": {"lte": 5}}, "ab"),
        ({"metadata.priority": {"in": [1, 10, "5", None]}}, "acde"),
        ({"metadata.priority": None}, "e"),
        ({"metadata.done": True}, "a"),
        ({"metadata.done": 1}, "b"),
        ({"metadata.missing": {"lt": 99}}, ""),
        ({"metadata.who.name": {"contains": "An"}}, "a"),
        ({"metadata.who": {"contains": "Ana"}}, ""),
        ({"metadata.list": {"contains": "tea"}}, "b"),
        ({"metadata.list": {"contains": "te"}}, ""),
        ({"metadata.list": {"contains": None}}, "b"),
        ({'metadata.od"d $[0]\\': "%"}, "c"),
        ({"tags": "x"}, "ab"),
        ({"tags": {"contains": "y"}}, "a"),
        ({"tags": {"in": ["y", "z"]}}, "a"),
        ({"tags": {"ne": "y"}}, "bcde"),
        ({"tags": ["x", "y"]}, "a"),
        ({"tags": ["x"] * 200 + ["y"]}, "a"),
        ({"kind": "note"}, "d"),
        ({"role": {"in": ["tool", "system"]}}, "c"),
        ({"speaker": {"ne": "Ilse"}}, "abde"),
        ({"speaker": {"contains": "%"}}, ""),
        ({"session_id": None}, "abcd"),
        ({"provenance.tool": "cli"}, "d"),
        ({"shared": True}, "e"),
        ({"text": {"contains": "canoe"}}, ""),
        ({"occurred_at": {"lt": "2026-02-28T16:00:00Z"}}, "e"),
        ({"occurred_at": {"lt": "2026-02-28T15:30:00Z"}}, ""),
        ({"occurred_at": "2026-02-28T15:30:00"}, "e"),
        ({"tags": "x", "metadata.priority": 1}, "a"),
        ({"and": [{"tags": "x"}, {"not": {"tags": "y"}}]}, "b"),
        ({"or": [{"tags": "y"}, {"kind": "note"}], "role": "user"}, "ad"),
        ({"not": [{"tags": "x"}, {"speaker": "Ilse"}]}, "de"),
        ({"or": [{"metadata.priority": {"in": list(range(10))}}] * 100}, "ab"),
        (deep(8), "c"),
    ],
)
def test_a_filter_admits_exactly_its_records(filled, filters, expected):
    recall = filled.recall("kayak", filters=filters)
    assert "".join(sorted(hit.external_id for hit in recall.hits)) == expected
    assert recall.searched == len(expected)


def test_both_ends_of_a_range_apply_before_the_limit(filled):
    recall = filled.recall("kayak", filters={"metadata.priority": {"gte": 3, "lte": 7}}, limit=1)
    assert [hit.metadata["priority"] for hit in recall.hits] == [5]


@pytest.mark.parametrize(
    "filters",
    [
        {"metadata.priority": {"between": [3, 7]}},
        {"metadata.priority": {"gte": 3, "$lte": 7}},
        {"metadata.priority": {}},
        {"metadata.priority": [1, 5]},
        {"metadata.priority": {"in": []}},
        {"metadata.priority": {"in": "15"}},
        {"metadata.priority": {"gt": None}},
        {"metadata.priority": {"lt": True}},
        {"metadata.priority": {"gte": float("nan")}},
        {"metadata.priority": {"lte": 2**64}},
        {"metadata.priority": {"contains": ""}},
        {"metadata.priority": {"ne": {"eq": 1}}},
        {"metadata.priority": "\ud800"},
        {"metadata.": 1},
        {"metadata": {"priority": 1}},
        {"priority": 5},
        {"1=1 OR kind": "note"},
        {"kind": {"ne": "notes"}},
        {"user_id": ""},
        {"speaker": {"contains": None}},
        {"tags": []},
        {"tags": {"gt": "x"}},
        {"tags": {"in": [["x", "y"]]}},
        {"tags": ["x"] * 1001},
        {"shared": "false"},
        {"occurred_at": {"gt": "last week"}},
        {"occurred_at": {"contains": "2026"}},
        {"and": []},
        {"or": [{}]},
        {"or": {"kind": "note"}},
        {"not": {}},
        {"not": None},
        {"or": [{"kind": "note"}] * 101},
        deep(9),
        "kind = 'note'",
        [],
    ],
    ids=lambda filters: ascii(filters)[:60],
)
def test_a_filter_that_is_not_understood_is_an_error(filled, filters):
    for whose in ({}, {"user_id": "has no records"}):
        with pytest.raises(InvalidInput) as caught:
            filled.recall("kayak", filters=filters, **whose)
        assert caught.value.field.startswith("filters")
