"""What an erasure takes besides records, what it leaves to others, and what it tells."""

import io
import json

import pytest

from quoth.engine.db.access import Actor
from quoth.engine.memory import Memory
from quoth.types.errors import NotFound
from tests.engine.erasure.test_erasure import on_disk
from tests.engine.runs.test_runs import WHY, ask, erase_after, queries  # noqa: F401

QUESTION = "Where do I live?"
ANA, SUPPORT = Actor("ana's key", user_id="ana"), Actor("support", scopes=frozenset({"support"}))


def derive(memory, text, source, **fields):
    links = [{"type": "derived_from", "record_id": source}]
    return memory.remember(text, kind="fact", links=links, **fields).id


def add_case(memory, query, *expected, **asked):
    user = {"user_id": asked.pop("user_id")} if "user_id" in asked else {}
    case = {"query": query, "expected": list(expected), "parameters": asked, **user}
    return memory.add_cases(cases=[case]).ids[0]


@pytest.mark.parametrize("asked", [{"user_id": "bo"}, {"all_users": True}, {}])
@pytest.mark.parametrize(
    ("actor", "own"),
    [(ANA, {}), (SUPPORT, {"user_id": "bo", "scope": "support"})],
    ids=["bound", "scoped"],
)
def test_a_limited_key_takes_no_run_or_case_by_repeating_its_words(memory, actor, own, asked):
    home = memory.remember("I live in Oslo.", shared=True).id
    case, run = add_case(memory, QUESTION, home, **asked), ask(memory, QUESTION, **asked)
    waiting, key = memory.trace("rest", query=QUESTION, **asked), memory.acting_as(actor)
    key.forget(key.remember(QUESTION, **own).id)
    memory.keep_runs([waiting])
    key.remember(QUESTION, **own)
    key.erase(user_id=own.get("user_id", "ana"), **WHY)
    assert memory.case(case).query == memory.run(run).query == QUESTION
    assert queries(memory) == [QUESTION, QUESTION]


@pytest.mark.parametrize(("actor", "own"), [(ANA, {}), (SUPPORT, {"scope": "support"})])
def test_it_still_takes_them_within_its_limits(memory, erase_after, actor, own):  # noqa: F811
    key = memory.acting_as(actor)
    scopes = {"scopes": ["support"]} if own else {}

    def store_and_erase():
        return key.forget(key.remember(QUESTION, user_id="ana", **own).id)

    recall = erase_after(store_and_erase, QUESTION, user_id="ana", **scopes)
    assert memory.run(recall.id).query is None


def test_one_users_erasure_leaves_anothers_same_words(memory):
    run = ask(memory, QUESTION, user_id="bo")
    memory.remember(QUESTION, user_id="ana")
    memory.erase(user_id="ana", **WHY)
    assert memory.run(run).query == QUESTION


def test_a_shared_record_costs_other_users_that_hit_alone(memory):
    policy = memory.remember("Refunds take five days.", user_id="ana", shared=True).id
    own = memory.remember("I asked for two refunds.", user_id="bo").id
    derive(memory, "Bo's refunds take five days.", policy, user_id="bo")
    asked = {"user_id": "bo", "min_score": 0, "exclude": {"session_ids": ["s"]}}
    run_id, waiting = ask(memory, "refunds", **asked), memory.trace("rest", query="refund", **asked)
    assert memory.run(run_id).facts
    memory.rate_run(run_id, rating="up", note="Just right")
    case = add_case(memory, "refunds", policy, own, user_id="bo")
    memory.erase(user_id="ana", **WHY)
    memory.keep_runs([waiting])
    run = memory.run(run_id)
    assert (run.query, run.note, run.erased, run.parameters) == ("refunds", "Just right", 0, asked)
    assert {hit.record_id: hit.status for hit in run.hits} == {policy: "erased", own: "current"}
    assert memory.run(waiting.recall.id).query == "refund"
    assert [record.record_id for record in memory.case(case).expected] == [own]


LOOKUPS = {
    "found": {"query": "zqxwombat", "session_id": "zqxsession"},
    "in the wrong scope": {"query": "locker code", "scopes": ["other"]},
    "among other words": {"query": "did anyone say zqxwombat today", "scopes": ["other"]},
    "an earlier version": {"query": "zqxearlier", "scopes": ["other"]},
    "by session": {"query": "weather", "session_id": "zqxsession", "min_score": 1},
    "by a filter": {"query": "x", "filters": {"session_id": "zqxsession"}, "min_score": 1},
    "by text": {"query": "x", "filters": {"text": {"contains": "zqxwombat"}}, "min_score": 1},
    "by exclusion": {"query": "weather", "exclude": {"session_ids": ["zqxsession"]}},
    "by name": {"query": "What about Zqxuser's order?", "scopes": ["other"]},
}


@pytest.mark.parametrize("lookup", LOOKUPS)
def test_a_lookup_across_all_users_goes_with_the_person(
    memory,
    erase_after,  # noqa: F811
    tmp_path,
    lookup,
):
    said = memory.remember("It is zqxearlier.", user_id="zqxuser", session_id="zqxsession").id
    memory.edit(said, text="My locker code is zqxwombat.")
    memory.remember("My locker is blue, and the code is lost.", user_id="cy", scope="cy")
    unrelated = ask(memory, "blue locker", all_users=True, scopes=["cy"])
    recall = erase_after(
        lambda: memory.erase(user_id="zqxuser", **WHY), all_users=True, **LOOKUPS[lookup]
    )
    run = memory.run(recall.id)
    assert (run.query, run.note, run.erased) == (None, None, True)
    assert memory.run(unrelated).query == "blue locker"
    assert not any(on_disk(tmp_path, f"zqx{word}") for word in ("wombat", "session", "user"))


def test_the_scan_sees_into_a_run_and_deleting_it_leaves_nothing(memory, tmp_path):
    run_id, other = ask(memory, "zqxwombat", session_id="zqxsession" * 3), ask(memory, "tea")
    assert on_disk(tmp_path, "zqxsession" * 3)
    with pytest.raises(NotFound):
        memory.acting_as(ANA).delete_run(run_id)
    assert memory.delete_run(run_id).status == "complete"
    assert [run.id for run in memory.runs().results] == [other]
    assert not on_disk(tmp_path, "zqxwombat")
    assert not on_disk(tmp_path, "zqxsession")
    assert memory.audit().results[0].action == "run.deleted"


@pytest.mark.parametrize(
    ("said", "reply", "is_echo"),
    [
        ("My locker code is 4821.", "Got it: 4821.", True),
        ("I was diagnosed with lupus and I am scared for my job.", "Lupus is treatable.", True),
        ("我对花生过敏", "好的 我记住了你对花生过敏", True),
        ("My locker code is 4821.", "Noted. Anything else?", False),
        ("Thanks, I moved to Porto.", "Thanks for telling me!", False),
    ],
)
@pytest.mark.parametrize("session", [{"session_id": "s"}, {}])
def test_a_reply_that_repeats_an_erased_turn_is_named(memory, session, said, reply, is_echo):
    first = memory.remember(said, user_id="ana", **session).id
    second = memory.remember(reply, user_id="ana", role="assistant", **session).id
    memory.remember(said, user_id="bo", **session)
    expected = [second] if is_echo else []
    assert memory.erase(ids=[first], dry_run=True, **WHY).echoes == expected
    receipt = memory.forget(first)
    assert (receipt.echoes, memory.get(second).text) == (expected, reply)
    memory.forget(second)
    assert memory.erasure(receipt.id).echoes == []


def test_a_later_echo_is_named_too_but_none_that_goes_anyway(memory):
    said = ["I keep bees in Tavira.", "Nice.", "Book a table.", "Done. How are the Tavira bees?"]
    turns = [turn.id for turn in memory.sync_session("s", [{"text": t} for t in said]).records]
    assert memory.erase(ids=turns[::3], dry_run=True, **WHY).echoes == []
    assert memory.erase(ids=turns[:1], **WHY).echoes == turns[3:]


def test_a_key_learns_nothing_of_records_outside_its_scopes(memory):
    ana = {"user_id": "ana", "session_id": "s"}
    said = memory.remember("My code is 4821.", scope="support", **ana).id
    memory.remember("Your code is 4821.", scope="legal", role="assistant", **ana)
    derive(memory, "Has a code.", said, scope="support", user_id="ana")
    derive(memory, "Is under review.", said, scope="legal", user_id="ana")
    key = memory.acting_as(SUPPORT)
    for dry_run in (True, False):
        receipt = key.erase(user_id="ana", dry_run=dry_run, **WHY)
        assert (receipt.erased, receipt.erased_derived, receipt.echoes) == (1, 1, [])
    assert key.erasure(receipt.id) == receipt
    assert memory.erasure(receipt.id).erased_derived == 2


def test_a_users_export_holds_all_that_erasing_them_removes(memory, tmp_path):
    said = memory.remember("I keep zqxbees.", user_id="ana").id
    memory.edit(said, tags=["hobby"], reason="zqxreason")
    memory.configure_user(user_id="ana", timezone="Asia/Tokyo")
    memory.rate_run(ask(memory, "zqxquery", user_id="ana"), rating="down", note="zqxnote")
    add_case(memory, "zqxcase", said, user_id="ana")
    memory.acting_as(ANA).guard(workspace="zqxshop", change="a" * 64, files=1)
    his = memory.remember("I keep bosecret.", user_id="bo").id
    ask(memory, "bosecret", user_id="bo")
    ask(memory, "zqxbees", all_users=True, filters={"user_id": {"in": ["ana", "bosecret"]}})
    assert len(memory.run(ask(memory, "keep bosecret", all_users=True, min_score=0)).hits) == 2
    memory.rate_run(ask(memory, "bosecret hives", all_users=True), rating="up")
    add_case(memory, "zqxeveryone", said, his, all_users=True)

    export = b"".join(memory.export(user_id="ana"))
    lines = [json.loads(line) for line in export.splitlines()]
    words = [f"zqx{word}" for word in ("reason", "query", "note", "case", "shop", "everyone")]
    assert [word for word in [*words, "Asia/Tokyo"] if word.encode() not in export] == []
    assert [line["query"] for line in lines if line["type"] == "run"] == [
        "zqxquery",
        "zqxbees",
        None,
    ]
    assert b"bosecret" not in export
    assert his.encode() not in export
    memory.erase(user_id="ana", **WHY)
    assert not any(on_disk(tmp_path, word) for word in words)
    with Memory(tmp_path / "target.db", embedding_model="none") as target:
        assert (lines[0]["version"], target.load_export(io.BytesIO(export)).added) == (2, 1)
        assert target.user_settings(user_id="ana").timezone == "Asia/Tokyo"
