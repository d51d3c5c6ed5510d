import pytest

from quoth.engine.memory import Memory
from quoth.engine.recall.index.cache import IndexCache


@pytest.mark.parametrize("order", ["oldest", "newest"])
def test_records_with_one_timestamp_page_without_gaps_or_repeats(memory, order):
    stored = memory.remember_many([{"text": "a", "occurred_at": "1969-01-01"}] * 45).records
    pages = [memory.records(limit=20, order=order)]
    while pages[-1].next:
        pages.append(memory.records(limit=20, order=order, cursor=pages[-1].next))
    assert [(len(page.results), page.count) for page in pages] == [(20, 45), (20, 45), (5, 45)]
    ids = [record.id for page in pages for record in page.results]
    assert ids == [outcome.id for outcome in stored][:: 1 if order == "oldest" else -1]


def test_a_write_between_pages_repeats_nothing(memory):
    memory.remember_many([{"text": text} for text in "abcd"])
    first = memory.records(limit=2)
    memory.remember("e")
    last = memory.records(limit=2, cursor=first.next)
    assert [record.text for record in first.results + last.results] == list("dcba")
    assert last.next is None


def test_each_option_narrows_a_list(memory):
    names = "user_id agent_id workspace session_id external_id scope".split()
    fields = dict.fromkeys(names, "x") | {"kind": "note", "role": "tool", "shared": True}
    wanted = memory.remember("Two kayaks", tags=["x"], occurred_at="2026-01-02", **fields)
    memory.remember("A canoe", occurred_at="2026-01-01")
    memory.remember("Old kayaks", expires_at="2001-01-01")
    for name, value in (fields | {"tag": "x", "since": "2026-01-02", "q": "kayak"}).items():
        assert [record.id for record in memory.records(**{name: value}).results] == [wanted.id]
    assert [record.text for record in memory.records(until="2026-01-02").results] == ["A canoe"]
    assert [memory.records(status=s).count for s in ("active", "expired", "all")] == [2, 1, 3]


@pytest.mark.parametrize(
    ("words", "text", "other"),
    [
        ("red kayak", "The kayak is red", "The kayak is green"),
        ("杭州", "住在杭州", "住在广州"),
        ("부산", "부산에 산다", "부천에 산다"),
        ("C++", "I write C++", "I write C#"),
        ("get_user", "Call getUserById", "Call getId"),
        ("iPhone", "my iphone broke", "my phone broke"),
        ("1.2.3", "We shipped v1.2.3", "We shipped v1.2"),
    ],
)
def test_a_search_lists_the_records_that_hold_every_word(memory, words, text, other):
    memory.remember_many([{"text": text}, {"text": other}])
    assert [record.text for record in memory.records(q=words).results] == [text]


def test_a_set_too_large_for_the_cache_is_searched_on_file(path):
    with Memory(path, embedding_model="none", cache=IndexCache(1)) as memory:
        own = memory.remember("I am 5'11 tall", user_id="ana")
        memory.remember("I am 5'11 too", user_id="bram")
        assert [hit.record_id for hit in memory.recall("5'11", user_id="ana").hits] == [own.id]


def test_the_summary_counts_users_sessions_and_days(memory):
    places = [("ana", "s"), ("ana", "s"), ("bram", "s")]
    memory.remember_many([{"text": "a", "user_id": u, "session_id": s} for u, s in places])
    memory.remember("a")
    summary = memory.summary(days=7)
    assert (summary.users, summary.sessions, summary.scopes) == (2, 2, ["default"])
    assert (len(summary.recorded_by_day), sum(summary.recorded_by_day.values())) == (7, 4)
