import hashlib

import pytest

from quoth.engine.db.access import Actor
from quoth.engine.runs import store as runs
from quoth.types.common import clock
from quoth.types.errors import Forbidden, NotFound
from tests.engine.erasure.test_erasure import on_disk

WHY = {"reason": "Asked"}
TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"


def ask(memory, query, **options):
    trace = memory.trace("rest", query=query, **options)
    memory.keep_runs([trace])
    return trace.recall.id


def queries(memory, **options):
    return [run.query for run in memory.runs(**options).results]


@pytest.fixture
def cat(memory):
    return memory.remember("I adopted a cat.", user_id="ana").id


def test_a_run_has_the_signals_and_timings_that_its_reply_left_out(memory, cat):
    trace = memory.trace("mcp", query="cat", user_id="ana", limit=3, filters={"role": "user"})
    assert (trace.recall.timings, trace.recall.hits[0].signals) == (None, None)
    memory.keep_runs([trace])
    run = memory.run(trace.recall.id)
    assert (run.query, run.interface, run.actor, run.hit_count) == ("cat", "mcp", "library", 1)
    assert run.parameters == {"user_id": "ana", "limit": 3, "filters": {"role": "user"}}
    assert (run.hits[0].text, run.citations[0].record_id) == ("I adopted a cat.", cat)
    assert run.hits[0].signals == memory.recall("cat", user_id="ana", explain=True).hits[0].signals
    assert run.milliseconds == run.timings["total"] > 0


def test_secrets_and_excluded_texts_are_never_kept(memory, cat, tmp_path):
    exclude = {"texts": ["zqxwombat"], "record_ids": [cat]}
    run_id = ask(memory, f"use {TOKEN}", exclude=exclude, filters={"metadata.a": TOKEN})
    memory.rate_run(run_id, rating="down", note=f"leaked {TOKEN}")
    assert memory.run(run_id).query.startswith("use [redacted:")
    assert memory.run(run_id).parameters["exclude"] == {"record_ids": [cat]}
    assert not on_disk(tmp_path, TOKEN)


def test_a_project_can_keep_no_query_text(memory, cat, tmp_path):
    earlier = ask(memory, "cat zqxearlier", user_id="ana")
    memory.configure(keep_query_text=False)
    ask(memory, "cat zqxwombat", user_id="ana", filters={"text": {"contains": "zqxwombat"}})
    assert queries(memory) == [None, None]
    assert queries(memory, q="zqxearlier") == []
    assert not on_disk(tmp_path, "zqxwombat")
    memory.prune_runs()
    memory.configure(keep_query_text=True)
    assert memory.run(earlier).query is None


@pytest.mark.parametrize(
    ("status", "change"),
    [
        ("hidden", lambda memory, cat: memory.revoke(cat, **WHY)),
        ("hidden", lambda memory, cat: memory.edit(cat, expires_at="2020-01-01")),
        ("edited", lambda memory, cat: memory.edit(cat, text="I adopted a dog.")),
        ("erased", lambda memory, cat: memory.forget(cat)),
    ],
)
def test_an_old_run_shows_nothing_that_recall_now_would_not(status, change, memory, cat):
    links = [{"type": "derived_from", "record_id": cat}]
    memory.remember("Ana adopted a cat.", kind="fact", user_id="ana", links=links)
    run_id = ask(memory, "cat", user_id="ana")
    assert memory.run(run_id).facts[0].text == "Ana adopted a cat."
    change(memory, cat)
    run = memory.run(run_id)
    assert (run.hits[0].status, run.hits[0].text) == (status, None)
    assert "I adopted" not in repr(run)
    assert status == "edited" or "adopted" not in repr(run)


def test_runs_are_filtered_and_paged(memory, cat):
    slow = memory.trace("mcp", query="slow cat", user_id="ana")
    slow.timings["total"] = 250
    memory.keep_runs([slow])
    memory.rate_run(ask(memory, "Any CAT?", all_users=True), rating="down")
    ask(memory, "100% tea", user_id="bo")
    assert queries(memory, slow=True) == queries(memory, interface="mcp") == ["slow cat"]
    assert queries(memory, rating="down") == ["Any CAT?"]
    assert queries(memory, empty=True) == queries(memory, user_id="bo") == ["100% tea"]
    assert queries(memory, record_id=cat, user_id="ana", slow=True) == ["slow cat"]
    assert queries(memory, user_id="ana", empty=True) == []
    assert queries(memory, q="%") == ["100% tea"]
    for narrowed in {"q": "cat"}, {"record_id": cat}:
        first = memory.runs(limit=1, **narrowed)
        assert first.results[0].query == "Any CAT?"
        assert queries(memory, cursor=first.next, **narrowed) == ["slow cat"]


def test_a_search_reads_a_bounded_number_of_runs_and_goes_on_from_there(memory, monkeypatch):
    monkeypatch.setattr(runs, "SEARCHED_PER_PAGE", 2)
    for query in "needle", "hay", "hay":
        ask(memory, query)
    first = memory.runs(q="needle")
    assert first.results == []
    assert queries(memory, q="needle", cursor=first.next) == ["needle"]


def test_old_runs_are_pruned(memory, cat, monkeypatch):
    monkeypatch.setattr(runs, "PRUNED_PER_STEP", 2)
    old = [memory.trace("rest", query="old cat", user_id="ana") for _ in range(5)]
    for trace in old:
        trace.at = clock.now() - 31 * clock.DAY
    memory.keep_runs(old)
    ask(memory, "new cat", user_id="ana")
    memory.prune_runs()
    assert queries(memory) == queries(memory, record_id=cat) == ["new cat"]


def test_a_bound_actor_rates_its_own_runs_and_reads_none(memory):
    ana = memory.acting_as(Actor(user_id="ana"))
    own = ask(ana, "cat")
    assert ana.rate_run(own, rating="up").rating == memory.run(own).rating == "up"
    for other in ask(memory, "cat", user_id="bo"), ask(memory, "cat", all_users=True):
        with pytest.raises(NotFound):
            ana.rate_run(other, rating="down")
    with pytest.raises(Forbidden):
        ana.run(own)


@pytest.fixture(params=["written", "waiting"])
def erase_after(request, memory):
    """Recall, then erase: either once the run is in the file, or while it is still in a buffer."""

    def go(erase, query, **options):
        trace = memory.trace("rest", query=query, **options)
        bystander = memory.trace("rest", query="tea", user_id="bo")
        if request.param == "written":
            memory.keep_runs([trace, bystander])
            memory.rate_run(trace.recall.id, rating="down", note="zqxwombat note")
        assert erase().status == "complete"
        if request.param == "waiting":
            memory.keep_runs([trace, bystander])
        assert queries(memory, user_id="bo") == ["tea"]
        return trace.recall

    return go


@pytest.mark.parametrize("by_filter", [False, True])
def test_erasing_a_user_takes_their_runs_even_if_they_had_no_records(
    by_filter, erase_after, memory, tmp_path
):
    user = 'zqxwombat "é"'
    named = {"all_users": True, "filters": {"user_id": user}} if by_filter else {"user_id": user}
    erase_after(lambda: memory.erase(user_id=user, **WHY), "zqxwombat", **named)
    assert queries(memory) == ["tea"]
    assert not on_disk(tmp_path, "zqxwombat")
    ask(memory, "afresh", user_id=user)
    assert queries(memory, user_id=user) == ["afresh"]


@pytest.mark.parametrize("returned_as", ["hit", "fact", "context"])
def test_a_run_that_returned_an_erased_record_loses_its_words(
    returned_as, erase_after, memory, tmp_path
):
    kind = "fact" if returned_as == "fact" else "note"
    memory.remember_many([{"text": t, "kind": kind} for t in ("A grey cat.", "A cat sleeps.")])
    before = memory.recall("cat zqxwombat", min_score=0)
    gone = (before.facts or before.hits)[returned_as == "context"].record_id
    filters = {"not": {"metadata.a": "zqxwombat"}}
    options = {"limit": 1, "min_score": 0}
    recall = erase_after(lambda: memory.forget(gone), "cat zqxwombat", filters=filters, **options)
    assert (gone in [hit.record_id for hit in recall.hits]) == (returned_as == "hit")
    run = memory.run(recall.id)
    assert (run.erased, run.query, run.note, run.parameters) == (True, None, None, options)
    assert not on_disk(tmp_path, "zqxwombat")


def test_a_query_that_was_then_stored_and_erased_goes_too(erase_after, memory, path):
    prompt = f"My code is zqxwombat and {TOKEN}"

    def store_and_erase():
        stored = memory.remember(prompt, user_id="ana")
        hashes.append(hashlib.sha256(memory.get(stored.id).text.encode()).digest())
        memory.edit(stored.id, text="Something else.")
        return memory.forget(stored.id)

    hashes = []
    assert memory.run(erase_after(store_and_erase, prompt, user_id="ana").id).query is None
    assert not on_disk(path.parent, "zqxwombat")
    memory.close()
    assert hashes[0] not in path.read_bytes()
