"""A change that is given a dry run's fingerprint takes what was counted, or nothing."""

import pytest

from quoth.engine.db.access import Actor
from quoth.types.errors import Conflict

ANA = {"user_id": "ana", "session_id": "s"}
CHANGES = {
    "revoke": lambda memory, first, **how: memory.revoke_many(**ANA, **how),
    "move": lambda memory, first, **how: memory.move(**ANA, to_scope="old", **how),
    "abandon": lambda memory, first, **how: memory.abandon(first, **how),
    "erase": lambda memory, first, **how: memory.erase(**ANA, **how),
    "erase a user": lambda memory, first, **how: memory.erase(user_id="ana", **how),
}
MEANWHILE = {
    "arrives": lambda memory, last: memory.remember("Three.", **ANA),
    "leaves": lambda memory, last: memory.forget(last),
    "is edited": lambda memory, last: memory.edit(last, text="Too."),
    "is swapped": lambda memory, last: (memory.forget(last), memory.remember("Three.", **ANA)),
}


@pytest.mark.parametrize("meanwhile", MEANWHILE)
@pytest.mark.parametrize("change", CHANGES)
def test_nothing_is_taken_unseen(memory, change, meanwhile):
    first, last = (memory.remember(text, **ANA).id for text in ("One.", "Two."))
    act = CHANGES[change]
    stale = act(memory, first, reason="Why", dry_run=True).fingerprint
    MEANWHILE[meanwhile](memory, last)
    before = memory.records(user_id="ana")
    with pytest.raises(Conflict):
        act(memory, first, reason="Why", expect=stale)
    assert memory.records(user_id="ana") == before

    fresh = act(memory, first, reason="Why", dry_run=True).fingerprint
    memory.remember("Another user's words change nothing.", user_id="bo")
    act(memory, first, reason="Why", expect=fresh)
    assert memory.records(user_id="ana", scope="default").count == 0


def test_a_fingerprint_does_not_tell_of_a_hidden_record(memory):
    source = memory.remember("One.", **ANA)
    limited = memory.acting_as(Actor("key", scopes=["default"]))
    before = limited.erase(**ANA, reason="Why", dry_run=True).fingerprint
    links = [{"type": "derived_from", "record_id": source.id}]
    memory.remember("Counts.", kind="fact", user_id="ana", scope="hr", links=links)
    assert limited.erase(**ANA, reason="Why", dry_run=True).fingerprint == before


@pytest.mark.parametrize("selection", [ANA, {"user_id": "ana"}])
def test_a_move_counts_apart_what_only_goes_along(memory, selection):
    memory.remember("I'm vegetarian.", **ANA)
    counted = memory.move(**selection, reason="Why", dry_run=True)
    moved = memory.move(**selection, reason="Why", to_user_id="bo", expect=counted.fingerprint)
    assert (counted.changed - counted.derived, moved.changed, moved.derived) == (1, 2, 1)
