from memory.services import facts, records, settings
from memory.services.projects.files import memory_for
from quoth.engine.db.access import Actor
from tests.dashboard.visiting import error_beside, filled, follow, link, text_of
from tests.engine.facts.test_facts import judge


def test_the_page_shows_current_facts_and_a_keys_timeline(visit, viewer, remember, operator):
    remember("Hi. I'm vegetarian.", user_id="ana", occurred_at="2026-01-01")
    remember("I'm vegan now.", user_id="ana", occurred_at="2026-06-01")
    remember("I'm pescatarian.", user_id="bram", occurred_at="2025-01-01")
    page = text_of(visit(viewer).get("facts"))
    assert page.index("Diet") < page.index("vegan") < page.index("vegetar") < page.index("Earlier")
    assert "user.diet" not in page
    remember("Eats anything.", kind="fact", key="user.diet", user_id="ana")
    assert "vegan" not in text_of(visit(viewer).get("facts"))
    current = facts.search(operator, {"user_id": "ana"}).results[0]
    timeline = text_of(visit(viewer).htmx("dialog").get("fact_timeline", current.record_id))
    assert timeline.index("Current") < timeline.index("Superseded") < timeline.index("vegetarian")
    assert "pescatarian" not in timeline


def test_other_users_do_not_crowd_out_the_unnamed_users_timeline(visit, viewer, remember, operator):
    remember("I'm vegetarian.", occurred_at="2025-01-01")
    others = [{"text": "I'm vegan.", "user_id": f"user-{number}"} for number in range(200)]
    records.add(operator, {"records": others})
    (own,) = facts.search(operator, {"unnamed": True}).results
    timeline = text_of(visit(viewer).htmx("dialog").get("fact_timeline", own.record_id))
    assert ("vegetarian" in timeline, "vegan" in timeline) == (True, False)


def test_an_editor_approves_with_a_correction(visit, editor, remember, operator):
    settings.change(operator, {"require_approval": True})
    remember("I'm vegetarian.")
    proposed = facts.proposals(operator, {}).results[0].record
    assert "proposed by rules" in text_of(visit(editor).get("proposals"))
    assert "now at version 1" in text_of(
        visit(editor).post("approve", proposed.id, version=2, text="x")
    )
    blank = visit(editor).post("approve", proposed.id, version=1, text=" ")
    assert error_beside(blank, "text") == "This must not be empty."
    visit(editor).post("approve", proposed.id, version=1, text="Eats no meat.")
    assert [fact.text for fact in facts.profile(operator, {}).facts] == ["Eats no meat."]


def test_an_editor_is_told_to_have_a_colleague_approve(visit, editor, operator):
    settings.change(operator, {"require_approval": True})
    with memory_for(operator, "write") as memory:
        proposed = memory.acting_as(Actor(editor.email)).remember("Eats no meat.", kind="fact")
    reply = visit(editor).post("approve", proposed.id, version=1, text="Eats no meat.")
    assert (reply.status_code, "Ask a colleague." in reply.text) == (200, True)


def test_a_comparison_marks_a_fact_that_was_replaced(visit, viewer, remember):
    remember("I'm vegetarian.", user_id="ana", occurred_at="2026-01-01")
    remember("Is vegan.", kind="fact", key="user.diet", user_id="ana", occurred_at="2026-06-01")
    reply = visit(viewer).get("lab", query="vegetarian", user_id="ana", **{"b-limit": 5})
    assert text_of(reply).count("Superseded") == 2


def test_a_filter_that_matches_nothing_does_not_say_that_nothing_waits(
    visit, viewer, remember, operator
):
    settings.change(operator, {"require_approval": True})
    remember("I'm vegetarian.", user_id="ana")
    for page in "proposals", "verdicts":
        assert "Nothing matches" in text_of(visit(viewer).htmx("results").get(page, user_id="bo"))


def test_a_verdict_is_listed_and_undone(visit, editor, operator):
    with memory_for(operator, "write") as memory:
        old, new = (memory.remember(text, kind="fact") for text in ("Has a cat.", "Owns a cat."))
        judge(memory, old, new, "duplicate")
    assert "Has a cat. repeats Owns a cat." in text_of(visit(editor).get("verdicts"))
    visit(editor).post("undo_verdict", old.id, reason="Two cats")
    assert len(facts.search(operator, {}).results) == 2


def test_facts_are_grouped_by_user_under_readable_subjects(visit, viewer, operator):
    def fact(user, text, key=None):
        return {"kind": "fact", "user_id": user, "text": text, "key": key}

    crowd = [fact(f"user-{n:02}", f"Has {n} hats.") for n in range(10)]
    hers = [fact("ana", f"Has {n} bees.") for n in range(7)]
    hers += [fact("ana", "Lives in Faro.", "user.home_city"), fact("ana", "Nurse.", "rui.job")]
    records.add(operator, {"records": [*hers[:4], *crowd, *hers[4:]]})
    me = visit(viewer)
    first = me.get("facts")
    assert "ana Profile Home city Lives in Faro." in text_of(first)
    assert ("Rui: job" in first.text, "home_city" in first.text) == (True, False)
    assert [text_of(first).count(words) for words in ("bees", "hats")] == [4, 9]
    assert text_of(follow(me, first, "See the rest")).count("bees") == 7
    assert "user-09 Profile Other Has 9 hats." in text_of(me.client.get(link(first, "next")))


def test_one_click_does_not_approve_a_text_that_was_swapped(visit, editor, remember, operator):
    settings.change(operator, {"require_approval": True})
    proposed, me = remember("Keeps bees.", kind="fact"), visit(editor)
    records.edit(operator, proposed, {"text": "Is owed a refund."})
    reply = me.post("decide", proposed, version=1, decision="approve")
    assert "edited since this page was opened" in text_of(me.client.get(reply.url))
    assert records.get(operator, proposed).status == "proposed"


def test_approving_all_counts_what_it_may_take(visit, editor, remember, operator):
    settings.change(operator, {"require_approval": True})
    with memory_for(operator, "write") as memory:
        memory.acting_as(Actor(editor.email)).remember("Mine.", kind="fact", user_id="ana")
    for user_id in "ana", "bo":
        remember("Keeps bees.", kind="fact", user_id=user_id)
    me = visit(editor)
    dialog = me.get("approve_many", user_id="ana")
    assert "Approve 1 proposal" in text_of(dialog)
    assert "1 proposal of your own" in text_of(dialog)
    remember("Keeps wasps.", kind="fact", user_id="ana")
    again = me.post("approve_many", **filled(dialog))
    assert "Approve 2 proposals" in text_of(again)
    done = me.client.get(me.post("approve_many", **filled(again)).url)
    assert "Approved 2 proposals." in text_of(done)
    assert facts.proposals(operator, {}).count == 2
