"""The number in a dialog is the number in the result."""

import re

import pytest

from memory.services import records
from tests.dashboard.visiting import filled, follow, text_of

ANA = {"user_id": "ana", "session_id": "s"}


def number_in(reply, pattern):
    return int(re.search(rf"{pattern} (\d+) (?:record|message)", text_of(reply))[1])


@pytest.mark.parametrize("verb", ["revoke", "restore", "move", "erase", "abandon"])
def test_a_record_that_takes_anothers_place_is_not_taken_unseen(
    verb, visit, admin, remember, operator
):
    def say(text):
        return remember(text, **ANA, expires_at="2020-01-01" if verb == "restore" else None)

    first, leaving, me = say("I'm vegetarian."), say("Two."), visit(admin)
    where = [first] if verb == "abandon" else []
    dialog = me.get(verb, *where, user_id="ana", status="all")
    records.move(operator, {"ids": [leaving], "to_user_id": "bo", "reason": "Theirs"})
    say("Three.")
    before, typed = records.search(operator, {}), {"reason": "Why", "to_scope": "old"}
    again = me.post(verb, *where, **filled(dialog, **typed))
    assert "Check the new count" in text_of(again)
    assert records.search(operator, {}) == before

    done = me.client.get(me.post(verb, *where, **filled(again, **typed)).url)
    assert number_in(again, "(?:Revoke|Restore|Move|Erase|hides)") == 2
    assert number_in(done, f"{verb.capitalize()}e?d") == 2


@pytest.mark.parametrize("selection", [{"user_id": "ana"}, {"whole_user": "ana"}])
def test_a_move_reports_its_own_count_and_not_the_facts_too(selection, visit, editor, remember):
    remember("I'm vegetarian.", **ANA)
    me = visit(editor)
    dialog = me.get("move", **selection)
    done = me.client.get(me.post("move", **filled(dialog, reason="Why", to_user_id="bo")).url)
    assert (number_in(dialog, "Move"), number_in(done, "Moved")) == (1, 1)


def test_a_move_counts_again_if_some_are_there_already(visit, editor, remember):
    remember("One.", scope="old")
    remember("Two.")
    me, typed = visit(editor), {"reason": "Why", "to_scope": "old"}
    again = me.post("move", **filled(me.get("move"), **typed))
    assert "1 of them is there already" in text_of(again)
    done = me.client.get(me.post("move", **filled(again, **typed)).url)
    assert (number_in(again, "Move"), number_in(done, "Moved")) == (1, 1)


def test_erasing_a_search_takes_whole_words_unless_asked(visit, admin, remember):
    for text in "Lock the door.", "My locker is blue.":
        remember(text)
    me = visit(admin)
    assert number_in(me.get("revoke", q="lock"), "Revoke") == 2
    dialog = me.get("erase", q="lock")
    assert (number_in(dialog, "Erase"), "1 listed record" in text_of(dialog)) == (1, True)
    assert number_in(follow(me, dialog, "Include these matches"), "Erase") == 2
    assert number_in(me.get("erase", q="lock*"), "Erase") == 2


def test_erasing_a_users_list_says_what_stays_and_leads_on(visit, admin, remember, operator):
    remember("One.", **ANA)
    records.revoke(operator, remember("Two.", **ANA), {"reason": "Wrong"})
    me = visit(admin)
    dialog = me.get("erase", user_id="ana")
    assert re.search("What stays ?1 archived record.*recall runs", text_of(dialog))
    assert number_in(follow(me, dialog, "Include archived"), "Erase") == 2
    assert "Erase this user" in text_of(follow(me, dialog, "Erase the whole user"))
    done = me.client.get(me.post("erase", **filled(dialog, reason="Asked")).url)
    assert "Erased 1 record. This left 1 archived record." in text_of(done)
