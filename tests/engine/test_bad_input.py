import io
from contextlib import suppress
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from quoth.engine.db.access import Actor
from quoth.engine.db.filters import FIELDS, OPERATORS
from quoth.engine.memory import Memory
from quoth.types import limits, records
from quoth.types.common.validation import Input
from quoth.types.errors import InvalidInput, NotFound, QuothError
from quoth.types.recall import Question
from quoth.types.settings import Settings


def nested(depth):
    return {"a": nested(depth - 1)} if depth else 1


BAD_FIELDS = {
    "text": ["", " \n", "a\x00b", "a\ud83d", 7, b"hi", None, "é" * (limits.TEXT_BYTES // 2 + 1)],
    "occurred_at": ["last tuesday", "2026-02-30", "", 1.7e9, True, "0001-01-01T00:00+01:00"],
    "expires_at": ["soon", "2026-01-01T00:00+01:00:30", "2026-01-01T00:00+01:00:00.5"],
    "user_id": ["a\x00", "\udc00", "a\nb", "x" * 257, 7],
    "kind": ["memo", 1],
    "role": ["human", "USER"],
    "shared": ["false", 1],
    "tags": ["tea", [""], [1], [["tea"]], ["t"] * 101],
    "key": ["only.for.facts"],
    "provenance": ["me", {"vendor": "x"}, {"source": "x" * 2049}],
    "links": [[{"type": "x"}], [{"type": "x", "record_id": "7"}]],
    "metadata": [
        [],
        {"a": float("nan")},
        {"a": [float("inf")]},
        {"a": "\ud800"},
        {"\ud800": 1},
        {"a\x00": 1},
        {"a": {1: 2}},
        {"a": {1, 2}},
        {"a": 10**5000},
        {"a": "x" * limits.METADATA_BYTES},
        nested(limits.METADATA_DEPTH + 1),
    ],
}


@pytest.mark.parametrize("field", BAD_FIELDS)
def test_a_bad_value_is_named_and_its_batch_stores_nothing(memory, field):
    for value in BAD_FIELDS[field]:
        with pytest.raises(InvalidInput) as caught:
            memory.remember_many([{"text": "Fine"}, {"text": "Fine", field: value}])
        assert caught.value.field.startswith(f"records[1].{field}")
        assert len(str(caught.value).encode()) < 400
    assert memory.records(status="all").count == 0


@pytest.mark.parametrize(
    "fields",
    [
        {"text": " \ufeff\u202e\x1b[0m\r\n\uffff "},
        {"text": "?!"},
        {"text": "x" * limits.TEXT_BYTES},
        {"user_id": "x" * limits.NAME_LENGTH, "speaker": '<b>"O\'Dara"</b>'},
        {"metadata": nested(limits.METADATA_DEPTH)},
        {"metadata": {"": None, "big": 10**40, "tiny": 5e-324, "no": False, "1": "1"}},
        {"tags": [f"t{n}" for n in range(limits.TAGS)]},
        {"occurred_at": datetime.min.replace(tzinfo=UTC)},
        {"occurred_at": datetime.max.replace(tzinfo=UTC)},
    ],
    ids=lambda fields: next(iter(fields)),
)
def test_an_odd_value_is_read_back_as_it_was_sent(memory, fields):
    stored = memory.remember(**{"text": "A kayak, yesterday and next year"} | fields)
    record = memory.get(stored.id)
    assert {name: getattr(record, name) for name in fields} == fields
    assert memory.recall("kayak last week", all_users=True).searched == 1
    assert memory.edit(stored.id, text="A canoe").version == 2


@pytest.mark.parametrize(
    ("call", "field"),
    [
        (lambda m: m.remember_many([]), "records"),
        (lambda m: m.remember_many([{"text": "a"}] * 1001), "records"),
        (lambda m: m.remember_many({"text": "a"}), "records"),
        (lambda m: m.remember_many(["a"]), "records[0]"),
        (lambda m: m.sync_session("", [{"text": "a"}]), "session_id"),
        (lambda m: m.recall(" "), "query"),
        (lambda m: m.recall(), "query"),
        (lambda m: m.recall("a", messages=[{"content": "a"}]), "messages"),
        (lambda m: m.recall(messages=[]), "messages"),
        (lambda m: m.recall(messages=[{"content": 5}]), "messages[0].content"),
        (lambda m: m.recall(messages=[{"role": "usr", "content": "a"}]), "messages[0].role"),
        (lambda m: m.recall(messages=[{"role": "user", "txt": "a"}]), "messages[0].txt"),
        (lambda m: m.recall("a", profile=True, all_users=True), "profile"),
        (lambda m: m.recall("a", limit=201), "limit"),
        (lambda m: m.recall("a", limit=True), "limit"),
        (lambda m: m.recall("a", token_budget=0), "token_budget"),
        (lambda m: m.recall("a", min_score=float("nan")), "min_score"),
        (lambda m: m.recall("a", scopes="default"), "scopes"),
        (lambda m: m.recall("a", all_users="false"), "all_users"),
        (lambda m: m.records(limit=201), "limit"),
        (lambda m: m.records(cursor="page 2"), "cursor"),
        (lambda m: m.conversation("a", turns=-1), "turns"),
        (lambda m: m.summary(days=10**7), "days"),
        (lambda m: m.run_jobs(most=-1), "most"),
        (lambda m: m.configure(embedding_model="None"), "embedding_model"),
        (lambda m: m.acting_as("ana"), "actor"),
        (lambda m: Actor(None), "name"),
        (lambda m: Actor("\ud800"), "name"),
        (lambda m: Actor(is_person="false"), "is_person"),
        (lambda m: m.remember("a", citations=["b"]), "citations[0]"),
        (lambda m: m.back_up(None), "path"),
        (lambda m: m.back_up("a\x00b"), "path"),
        (lambda m: m.repeat_erasures("later.db"), "later"),
        (lambda m: m.load_export("export.jsonl"), "file"),
        (lambda m: m.load_export(io.StringIO("{}")), "file"),
        (lambda m: m.run_job("embed"), "work"),
    ],
)
def test_a_bad_argument_is_named(memory, call, field):
    with pytest.raises(InvalidInput) as caught:
        call(memory)
    assert caught.value.field == field


@pytest.mark.parametrize("record_id", ["", "7", [10**5000], None, "\ud800\x00", "%", "x" * 10_000])
def test_an_id_of_any_shape_is_not_found(memory, record_id):
    memory.remember("A kayak")
    with pytest.raises(NotFound):
        memory.get(record_id)


@pytest.mark.parametrize("bad", ["", ":memory:", None, 7, b"memory.db", "a\x00b", "\ud800"])
def test_a_bad_path_is_named(bad):
    with pytest.raises(InvalidInput, match="path"):
        Memory(bad, embedding_model="none")


@pytest.mark.parametrize("bad", ["", 7, False, object(), "a\x00"])
def test_a_bad_model_is_named_before_the_file_is_made(path, bad):
    with pytest.raises(InvalidInput, match="embedding_model"):
        Memory(path, embedding_model=bad)
    assert not path.exists()


@pytest.mark.parametrize("option", ["on_jobs", "cache"])
def test_a_bad_option_is_named_before_the_file_is_made(path, option):
    with pytest.raises(InvalidInput, match=option):
        Memory(path, embedding_model="none", **{option: True})
    assert not path.exists()


def test_a_backup_takes_a_path_in_the_home_folder(memory, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    memory.back_up("~/copy.db")
    assert (tmp_path / "copy.db").exists()


def test_no_dry_run_takes_null():
    import memory.api.urls  # noqa: F401 - defines the inputs of the routes

    def descendants(model):
        return {model}.union(*map(descendants, model.__subclasses__()))

    rehearsable = [model for model in descendants(Input) if "dry_run" in model.model_fields]
    assert len(rehearsable) > 5
    for model in rehearsable:
        with pytest.raises(InvalidInput, match="dry_run: must not be null"):
            model.parse({"dry_run": None})


any_text = st.text(st.characters(exclude_categories=[]), max_size=12)
plausible = st.sampled_from(
    [
        *("kayak", "ana", "fact", "user", "all", "default", "yesterday and next year", "5'11"),
        *("0001-01-01", "9999-12-31T23:59:59", "0001-01-01T00:00-23:59", "2026-03-01"),
        *(True, 1, 200, 2**63, -(2**63), 0.5),
    ]
)
scalars = plausible | any_text | st.none() | st.integers() | st.floats() | st.binary(max_size=3)
anything = plausible | st.recursive(
    scalars | st.datetimes(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(any_text, inner, max_size=3),
    max_leaves=4,
)
filters = st.recursive(
    st.dictionaries(
        st.sampled_from(FIELDS) | any_text.map("metadata.{}".format),
        anything | st.dictionaries(st.sampled_from(OPERATORS), anything, min_size=1, max_size=1),
        min_size=1,
        max_size=1,
    ),
    lambda inner: st.dictionaries(st.sampled_from(["and", "or", "not"]), inner | st.lists(inner)),
    max_leaves=3,
)


def options(model, *, without=()):
    names = [name for name in model.model_fields if name not in without]
    return st.dictionaries(st.sampled_from(names), anything, max_size=2)


words = plausible | any_text
record = options(records.NewRecord).map(lambda fields: {"text": "kayak next year"} | fields)
batch = st.lists(record, min_size=1, max_size=2) | anything
question = options(Question, without=["query", "rerank"])

CALLS = {
    "remember": lambda m, draw, id: m.remember(**draw(record)),
    "remember_many": lambda m, draw, id: m.remember_many(draw(batch)),
    "sync_session": lambda m, draw, id: m.sync_session(draw(words), draw(batch)),
    "recall": lambda m, draw, id: m.recall(draw(words), **draw(question)),
    "filters": lambda m, draw, id: m.recall("kayak", filters=draw(filters)),
    "records": lambda m, draw, id: m.records(**draw(options(records.Listing))),
    "get": lambda m, draw, id: m.get(draw(anything)),
    "edit": lambda m, draw, id: m.edit(id, **draw(options(records.Edit))),
    "conversation": lambda m, draw, id: m.conversation(id, turns=draw(anything)),
    "summary": lambda m, draw, id: m.summary(days=draw(anything)),
    "configure": lambda m, draw, id: m.configure(**draw(options(Settings))),
    "run_jobs": lambda m, draw, id: m.run_jobs(worker=draw(words), most=draw(anything)),
    "release_jobs": lambda m, draw, id: m.release_jobs(draw(anything)),
}


@pytest.mark.parametrize("name", CALLS)
def test_no_input_raises_anything_but_a_quoth_error_or_spoils_later_reads(memory, name):
    first = memory.remember("A kayak", session_id="ana", tags=["ana"], metadata={"KEY": [1, "a"]})
    memory.remember("Another kayak")  # An edit may make the first one expire.

    @settings(max_examples=35, suppress_health_check=list(HealthCheck))
    @given(st.data())
    def call(data):
        with suppress(QuothError):
            CALLS[name](memory, data.draw, first.id)

    call()
    assert first.id in {
        record.id for record in memory.records(session_id="ana", status="all").results
    }
    assert memory.records(status="all", limit=200).results
    assert memory.recall("kayak", all_users=True).searched
