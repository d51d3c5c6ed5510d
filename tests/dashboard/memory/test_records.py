import json
import re
from uuid import uuid4

import pytest
from django.template.loader import render_to_string

from dashboard.figures import Pager
from memory.services import records
from tests.dashboard.visiting import error_beside, filled, follow, link, text_of


def listed(reply):
    return [text_of(row) for row in re.findall(r'class="row-link.*?>(.*?)</a>', reply.text, re.S)]


def test_search_marks_words_and_filters_narrow(visit, viewer, remember):
    remember("We moved house.", user_id="ana", tags=["home"], occurred_at="2026-03-01")
    remember("Moving is tiring.", user_id="bo", occurred_at="2026-04-01")
    me = visit(viewer)
    assert "We <mark>moved</mark> house." in me.get("records", q="move").text
    assert listed(me.get("records", q="move")) == ["Moving is tiring.", "We moved house."]
    assert listed(me.get("records", order="oldest")) == ["We moved house.", "Moving is tiring."]
    for narrowed in {"user_id": "ana"}, {"tag": "home"}, {"until": "2026-03-02"}:
        assert listed(me.get("records", **narrowed)) == ["We moved house."]


def test_an_id_with_a_space_is_not_taken_for_another(visit, viewer, remember):
    remember("I keep bees.", user_id="ana", session_id="s")
    remember("I keep wasps.", user_id="ana ", session_id=" s")
    me = visit(viewer)
    for narrowed in {"user_id": "ana "}, {"session_id": " s"}:
        assert listed(me.get("records", **narrowed)) == ["I keep wasps."]
    assert listed(me.get("lab", query="keep", user_id="ana ")) == ["I keep wasps."]
    assert [listed(me.get("runs", user_id=user)) for user in ("ana ", "ana")] == [["keep"], []]


def test_a_revoked_record_is_called_revoked_everywhere(visit, viewer, remember, operator):
    records.revoke(operator, record := remember("Hello"), {"reason": "Wrong"})
    me = visit(viewer)
    assert "StatusRevoked" in text_of(me.htmx("drawer").get("record", record))
    assert "Remove filter Status Revoked" in text_of(me.get("records", status="revoked"))


def test_pages_go_forward_and_back_with_their_filter(visit, viewer, operator):
    turns = [{"text": f"Turn {n}", "user_id": "ana" if n < 60 else "bo"} for n in range(70)]
    records.add(operator, {"records": turns})
    me = visit(viewer)
    pages = [me.get("records", user_id="ana", order="oldest")]
    while following := link(pages[-1], "next"):
        pages.append(me.client.get(following))
    assert [text for page in pages for text in listed(page)] == [f"Turn {n}" for n in range(60)]
    assert "51–60 of 60 records" in text_of(pages[2])
    assert listed(me.client.get(link(pages[2], "prev"))) == listed(pages[1])


def test_a_page_that_has_emptied_leads_back_and_claims_no_rows():
    shown = render_to_string(
        "components/surfaces/pager.html", {"value": Pager(26, 25, None, "/back", None)}
    )
    assert text_of(shown) == "Previous Next"


def test_an_empty_list_says_why(visit, viewer):
    assert "Nothing is remembered yet" in visit(viewer).get("records").text
    assert "No records match" in visit(viewer).get("records", q="cat").text
    assert "cannot be used" in visit(viewer).get("records", after="nonsense").text


@pytest.mark.parametrize(
    ("field", "typed", "error"),
    [("since", "soon", "ISO 8601"), ("kind", "poem", "valid choice"), ("q", "a\0", "Null")],
)
def test_a_bad_filter_is_explained_beside_it(field, typed, error, visit, viewer):
    for me in visit(viewer), visit(viewer).htmx("results"):
        assert error in error_beside(me.get("records", **{field: typed}), field)


def test_htmx_gets_only_the_part_that_it_replaces(visit, editor):
    assert "<html" not in visit(editor).htmx("results").get("records").text
    assert "<html" not in visit(editor).htmx("dialog").get("add_record").text
    assert "<html" in visit(editor).get("add_record").text
    assert visit(editor).htmx("results").get("health").status_code == 200


def test_the_drawer_shows_the_conversation_and_joins_the_address(visit, viewer, remember):
    ids = [remember(text, session_id="s") for text in ("Any pets?", "A cat.", "Lovely.")]
    reply = visit(viewer).htmx("drawer", on="/p/support/lab/?query=cats").get("record", ids[1])
    assert re.search(r"Any pets\?.*A <mark>cat</mark>.*Lovely", reply.text, re.S)
    assert reply["HX-Push-Url"] == f"/p/support/lab/?query=cats&record={ids[1]}"
    assert visit(viewer).get("record", ids[1]).url == f"/p/support/records/?record={ids[1]}"


@pytest.mark.parametrize("owner", [{}, {"user_id": "ana"}])
def test_the_whole_conversation_is_one_users(visit, viewer, remember, owner):
    said, me = remember("Any pets?", session_id="s", **owner), visit(viewer)
    remember("Any plans?", session_id="s", user_id="bo")
    whole = text_of(follow(me, me.htmx("drawer").get("record", said), "Whole conversation"))
    assert ("Any pets?" in whole, "Any plans?" in whole) == (True, False)


def test_a_missing_record_is_said_to_be_missing(visit, editor):
    assert "no such record" in visit(editor).htmx("drawer").get("record", uuid4()).text
    assert visit(editor).get("edit_record", uuid4()).status_code == 404
    assert visit(editor).get("records", record="../x").status_code == 200


def test_adding_stores_what_was_typed(visit, editor, operator):
    typed = {"text": " One\r\ntwo ", "user_id": "ana", "tags": "a, b,", "metadata": '{"n": 1}'}
    reply = visit(editor).post("add_record", **typed, occurred_at="2026-03-01T09:30", shared="on")
    [record] = records.search(operator, {}).results
    assert reply.url.endswith(f"?record={record.id}")
    assert (record.text, record.tags, record.metadata) == (" One\ntwo ", ["a", "b"], {"n": 1})
    assert (record.user_id, record.shared, record.occurred_at.hour) == ("ana", True, 9)


@pytest.mark.parametrize(
    ("field", "typed", "error"),
    [
        ("text", "  ", "This must not be empty."),
        ("user_id", "u" * 300, "at most 256"),
        ("tags", "t" * 300, "at most 256"),
        ("occurred_at", "yesterday", "ISO 8601"),
        ("metadata", "{", "not valid JSON"),
        ("metadata", "[]", "JSON object"),
        ("metadata", '{"n": NaN}', "NaN"),
        ("metadata", '{"n": "\\ud800"}', "surrogate"),
        pytest.param("metadata", "[" * 100_000, "not valid JSON", id="deep"),
    ],
)
def test_a_bad_record_keeps_its_input_and_stores_nothing(
    field, typed, error, visit, editor, operator
):
    reply = visit(editor).post("add_record", **{"text": "Hi", "speaker": "Kept", field: typed})
    assert error in error_beside(reply, field)
    assert 'value="Kept"' in reply.text
    assert records.search(operator, {}).count == 0


def test_an_edit_touches_only_the_fields_that_changed(visit, editor, operator, remember):
    record = remember("One\r\ntwo", tags=["a, b"])
    untouched = {"text": "One\r\ntwo", "tags": "a, b", "version": 1}
    visit(editor).post("edit_record", record, **untouched)
    assert records.get(operator, record).version == 1
    visit(editor).post("edit_record", record, **untouched, metadata=json.dumps({"n": 1}))
    saved = records.get(operator, record)
    assert (saved.version, saved.text, saved.tags) == (2, "One\r\ntwo", ["a, b"])


def test_a_stale_edit_shows_both_texts_and_can_then_be_saved(visit, editor, operator, remember):
    record = remember("First")
    records.edit(operator, record, {"text": "Theirs"})
    reply = visit(editor).post("edit_record", record, text="Mine", version=1)
    assert re.search("Version 2 reads: Theirs .* Mine", text_of(reply))
    assert 'name="version" value="2"' in reply.text
    assert records.get(operator, record).text == "Theirs"

    visit(editor).post("edit_record", record, text="Mine", version=2)
    assert records.get(operator, record).text == "Mine"


def test_the_search_box_finds_pages_users_and_records(visit, viewer, remember):
    remember("A lab coat.", user_id="lab")
    found = text_of(visit(viewer).get("search", q="lab"))
    assert re.search("Retrieval lab Users lab ?1 record .* A lab coat", found)
    assert visit(viewer).get("search", q="\0" * 300).status_code == 200


def test_ids_speakers_and_the_starts_of_words_are_found(visit, viewer, remember):
    names = {"user_id": "u-17", "session_id": "s-9", "external_id": "T-4", "speaker": "Maya Chen"}
    record, me = remember("My locker is blue.", **names), visit(viewer)
    remember("Nothing to see.", user_id="bo")
    for q in record, *names.values(), "maya", "loc", "lock*":
        assert listed(me.get("records", q=q)) == ["My locker is blue."], q
        assert "My locker is blue." in text_of(me.get("search", q=q)), q
    assert "My <mark>locker</mark>" in me.get("records", q="loc").text
    remember("Hello.", user_id="bo", session_id="thread_9ZkQ")
    assert "session/?id=s-9&amp;user_id=u-17" in me.get("search", q="s-9").text
    assert "session/?id=thread_9ZkQ&amp;user_id=bo" in me.get("search", q="thread_9").text
    remember("Has gold status.", kind="fact")
    facts = follow(me, me.get("search", q="gold sta"), "Search facts for “gold sta”")
    assert "Has gold status." in text_of(facts)


def test_the_search_box_finds_the_tabs_that_a_role_may_open(visit, viewer, admin):
    assert "Memory audit" in text_of(visit(admin).get("search", q="audit"))
    assert "Memory audit" not in text_of(visit(viewer).get("search", q="audit"))
    assert "Your account" in text_of(visit(viewer).get("search", q="password"))


def test_an_id_finds_what_the_list_leaves_out(visit, viewer, remember):
    fact = remember("Keeps bees.", kind="fact")
    assert listed(visit(viewer).get("records", q=fact)) == ["Keeps bees."]
    assert "only facts so far" in text_of(visit(viewer).get("records"))
    expired = remember("Kept wasps.", expires_at="2020-01-01")
    assert listed(visit(viewer).get("records", q=expired)) == ["Kept wasps."]


def test_a_list_of_archived_records_says_so(visit, viewer, remember, operator):
    me = visit(viewer)
    records.revoke(operator, remember("Hello", user_id="ana"), {"reason": "Wrong"})
    remember("Goodbye", user_id="ana", expires_at="2020-01-01")
    for page in me.get("records"), me.get("records", user_id="ana"), me.get("user", id="ana"):
        assert "is archived" in text_of(page)
        assert len(listed(follow(me, page, "Show archived records"))) == 2
    assert "No records match" in text_of(me.get("records", user_id="bo"))


def test_saving_over_a_colleague_applies_only_what_was_changed(visit, editor, operator, remember):
    record, me = remember("First", tags=["a", "b"], metadata={"x": 1, "y": 1}), visit(editor)
    dialog = me.get("edit_record", record)
    theirs = {"text": "Theirs", "tags": ["a", "b", "c"], "metadata": {"x": 2, "y": 1, "z": 3}}
    records.edit(operator, record, theirs | {"expires_at": "2099-01-01"})
    typed = {"text": "First", "tags": "a, d", "metadata": '{"x": 1, "w": 4}', "expires_at": ""}
    clash = me.post("edit_record", record, **filled(dialog, **typed))
    me.post("edit_record", record, **filled(clash, **typed))
    saved = records.get(operator, record)
    assert (saved.text, saved.tags, saved.expires_at.year) == ("Theirs", ["a", "c", "d"], 2099)
    assert saved.metadata == {"x": 2, "z": 3, "w": 4}


def test_a_rollback_does_not_undo_an_edit_unseen(visit, editor, operator, remember):
    records.edit(operator, record := remember("One"), {"text": "Two"})
    dialog = visit(editor).get("roll_back", record, 1)
    records.edit(operator, record, {"text": "Three"})
    visit(editor).post("roll_back", record, 1, **filled(dialog, reason="Why"))
    assert records.get(operator, record).text == "Three"


def test_a_viewer_is_not_offered_what_they_cannot_do(visit, viewer, editor, remember):
    record = remember("Hello")
    for user, offered in (viewer, False), (editor, True):
        assert ("Add record" in visit(user).get("records").text) == offered
        assert ("/edit/" in visit(user).htmx("drawer").get("record", record).text) == offered


def test_pages_of_memory_are_not_cached(visit, viewer):
    assert "no-store" in visit(viewer).get("records")["Cache-Control"]
