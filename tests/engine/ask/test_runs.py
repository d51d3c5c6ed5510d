"""What is kept of an ask, and all that takes it away again."""

from contextlib import suppress
from dataclasses import replace

import pytest

from quoth import ModelFailed, QuotaExceeded
from quoth.engine.ask import inquiry
from tests.support.byte_scan import holds
from tests.support.providers import answer, error, search

WHERE = "Where have I moved?"
SCRIPT = (
    search("my sister breeds greyhounds zqxquery"),
    answer("Near the zqxanswer kennels.", "breeds greyhounds"),
)


def run_of(memory, may_spend=True, **options):
    asking = {"query": WHERE, "user_id": "ana"} | options
    begun, trace = memory.begin_ask("rest", asking, may_spend=may_spend)
    with suppress(ModelFailed):
        begun.answer()
    memory.keep_runs([replace(trace, asked=begun.as_kept())])
    return trace.recall.id


def is_on_disk(path):
    return any(holds(file, b"zqx") for file in path.parent.glob("*") if file.is_file())


def sister(memory):
    return memory.records(q="greyhounds").results[0].id


def test_a_run_shows_the_answer_and_each_recall(asked, provider, path):
    provider.will_answer(*SCRIPT, error(500))
    run = asked.run(run_of(asked))
    assert (run.query, run.ask.status, run.ask.calls) == (WHERE, "answered", 2)
    assert run.ask.answer == "Near the zqxanswer kennels."
    assert [quote.text for quote in run.ask.quotes] == ["breeds greyhounds"]
    (further,) = run.ask.further
    assert (further.query, further.citations[0].record_id) == (
        "my sister breeds greyhounds zqxquery",
        sister(asked),
    )
    assert [one.id for one in asked.runs(record_id=sister(asked)).results] == [run.id]
    assert "max_recalls" not in asked.question_of_run(run_of(asked, max_recalls=2))
    failed = asked.run(asked.runs().results[0].id).ask
    assert (failed.status, failed.error) == ("failed", "The provider is down (HTTP 500).")
    assert is_on_disk(path)


TAKERS = {
    "a record of a further recall": lambda memory, run: memory.forget(sister(memory)),
    "its user": lambda memory, run: memory.erase(user_id="ana", reason="Asked"),
    "the run": lambda memory, run: memory.delete_run(run),
}


@pytest.mark.parametrize("taker", TAKERS)
def test_the_models_words_are_erased_with(asked, provider, path, taker):
    provider.will_answer(*SCRIPT)
    TAKERS[taker](asked, run_of(asked))
    asked.run_jobs()
    assert not is_on_disk(path)


def test_they_go_with_a_shared_record_though_the_query_stays(asked, provider, path):
    shared = asked.remember("The office moved to Braga.", user_id="ben", shared=True)
    provider.will_answer(answer("To zqxbraga.", "moved to Braga"))
    run = run_of(asked)
    assert asked.run(run).ask.answer
    asked.forget(shared.id)
    assert (asked.run(run).query, asked.run(run).ask.answer) == (WHERE, None)
    assert not is_on_disk(path)


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("when", ["thinking", "waiting to be written"])
def test_an_erasure_that_overtakes_the_run_takes_them_too(asked, provider, path, when, shared):
    owner = {"user_id": "ben", "shared": True} if shared else {"user_id": "ana"}
    record = asked.remember("We moved to Braga.", **owner).id

    def think(shown):
        if when == "thinking":
            asked.forget(record)
        return answer("To zqxbraga.", "moved to Braga")(shown)

    provider.will_answer(search("zqxbraga"), think)
    begun, trace = asked.begin_ask("rest", {"query": WHERE, "user_id": "ana"}, may_spend=True)
    begun.answer()
    if when != "thinking":
        asked.forget(record)
    asked.keep_runs([replace(trace, asked=begun.as_kept())])
    assert asked.run(trace.recall.id).ask.answer is None
    assert not is_on_disk(path)


def test_a_user_who_is_erased_meanwhile_does_not_come_back(asked, provider, path):
    provider.will_answer(lambda shown: asked.erase(user_id="ana", reason="Asked") and SCRIPT[0])
    run_of(asked, query="Have I moved, zqxana?")
    assert (asked.runs().results, is_on_disk(path)) == ([], False)


def test_a_long_thought_outlasts_no_erasure(asked, provider, set_clock):
    echo = asked.remember(WHERE, user_id="ana", scope="other").id

    def think(shown):
        asked.forget(echo)
        set_clock(minutes=10)
        asked.prune_runs()
        return answer("Porto.", "moved to Porto")(shown)

    provider.will_answer(think)
    run = asked.run(run_of(asked))
    assert (run.query, run.ask.answer) == (None, None)


def test_they_are_kept_only_where_queries_are(asked, provider, path):
    provider.will_answer(*SCRIPT * 3)
    run_of(asked, keep_query="never")
    asked.configure(keep_query_text=False)
    kept = asked.run(run_of(asked)).ask
    assert (kept.status, kept.answer, kept.further[0].query) == ("answered", None, None)
    assert not is_on_disk(path)
    asked.configure(keep_query_text=True)
    run = run_of(asked)
    asked.configure(keep_query_text=False)
    assert asked.run(run).ask.answer is None
    asked.prune_runs()
    asked.configure(keep_query_text=True)
    assert asked.run(run).ask.answer is None


def test_a_users_export_has_their_answers_and_no_one_elses_words(asked, provider):
    provider.will_answer(*SCRIPT, answer("Ben is in Oslo.", "moved to Oslo"))
    run_of(asked)
    begun, trace = asked.begin_ask("rest", {"query": WHERE, "all_users": True}, may_spend=True)
    assert begun.answer().status == "answered"
    asked.keep_runs([replace(trace, asked=begun.as_kept())])
    exported = str(list(asked.export(user_id="ana")))
    assert ("zqxanswer" in exported, "zqxquery" in exported) == (True, True)
    assert "Oslo" not in exported


def test_a_reader_has_an_allowance_until_the_project_has_a_cap(asked, provider, monkeypatch):
    monkeypatch.setattr(inquiry, "ALLOWANCE", 100)
    provider.default = {"answer": None}
    run_of(asked, may_spend=False)
    with pytest.raises(QuotaExceeded, match="may only read"):
        run_of(asked, may_spend=False)
    run_of(asked)
    asked.configure(token_cap=100_000)
    run_of(asked, may_spend=False)
    assert len(provider.bodies) == 3
