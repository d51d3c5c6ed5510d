import re

from memory.services import erasure, facts, recall, records
from tests.dashboard.visiting import follow, text_of


def test_the_page_opens_with_the_profile_that_an_agent_gets(visit, viewer, remember, operator):
    remember("I live in Austin.", user_id="ana")
    remember("I'm allergic to peanuts.", user_id="ana")
    remember("Earns a lot.", kind="fact", user_id="ana", scope="payroll")
    remember("I'm diabetic.", user_id="bo")
    page = text_of(visit(viewer).get("user", id="ana"))
    assert re.search("Allergies I'm allergic to peanuts.*Where they live I live in Austin", page)
    assert " ".join(facts.profile(operator, {"user_id": "ana"}).context.split()) in page
    assert ("Earns" in page, "diabetic" in page) == (False, False)


def test_each_change_is_from_the_value_just_before(visit, viewer, remember):
    for month, city in enumerate(["Porto", "Faro", "Faro", "Braga"], 1):
        when = f"2026-0{month}-01"
        remember(f"In {city}.", kind="fact", key="user.city", user_id="ana", occurred_at=when)
    remember("I'm vegetarian.", user_id="ana", occurred_at="2026-01-01")
    remember("I'm vegan now.", user_id="ana", occurred_at="2026-06-01")
    changed = text_of(visit(viewer).get("user", id="ana")).partition("What changed")[2]
    assert re.findall(r"(\w+) 2026 (.*?\.) Before, on .*? 2026: (.*?\.)", changed) == [
        ("Jun", "I'm vegan now.", "I'm vegetarian."),
        ("Apr", "In Braga.", "In Faro."),
        ("Feb", "In Faro.", "In Porto."),
    ]


def test_conversations_read_in_order_with_what_is_out_of_recall_marked(
    visit, viewer, remember, operator
):
    def say(text, session_id, day, role="user"):
        when = f"2026-03-0{day}"
        return remember(text, user_id="ana", session_id=session_id, occurred_at=when, role=role)

    say("Any trains?", "old", 1)
    records.revoke(operator, say("None.", "old", 1, "assistant"), {"reason": "Wrong"})
    say("Any boats?", "new", 2)
    say("Two.", "new", 2, "assistant")
    me = visit(viewer)
    page = me.get("user", id="ana")
    assert re.search("Latest.* User .*Any boats.* Assistant .*Two.* Earlier conv", text_of(page))
    assert re.search(
        r"Any trains\? Assistant .* Revoked None", text_of(follow(me, page, "trains?"))
    )


def test_an_erased_user_has_nothing_to_export_but_one_who_only_asked_does(
    visit, admin, remember, operator
):
    remember("I keep bees.", user_id="ana")
    recall.recall(operator, {"query": "bees", "user_id": "bo"})
    me = visit(admin)
    stale = me.get("user", id="ana")
    erasure.erase(operator, {"user_id": "ana", "reason": "Asked"})
    assert "Export" not in text_of(me.get("user", id="ana"))
    assert "is not a user" in text_of(follow(me, stale, "Export"))
    assert not re.search(r"<a [^>]* download\b", stale.text)  # It would save that page.
    assert b"bees" in b"".join(follow(me, me.get("user", id="bo"), "Export"))
