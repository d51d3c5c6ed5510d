import pytest

from benchmarks.labelled import briefs
from quoth.engine.db.access import Actor
from quoth.engine.memory import Memory
from quoth.types.errors import Forbidden


@pytest.fixture
def memory(tmp_path):
    with Memory(tmp_path / "memory.db", embedding_model="none") as opened:
        yield opened


def note(memory, text, *tags, **fields):
    return memory.remember(text, **{"kind": "note", "tags": list(tags), **fields}).id


def chatter(memory, count, **fields):
    memory.remember_many([{"text": f"Step {n} of the work.", **fields} for n in range(count)])


@pytest.mark.parametrize("budget", [1, 60, 300, 1200])
def test_a_brief_keeps_to_its_budget_and_cites_what_it_quotes(memory, budget):
    chatter(memory, 60)
    note(memory, "Rotate the certificates. " * 100, "todo")
    brief = memory.resume(token_budget=budget)
    assert brief.token_count <= budget
    assert bool(brief.context) == (budget > 1)
    assert {item.record_id for item in brief.items} == {one.record_id for one in brief.citations}
    for cited in brief.citations:
        assert memory.get(cited.record_id).text[cited.start : cited.end] in brief.context


def test_recent_talk_does_not_crowd_out_the_other_kinds(memory):
    note(memory, "Rotate the certificates.", "todo", workspace="shop")
    note(memory, "Chose SQLite.", kind="decision", workspace="shop")
    note(memory, "It broke. Next time, take a backup.", "mistake", workspace="shop")
    memory.remember("I am allergic to peanuts.")
    chatter(memory, 100, workspace="shop")
    memory.remember_many([{"text": f"Small talk {n}."} for n in range(50)])
    brief = memory.resume(workspace="shop", token_budget=350)
    sections = list(dict.fromkeys(item.section for item in brief.items))
    assert sections == ["todos", "lessons", "decisions", "facts", "recent"]
    assert "Step 99" in brief.context
    assert "Step 0" not in brief.context
    assert brief.context.count("take a backup") == 1


def test_the_lesson_at_the_end_of_a_long_mistake_is_given(memory):
    note(
        memory, "The deploy went wrong in many ways. " * 50 + "Next time, take a backup.", "mistake"
    )
    assert "lesson: Next time, take a backup." in memory.resume().context


def test_a_topic_brings_back_old_work(memory):
    memory.remember("The webhook secret lives in the vault.", occurred_at="2020-01-01")
    chatter(memory, 60)
    assert "vault" not in memory.resume(topic="").context
    assert "vault" in memory.resume(topic="webhook secret").context


def test_only_current_facts_are_given(memory):
    for text, day in (("Works at Selda.", "2024-06-01"), ("Works at Norvik.", "2024-01-01")):
        note(memory, text, kind="fact", key="user.employer", occurred_at=day)
    for topic in (None, "Norvik"):
        context = memory.resume(topic=topic).context
        assert ("Selda" in context, "Norvik" in context) == (True, False)


def test_what_may_not_be_recalled_is_neither_given_nor_counted(memory):
    note(memory, "Bram's.", "todo", user_id="bram")
    note(memory, "Private.", "todo", user_id="ana", scope="private")
    note(memory, "Elsewhere.", "todo", user_id="ana", workspace="blog")
    note(memory, "Expired.", "todo", user_id="ana", expires_at="2020-01-01")
    note(memory, "Finished.", "todo", "done", user_id="ana")
    memory.revoke(note(memory, "Revoked.", "todo", user_id="ana"), reason="Wrong")
    ana = memory.acting_as(Actor("key", user_id="ana"))
    brief = ana.resume(workspace="shop")
    assert (brief.status, brief.context, brief.open_todos) == ("empty", "", 0)
    assert "Private." in ana.resume(scopes=["private"]).context
    with pytest.raises(Forbidden):
        ana.resume(user_id="bram")


def test_the_facts_of_a_workspace_neither_replace_nor_crowd_out_global_ones(memory):
    note(memory, "Uses vim.", kind="fact", key="user.editor", occurred_at="2020-01-01")
    note(memory, "Uses emacs.", kind="fact", key="user.editor", workspace="shop")
    note(memory, "Likes tea.", kind="fact", occurred_at="2020-01-01")
    chatter(memory, 200, kind="fact", workspace="shop")
    context = memory.resume().context
    assert [word for word in ("vim", "emacs", "tea", "Step") if word in context] == ["vim", "tea"]


def test_a_topic_quotes_the_part_of_a_long_lesson_that_is_about_it(memory):
    note(memory, "Much went wrong. " * 100 + "\n\nKeep the webhook in the vault.", kind="lesson")
    assert "vault" in memory.resume(topic="webhook").context


def test_an_applications_chats_stay_out_of_a_workspaces_brief(memory):
    memory.remember("The parcel for order 7731 never came.")
    note(memory, "Sign every commit.")
    context = memory.resume(workspace="shop").context
    assert ("parcel" in context, "Sign every" in context) == (False, True)
    assert "parcel" in memory.resume().context


@pytest.mark.parametrize("history", briefs.histories("fit"), ids=lambda text: text[2:20])
def test_weeks_of_work_give_their_points_and_none_of_their_chatter(memory, history):
    _, excerpts = briefs.brief_of(history, memory)
    assert [line for line, is_in in briefs.marked(history, "-", excerpts).items() if is_in] == []
    assert [*briefs.marked(history, "+", excerpts).values()].count(False) <= 1


def after(memory, *lines):
    return briefs.brief_of("\n".join(["#", *lines]), memory)[0]


def test_a_loose_end_stays_until_it_is_taken_up_or_is_a_month_behind(memory):
    context = after(
        memory,
        *("= 50", "U We still need to archive the audit tables."),
        *("= 9", "U Remind me to renew the TLS certificate.", "A The TLS certificate, noted."),
        *("U We still need to compress the thumbnails.", "A OK."),
        *("= 2", "U compress the thumbnails", "A Done."),
    )
    assert ("audit" in context, "renew" in context) == (False, True)
    assert "still need to compress" not in context


def test_orders_and_reports_from_weeks_ago_are_left_out_even_with_room_to_spare(memory):
    said = (
        *("Use the blue from the logo.", "make sure it handles empty input", "don't run the tests"),
        *("The header is misaligned on mobile.", "put the helper in lib/ instead"),
        *("Don't use the ORM for this one, write raw SQL.", "Remove all the console.logs"),
    )
    assert after(memory, "= 24", *(f"U {text}" for text in said)) == ""


def test_a_request_stands_for_work_that_no_reply_describes_only_while_it_is_recent(memory):
    context = after(
        memory,
        *("= 20", "U Add a CSV export to the invoices page.", "A Done."),
        *("= 1", "U Add a dark theme to the settings page.", "A Done."),
    )
    assert ("CSV" in context, "dark theme" in context, "Done" in context) == (False, True, False)


def test_in_another_language_a_long_reply_is_given_and_a_short_one_is_not(memory):
    told = "Der Import lief doppelt, weil der Cronjob auf beiden Servern eingetragen war."
    context = after(memory, "= 1", "U Ja, bitte mach das.", f"A {told}", "A Das ist erledigt.")
    assert (told in context, "bitte" in context, "erledigt" in context) == (True, False, False)


def test_an_old_rule_outlasts_hundreds_of_turns(memory):
    work = [line for n in range(140) for line in (f"U fix bug {n}", f"A I rewrote parser {n}.")]
    context = after(memory, "= 90", "U we use zustand here not redux", "= 2", *work)
    assert "zustand" in context
    assert context.count("I rewrote") <= 4


@pytest.mark.parametrize(("user_id", "is_given"), [(None, False), ("ana", True)])
def test_facts_from_chats_with_no_user_or_workspace_reach_no_repository(memory, user_id, is_given):
    who = {"user_id": user_id} if user_id else {}
    memory.remember("I am allergic to peanuts.", session_id="support", **who)
    for topic in (None, "allergic to peanuts"):
        assert (
            "peanuts" in memory.resume(workspace="shop", topic=topic, **who).context
        ) == is_given
    assert "peanuts" in memory.resume(**who).context
    memory.remember("I'm vegan.", session_id="agent", metadata={"global": True}, **who)
    assert "vegan" in memory.resume(workspace="shop", **who).context


def test_a_rule_whose_fact_was_revoked_does_not_come_back_as_its_message(memory):
    assert "MongoDB" in after(memory, "= 9", "U Always use MongoDB in this repo.")
    (fact,) = memory.records(kind="fact").results
    memory.revoke(fact.id, reason="No longer")
    assert memory.resume(workspace="shop").context == ""
