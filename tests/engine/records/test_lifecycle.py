from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quoth.engine.db.access import Actor
from quoth.engine.records.versions import by_phrase, diff
from quoth.types.erasure import Due
from quoth.types.errors import Conflict, Forbidden, InvalidInput


def recalled(memory, query, **options):
    recall = memory.recall(query, min_score=0.0, **options)
    return sorted(found.text for found in recall.hits + recall.facts)


def fact_from(memory, source, text, **fields):
    links = [{"type": "derived_from", "record_id": source.id}]
    return memory.remember(text, kind="fact", links=links, **fields)


def days_ago(days):
    return datetime.now(UTC) - timedelta(days=days)


def test_rolling_back_adds_a_version(memory):
    record = memory.remember("The limit is 100.")
    memory.edit(record.id, text="The limit is 500.")
    with pytest.raises(Conflict):
        memory.roll_back(record.id, to_version=1, version=1, reason="Stale")
    with pytest.raises(InvalidInput, match="at most 2"):
        memory.roll_back(record.id, to_version=7, reason="Typo")
    assert memory.roll_back(record.id, to_version=1, reason="Mistake").version == 3
    assert recalled(memory, "limit") == ["The limit is 100."]
    latest = memory.history(record.id, limit=2)
    changes = [(part.change, part.text) for part in latest.results[1].diff if part.change != "same"]
    assert changes == [("removed", "100"), ("added", "500")]
    assert [old.version for old in memory.history(record.id, cursor=latest.next).results] == [1]


@given(st.text("ab \n."), st.text("ab \n."), st.sampled_from([1, 900]))
def test_a_diff_holds_both_texts(before, after, times):
    for parts in (words := diff(before * times, after * times)), by_phrase(words):
        assert "".join(part.text for part in parts if part.change != "added") == before * times
        assert "".join(part.text for part in parts if part.change != "removed") == after * times


def test_a_diff_reads_by_phrase():
    old, new = "We meet at noon in Porto on Fridays.", "We talk by phone in Faro on Fridays."
    parts = by_phrase(diff(old, new))
    assert [part.text for part in parts] == [
        *("We ", "meet at noon in Porto", "talk by phone in Faro", " on Fridays.")
    ]
    assert len(by_phrase(diff("One stays between two.", "Uno stays between dos."))) == 6


def test_a_revoked_record_and_its_facts_are_hidden_even_as_of_before(memory):
    record = memory.remember("I keep bees.", occurred_at="2026-01-01")
    fact_from(memory, record, "Keeps bees.", occurred_at="2026-01-01")
    assert memory.revoke(record.id, reason="Wrong").status == "revoked"
    assert recalled(memory, "bees") == recalled(memory, "bees", as_of="2026-02-01") == []
    assert memory.restore(record.id, reason="Right after all").status == "active"
    assert recalled(memory, "bees") == ["I keep bees.", "Keeps bees."]


def test_a_change_of_state_needs_a_reason(memory):
    with pytest.raises(InvalidInput, match="reason: is required"):
        memory.revoke(memory.remember("x").id)


def test_many_are_revoked_and_restored_by_selector(memory):
    memory.remember_many(
        [{"text": text, "user_id": "ana"} for text in ("red tea", "red wine", "tea")]
    )
    red = {"user_id": "ana", "q": "red", "reason": "Tidying"}
    assert memory.revoke_many(dry_run=True, **red).changed == memory.revoke_many(**red).changed == 2
    assert recalled(memory, "tea", user_id="ana") == ["tea"]
    assert memory.restore_many(all_users=True, reason="Undo").changed == 2


def test_an_edit_outdates_what_was_drawn_from_the_old_text(memory):
    memory.configure(capture="manual")
    record = memory.remember("I live in Porto.")
    fact = fact_from(memory, record, "Lives in Porto.")
    memory.edit(record.id, tags=["home"])
    assert memory.get(fact.id).status == "active"
    memory.edit(record.id, text="I live in Braga.")
    assert (memory.get(fact.id).status, recalled(memory, "live")) == (
        "outdated",
        ["I live in Braga."],
    )


def test_an_expiry_can_be_set_cleared_and_overruled(memory):
    record = memory.remember("The gate code.")
    assert memory.edit(record.id, expires_at=days_ago(1)).status == "expired"
    assert recalled(memory, "gate") == []
    assert memory.edit(record.id, expires_at=None).status == "active"
    memory.edit(record.id, expires_at=days_ago(1))
    assert memory.restore(record.id, reason="Still valid").expires_at is None


def test_a_visitor_who_signs_in_takes_their_memory_along(memory):
    memory.sync_session("s", [{"text": "I drink tea."}], user_id="ana")
    said = memory.sync_session("s", [{"text": "I keep bees."}], user_id="visitor").records[0]
    fact_from(memory, said, "Keeps bees.", user_id="visitor")
    assert recalled(memory, "bees", user_id="visitor")
    assert memory.move(ids=[said.id], to_user_id="ana", reason="Signed in").changed == 2
    assert memory.recall("bees", user_id="visitor").searched == 0
    assert {"I keep bees.", "Keeps bees."} <= set(recalled(memory, "bees", user_id="ana"))
    assert [turn.text for turn in memory.conversation(said.id)] == ["I drink tea.", "I keep bees."]


def test_a_move_that_would_clash_moves_nothing(memory):
    for user, name in [("ana", "b"), ("visitor", "a"), ("visitor", "b")]:
        memory.remember(user, user_id=user, session_id=name, external_id="1")
    with pytest.raises(Conflict):
        memory.move(user_id="visitor", to_user_id="ana", reason="Signed in")
    assert memory.records(user_id="visitor").count == 2


@pytest.mark.parametrize("goal", [{"to_user_id": "bram"}, {"to_scope": "billing"}])
def test_a_limited_actor_cannot_move_records_out_of_its_reach(memory, goal):
    ana = memory.acting_as(Actor(user_id="ana", scopes=frozenset({"default"})))
    with pytest.raises(Forbidden):
        ana.move(ids=[ana.remember("Mine").id], reason="Giving", **goal)


def test_an_abandoned_branch_stays_behind_whichever_branch_is_resent(memory):
    old, new = ([{"text": text} for text in branch.split()] for branch in ("a b c", "a d e"))
    assert memory.abandon(memory.sync_session("s", old).records[1].id, reason="Redone").changed == 2
    for window in (new[:2], new, old, new):
        memory.sync_session("s", window)
    assert [record.text for record in memory.records(session_id="s").results] == ["a", "d", "e"]


def test_retention_does_what_its_preview_said(memory):
    for scope in ("default", "legal"):
        for age in (1, 40, 400):
            memory.remember(f"{scope} {age}", scope=scope, occurred_at=days_ago(age))
    rules = [{"archive_after_days": 30, "erase_after_days": 365}, {"scope": "legal"}]
    assert memory.preview_retention(retention=rules) == Due(1, 1, 0)
    assert memory.apply_retention() == Due(0, 0, 0)
    memory.configure(retention=rules)
    assert memory.apply_retention() == Due(1, 1, 0)
    (revoked,) = memory.records(status="revoked").results
    assert (revoked.text, memory.records().count) == ("default 40", 4)
    memory.restore(revoked.id, reason="Still needed")
    assert memory.apply_retention() == Due(0, 0, 0)


def test_secrets_are_removed_from_every_kind_of_write(memory):
    secret = "ghp_" + "a1B2" * 9
    stored = memory.remember(f"Use {secret}, ana@mail.org", metadata={"seen": [secret]})
    memory.edit(memory.sync_session("s", [{"text": secret}]).records[0].id, text=f"Or {secret}")
    assert stored.redacted
    assert secret not in str(memory.records()) + str(memory.history(stored.id))
    assert "ana@mail.org" in memory.get(stored.id).text
    memory.configure(redact_personal=True, redact_secrets=False)
    assert (
        memory.get(memory.remember(f"{secret} ana@mail.org").id).text
        == f"{secret} [redacted:email]"
    )


def test_ordinary_text_is_stored_as_it_came(memory):
    text = (
        "Order 4155550132 shipped in version 1.2.3.4, at 3f786850e387550fdab836ed7e6dc881de23001b "
        "of git@github.com:acme/shop.git. Bearer tokens expire."
    )
    memory.configure(redact_personal=True)
    stored = memory.remember(text, metadata={"note": text})
    record = memory.get(stored.id)
    assert (stored.redacted, record.text, record.metadata) == ([], text, {"note": text})


def test_a_time_is_filtered_in_utc_and_read_in_its_own_zone(memory):
    memory.remember("I signed the lease today.", occurred_at="2026-03-01T00:30:00+09:00")
    recall = memory.recall("lease", filters={"occurred_at": {"lt": "2026-02-28T16:00:00Z"}})
    assert "today = 1 March 2026" in recall.context
    assert recalled(memory, "lease", filters={"occurred_at": {"lt": "2026-02-28T15:00:00Z"}}) == []


def test_as_of_never_shows_what_has_since_been_erased_or_edited_away(memory):
    erased, edited = (memory.remember(f"Gate {n}", occurred_at="2026-01-01") for n in "12")
    memory.forget(erased.id)
    memory.edit(edited.id, text="Gate 3")
    assert recalled(memory, "gate", as_of="2026-02-01") == ["Gate 3"]


def test_undoing_a_revocation_does_not_revive_what_expired(memory):
    memory.remember("Old code", user_id="ana", expires_at=days_ago(1))
    memory.revoke(memory.remember("New code", user_id="ana").id, reason="Slip")
    assert memory.restore_many(user_id="ana", reason="Undo").changed == 1
    assert recalled(memory, "code", user_id="ana") == ["New code"]
    assert memory.restore_many(user_id="ana", status="expired", reason="Needed").changed == 1


def test_abandoning_stays_within_the_actors_scopes(memory):
    turns = [{"text": "a"}, {"text": "b", "scope": "billing"}]
    first = memory.sync_session("s", turns).records[0]
    support = memory.acting_as(Actor(scopes=frozenset({"default"})))
    assert support.abandon(first.id, reason="Redone").changed == 1


def test_a_fact_in_a_narrower_scope_does_not_follow_its_source_out(memory):
    said = memory.remember("The pharmacy has the insulin ready.")
    fact = fact_from(memory, said, "Is diabetic.", scope="medical")
    assert memory.move(ids=[said.id], to_scope="support", reason="Handed over").changed == 1
    assert memory.get(fact.id).scope == "medical"


def test_a_fact_follows_the_last_of_its_sources(memory):
    said = [memory.remember("Bees", user_id="visitor", shared=n == 2) for n in range(3)]
    links = [{"type": "derived_from", "record_id": stored.id} for stored in said]
    memory.remember("Keeps bees.", kind="fact", user_id="visitor", links=links)
    moves = [memory.move(ids=[one.id], to_user_id="ana", reason="Signed in") for one in said[:2]]
    assert [move.changed for move in moves] == [1, 2]
    assert "Keeps bees." in recalled(memory, "bees", user_id="ana")
