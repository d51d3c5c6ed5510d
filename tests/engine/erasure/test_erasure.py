import random
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from itertools import groupby

import pytest

from quoth.engine.db import keyword_index
from quoth.engine.db.access import Actor
from quoth.engine.erasure import methods as erasure
from quoth.engine.memory import Memory
from quoth.types.errors import Forbidden, InvalidInput, NotFound
from tests.engine.embedders import LetterEmbedder
from tests.support import byte_scan

SECRET = "My locker code is zqxwombat77."
TURNS = [{"text": "Hello."}, {"text": SECRET}, {"text": "Thanks."}]


def on_disk(folder, word):
    """Another process reads, since closing a handle here would drop SQLite's locks."""
    assert len(word) > 3, "So short a word turns up by chance in hashes and vectors."
    scan = [sys.executable, "-IS", byte_scan.__file__, word, folder]
    return subprocess.check_output(scan, text=True) == "True\n"


def texts(memory, **options):
    return [record.text for record in memory.records(status="all", **options).results]


def test_erasing_a_user_takes_all_their_records_and_no_others(memory):
    memory.remember_many([{"text": f"Note {n}", "user_id": "ana"} for n in range(250)])
    memory.remember_many([{"text": f"Note {n}", "user_id": "bram"} for n in range(3)])
    assert memory.erase(user_id="ana", reason="Asked", dry_run=True).erased == 250
    assert memory.records().count == 253
    receipt = memory.erase(user_id="ana", reason="Asked")
    assert (receipt.erased, receipt.status, memory.erasure(receipt.id)) == (
        250,
        "complete",
        receipt,
    )
    assert memory.records(status="all").count == memory.records(user_id="bram").count == 3


@pytest.mark.parametrize(
    "selector",
    [
        {},
        {"user_id": ""},
        {"user_id": None},
        {"ids": []},
        {"session_id": "s"},
        {"all_users": False},
        {"user_id": "ana", "session_id": None},
        {"user_id": "ana", "ids": None},
        {"user_id": "ana", "status": None},
        {"user_id": "ana", "dry_run": None},
        {"user_id": "ana", "filters": {}},
        {"user_id": "ana", "filters": {"colour": "red"}},
        {"user_id": "ana", "all_users": True},
    ],
)
def test_an_empty_selector_erases_nothing(memory, selector):
    memory.remember(SECRET, user_id="ana", session_id="s")
    with pytest.raises(InvalidInput):
        memory.erase(reason="Asked", **selector)
    assert texts(memory) == [SECRET]


def test_selectors_are_joined_by_and(memory):
    for user, session, tag in ["ast", "asu", "att", "bst"]:
        memory.remember(user + session + tag, user_id=user, session_id=session, tags=[tag])
    memory.erase(user_id="a", session_id="s", filters={"tags": "t"}, reason="Asked")
    assert sorted(texts(memory)) == ["asu", "att", "bst"]


def test_nothing_of_an_erased_user_stays_on_disk(either, tmp_path):
    marks = {"user_id": "zqxjvkuser", "session_id": "zqxjvksession", "speaker": "Zqxjvkspeaker"}
    said = "My locker code is zqxjvk77."
    first = either.remember(said, external_id="zqxjvkid", metadata={"a": "zqxjvkmeta"}, **marks)
    either.edit(
        first.id, text="Now it is zqxjvkrunning.", tags=["zqxjvktag"], reason="zqxjvkreason"
    )
    source = [{"type": "derived_from", "record_id": first.id}]
    either.remember("zqxjvkfact", kind="fact", user_id="zqxjvkuser", links=source)
    either.remember("Bram stays.", user_id="bram")
    assert on_disk(tmp_path, "zqxjvk77")
    receipt = either.erase(user_id="zqxjvkuser", reason="Asked")
    assert (receipt.erased, receipt.erased_derived) == (1, 1)
    assert not on_disk(tmp_path, "zqxjvk")
    assert either.verify_audit().broken_at is None


@pytest.mark.parametrize("removal_cost", [1, 200], ids=["word by word", "emptied and refilled"])
def test_an_erased_word_does_not_stay_as_a_signpost_in_the_keyword_index(
    memory, tmp_path, monkeypatch, removal_cost
):
    monkeypatch.setattr(keyword_index, "REMOVAL_COST", removal_cost)
    letters = random.Random(1)
    words = ["zz" + "".join(letters.choices("bcdfg", k=9 + n % 7)) for n in range(6000)]
    # In the index a passage's number follows each word, and 113 would read as a "q".
    memory.remember_many([{"text": "Tea"}] * 113)
    for user, ending in [("bram", ""), ("ana", "q")]:
        memory.remember(" ".join(word + ending for word in words), user_id=user)
    with memory._database.write() as db:
        db.execute("UPDATE keywords_mark SET passage = (SELECT max(pk) FROM passages)")
        db.execute("INSERT INTO keywords (keywords) VALUES ('optimize')")
    memory.erase(user_id="ana", reason="Asked")
    found = subprocess.run(["grep", "-raoE", "zz[bcdfg]{9,}q", tmp_path], capture_output=True)
    assert found.stdout == b""
    assert all(memory.records(q=word).count == 1 for word in words[::7])
    with memory._database.write() as db:
        db.execute("INSERT INTO keywords (keywords, rank) VALUES ('integrity-check', 1)")


def test_search_misses_nothing_while_erasures_empty_and_refill_the_keyword_index(
    path, tmp_path, monkeypatch
):
    monkeypatch.setattr(keyword_index, "PASSAGES_PER_REFILL", 50)
    monkeypatch.setattr(erasure, "WAIT_SECONDS", 0)
    words = {"ana": "zqxjvkone", "bram": "tea", "carla": "zqxjvktwo"}
    with Memory(path, embedding_model="none", on_jobs=lambda: None) as memory:
        memory.remember_many([{"text": text, "user_id": one} for one, text in words.items()] * 150)
        memory.erase(user_id="ana", reason="Asked")
        teas, marks = 150, []
        while memory.run_jobs(most=1):
            with memory._database.read() as db:
                marks.append(db.execute("SELECT passage FROM keywords_mark").get)
            if 0 in marks and marks[-1] and memory.records(user_id="carla").count:
                memory.erase(user_id="carla", reason="Asked")
            teas += len(memory.remember_many([{"text": "tea", "user_id": "bram"}] * 20).records)
            assert memory.records(q="tea").count == teas
        assert [mark for mark, _ in groupby(marks)].count(0) == 2
        assert not on_disk(tmp_path, "zqxjvk")
        assert {finding.status for finding in memory.check(full=True)} == {"ok"}


def test_another_process_stops_answering_at_once(memory, path):
    record = memory.remember(SECRET)
    with Memory(path, embedding_model="none") as other:
        assert other.recall("locker code").hits
        memory.forget(record.id)
        assert other.recall("locker code").searched == 0


def test_a_slow_reader_delays_completion_but_not_hiding(memory, path, tmp_path, monkeypatch):
    monkeypatch.setattr(erasure, "WAIT_SECONDS", 0.2)
    record = memory.remember(SECRET)
    with Memory(path, embedding_model="none") as other, other._database.read() as db:
        db.execute("SELECT count(*) FROM records").fetchall()
        receipt = memory.forget(record.id)
        assert (receipt.status, texts(memory), memory.status().jobs.pending) == ("scrubbing", [], 1)
    memory.run_jobs()
    assert memory.erasure(receipt.id).status == "complete"
    assert not on_disk(tmp_path, "zqxwombat")


@pytest.mark.parametrize("named", [{"external_id": "m1"}, {"occurred_at": "2026-01-01T10:00:00"}])
def test_a_resend_of_any_version_stays_gone_but_said_anew_it_is_stored(memory, named):
    record = memory.remember(SECRET, user_id="ana", **named)
    memory.edit(record.id, text="Changed.")
    memory.forget(record.id)
    assert memory.remember(SECRET, user_id="ana", **named).suppressed
    assert memory.remember("Changed.", user_id="ana", **named).suppressed
    assert texts(memory) == []
    assert not memory.remember(SECRET, user_id="ana").suppressed
    assert not memory.remember(SECRET, user_id="bram", **named).suppressed


@pytest.mark.parametrize("window", [TURNS, TURNS[1:], TURNS[:2], TURNS[1:2]])
def test_a_resent_session_does_not_bring_a_message_back(memory, window):
    memory.forget(memory.sync_session("s", TURNS).records[1].id)
    resent = memory.sync_session("s", window).records
    assert [turn.suppressed for turn in resent] == [turn["text"] == SECRET for turn in window]
    assert texts(memory, session_id="s") == ["Hello.", "Thanks."]


def test_an_erased_session_takes_new_turns_and_words_said_again(memory):
    memory.sync_session("s", TURNS, user_id="ana")
    memory.erase(user_id="ana", reason="Asked")
    memory.sync_session("s", [*TURNS, {"text": "Hello."}], user_id="ana")
    assert texts(memory, session_id="s") == ["Hello."]


def test_a_lone_turn_with_a_later_time_is_said_anew(memory):
    memory.forget(memory.sync_session("s", TURNS).records[1].id)
    later = {"text": SECRET, "occurred_at": datetime.now(UTC) + timedelta(hours=1)}
    assert not memory.sync_session("s", [later]).records[0].suppressed


def test_a_limited_actor_erases_only_what_it_may_change(memory):
    brams = memory.remember("Bram's", user_id="bram")
    shared = memory.remember("Shared", user_id="ana", shared=True)
    memory.remember("Billing", user_id="ana", scope="billing")
    memory.remember("Ana's", user_id="ana")
    ana = memory.acting_as(Actor(user_id="ana", scopes=frozenset({"default"})))
    with pytest.raises(NotFound):
        ana.forget(brams.id)
    with pytest.raises(Forbidden):
        ana.forget(shared.id)
    assert ana.erase(ids=[brams.id, shared.id], reason="Asked").erased == 0
    assert ana.erase(user_id="ana", reason="Asked").erased == 1
    assert sorted(texts(memory)) == ["Billing", "Bram's", "Shared"]
    assert memory.recall("billing", user_id="ana", scopes=["billing"]).hits


def test_a_job_that_was_running_stores_nothing_of_an_erased_record(path):
    class Erasing(LetterEmbedder):
        def embed_passages(self, passages):
            receipts.append(memory.forget(record.id))
            return super().embed_passages(passages)

    receipts = []
    with Memory(path, embedding_model=Erasing(), on_jobs=lambda: None) as memory:
        record = memory.remember_many([{"text": SECRET}, {"text": "Thanks."}]).records[0]
        memory.run_jobs()
        assert [receipt.status for receipt in receipts] == ["complete"]
        with memory._database.read() as db:
            assert db.execute("SELECT count(*) FROM vectors").get == 1
        assert memory.job_counts().pending == 0
        assert not on_disk(path.parent, "zqxwombat")


def test_what_shared_a_page_with_others_leaves_no_copy_behind(memory, tmp_path):
    """Deleting one user's rows makes SQLite move the next user's between pages."""
    chance = random.Random(1)
    memory.remember_many(
        {"text": f"{user} " * chance.choice([2, 20, 60]), "user_id": user, "session_id": user}
        for user in chance.choices(["zqxa", "zqxb", "zqxc", "zqxd"], k=300)
    )
    for user in ("zqxa", "zqxb", "zqxc"):
        memory.erase(user_id=user, reason="Asked")
        assert not on_disk(tmp_path, user)


def test_a_user_leaves_nothing_behind_with_records_that_were_moved_away(memory, tmp_path):
    said = [memory.remember(text, user_id="zqxjvkvisitor") for text in ("Tea", "Bees")]
    links = [{"type": "derived_from", "record_id": stored.id} for stored in said]
    memory.remember("zqxjvkfact", kind="fact", user_id="zqxjvkvisitor", links=links)
    for stored, user in zip(said, ("ana", "bram"), strict=True):
        memory.move(ids=[stored.id], to_user_id=user, reason="zqxjvkvisitor signed in")
    memory.acting_as(Actor(user_id="zqxjvkvisitor")).erase(user_id="zqxjvkvisitor", reason="Asked")
    assert not on_disk(tmp_path, "zqxjvk")
    assert texts(memory) == ["Bees", "Tea"]
