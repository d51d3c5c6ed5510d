import re

import pytest

from dashboard.forms.memory.records import RecordFilter
from memory.services import records, settings
from tests.dashboard.visiting import error_beside, filled, follow, text_of


def texts(operator, **params):
    return sorted(record.text for record in records.search(operator, params).results)


def test_an_action_takes_the_ticked_records_or_else_all_that_match(
    visit, editor, remember, operator
):
    ticked = remember("red tea", user_id="ana")
    remember("red wine", user_id="ana", tags=["drink"])
    remember("red wine", user_id="bram", tags=["drink"])
    me = visit(editor)
    me.post("revoke", **filled(me.get("revoke", q="red", ids=ticked), reason="Wrong"))
    assert texts(operator, status="revoked") == ["red tea"]
    dialog = me.get("revoke", user_id="ana", tag="drink")
    assert "Revoke 1 record" in text_of(dialog)
    me.post("revoke", **filled(dialog, reason="Wrong"))
    assert texts(operator, status="revoked") == ["red tea", "red wine"]
    me.post("restore", **filled(me.get("restore", status="revoked"), reason="Right"))
    assert len(texts(operator)) == 3


@pytest.mark.parametrize("name", [name for name in RecordFilter.base_fields if name != "order"])
def test_every_filter_of_the_list_narrows_an_action_too(visit, editor, remember, name):
    """A filter that the action left out would have it take records that were never listed."""
    wanted = dict.fromkeys(["session_id", "agent_id", "workspace", "scope"], "hive")
    wanted |= {"kind": "note", "role": "tool"}
    remember("Bees.", **wanted, tags=["hive"], occurred_at="2026-03-01")
    remember("Wasps.", user_id="ana", occurred_at="2025-03-01")
    remember("Ants.", user_id="bram", occurred_at="2025-09-01")
    remember("Gnats.", user_id="bram", expires_at="2020-01-01")
    wanted |= {"q": "bees", "tag": "hive", "unnamed": "on", "user_id": "ana", "status": "expired"}
    wanted |= {"since": "2026-01-01", "until": "2025-06-01"}
    assert "Move 1 record" in text_of(visit(editor).get("move", **{name: wanted[name]}))


def test_an_erasure_needs_a_reason_and_takes_nothing_unseen(visit, admin, remember, operator):
    remember("One.", user_id="ana")
    me = visit(admin)
    dialog = me.get("erase", whole_user="ana")
    assert "This erases 1 record. It cannot be undone." in text_of(dialog)
    assert error_beside(me.post("erase", **filled(dialog)), "reason")
    remember("Two.", user_id="ana")
    again = me.post("erase", **filled(dialog, reason="Asked"))
    assert "Check the new count" in text_of(again)
    assert len(texts(operator)) == 2
    me.post("erase", **filled(again, reason="Asked"))
    assert texts(operator) == []


def test_a_visitor_is_moved_to_their_account(visit, editor, remember, operator):
    remember("I keep bees.", user_id="visitor")
    me = visit(editor)
    dialog = me.get("move", whole_user="visitor")
    assert error_beside(me.post("move", **filled(dialog, reason="Signed in")), "to_user_id")
    me.post("move", **filled(dialog, reason="Signed in", to_user_id="ana"))
    assert texts(operator, user_id="ana") == ["I keep bees."]


def test_a_branch_is_counted_then_abandoned(visit, editor, remember, operator):
    turns = [remember(text, session_id="s") for text in "abc"]
    assert "This hides 2 messages." in text_of(visit(editor).get("abandon", turns[1]))
    visit(editor).post("abandon", turns[1], reason="Redone")
    assert texts(operator) == ["a"]


def test_history_shows_the_change_and_rolls_it_back(visit, admin, remember, operator):
    record = remember("The limit is 100.")
    records.edit(operator, record, {"text": "The limit is <b>.", "reason": "Typo"})
    drawer = visit(admin).htmx("drawer").get("record", record).text
    assert "<del>100</del><ins>&lt;b&gt;</ins>" in drawer
    assert "Typo" in drawer
    visit(admin).post("roll_back", record, 1, reason="It was right")
    assert texts(operator) == ["The limit is 100."]


def test_an_unticked_box_turns_its_setting_off(visit, admin, operator):
    visit(admin).post("settings_memory", embedding_model="default", redact_personal="on")
    saved = settings.get(operator)
    assert (saved.redact_secrets, saved.redact_personal) == (False, True)


def test_links_to_the_unnamed_users_records_leave_other_users_out(visit, viewer, remember):
    remember("I keep bees.", user_id="ana", session_id="hive")
    remember("Nobody keeps wasps.", session_id="hive")
    me = visit(viewer)
    sessions = follow(me, follow(me, me.get("entities"), "The unnamed user"), "1 conversation")
    for page, label in (me.get("entities"), "The unnamed user"), (sessions, "hive"):
        listed = text_of(follow(me, page, label))
        assert "wasps" in listed
        assert "bees" not in listed


def test_entities_lead_to_a_users_page(visit, viewer, remember):
    remember("I keep bees.", user_id="ana/1", session_id="hive")
    me = visit(viewer)
    assert "id=ana%2F1" in me.get("entities").text
    assert "session/?id=hive" in me.get("entities", type="session").text
    assert "type=workspace" in me.get("entities").text
    assert "No agents yet" in me.get("entities", type="agent").text
    assert re.search("Latest conversation .* I keep bees.", text_of(me.get("user", id="ana/1")))
    assert me.get("user").status_code == 404
