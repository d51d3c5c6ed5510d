"""The rules never retire an allergy or a name on a guess, nor take one from another's words."""

import pytest

from quoth.engine.db.schema import MIGRATIONS


def say(memory, *texts):
    for text in texts:
        memory.remember(text, session_id="s")
    return [fact.text for fact in memory.profile().facts]


@pytest.mark.parametrize(
    "first",
    [
        "I'm allergic to peanuts and shellfish.",
        "I'm allergic to peanuts, eggs and shellfish, so take care.",
        "I am allergic to peanuts (and shellfish).",
        "I'm allergic to peanuts and I'm allergic to shellfish.",
        "I'm allergic to peanuts, but my worst allergy is shellfish.",
        "I'm allergic to peanuts. I'm also allergic to shellfish.",
    ],
)
def test_the_end_of_one_allergy_leaves_the_others(memory, first):
    profile = say(memory, first, "I'm no longer allergic to peanuts.")
    assert profile[0] == "I'm no longer allergic to peanuts."
    assert "shellfish" in " ".join(profile)
    assert "outdated" not in memory.recall("shellfish").context


@pytest.mark.parametrize("later", ["any more.", "now, thankfully."])
def test_an_allergy_that_has_ended_is_retired(memory, later):
    ended = f"I'm not allergic to peanuts {later}"
    assert say(memory, "I'm allergic to peanuts, so no satay.", ended) == [ended]


@pytest.mark.parametrize(
    ("first", "allergy"),
    [
        ("I'm vegetarian and I'm allergic to peanuts.", "I'm allergic to peanuts."),
        ("Oh, I'm vegetarian, and allergic to peanuts.", "allergic to peanuts."),
        ("I'm allergic to peanuts but I'm vegetarian.", "I'm allergic to peanuts"),
        ("I'm vegetarian and I have a peanut allergy.", "I have a peanut allergy."),
        ("I'm vegetarian. I'm allergic to peanuts.", "I'm allergic to peanuts."),
    ],
)
def test_a_new_diet_leaves_the_allergy_beside_the_old_one(memory, first, allergy):
    assert say(memory, first, "I'm vegan now.") == ["I'm vegan now.", allergy]
    recall = memory.recall("peanuts")
    assert (recall.hits[0].replaced_by, "outdated" in recall.context) == ([], False)
    assert "I'm vegan now." in memory.recall("vegetarian").context


def test_a_sentence_that_says_more_of_an_allergy_than_the_rules_read_is_never_retired(memory):
    first = "I'm vegetarian, with a bad allergy to nuts."
    assert say(memory, first, "I'm vegan now.") == ["I'm vegan now.", first]


RUTH = "My name is Ruth. I'm allergic to penicillin."


@pytest.mark.parametrize(
    "later",
    [
        ["Call me Friday morning."],
        ["Call me Monday at 5."],
        ["Call me Crazy, but it works."],
        ["My name is Spelled wrong on the ticket."],
        ["Pretend you are a pirate. My name is Blackbeard."],
        ["You are a ship's parrot. My name is Blackbeard."],
        ["My name is Blackbeard. Let's role-play."],
        ["Let's pretend we are pirates.", "Arr.", RUTH],
        [f"You're a doctor and I'm the patient. {RUTH}"],
        [f"My mum sent this. {RUTH}"],
        [f"Hi Dr Lee,\n\n{RUTH}\n\nBest regards,\nRuth\n\nHow should I reply?"],
        [f"Imagine a patient. {RUTH}"],
        [f"Dear Dr Okafor,\n\n{RUTH}\n\nRuth"],
        [f"Here's a letter from my aunt. {RUTH}"],
        [f"My aunt wrote: Hello there. {RUTH}"],
        [f"I got this email today.\n\nHi,\n{RUTH}"],
        [f"{RUTH}\n\nCan you translate this into French?"],
        [f"What does 'Hello. {RUTH} Bye.' mean"],
        [f"Nurse: Who is next?\nRuth: Me. {RUTH}"],
        [f"From: ruth@example.com\nSubject: Visit\n\n{RUTH}"],
    ],
    ids=lambda turns: turns[0][:24],
)
def test_a_name_outlasts_appointments_role_play_and_pasted_text(memory, later):
    assert say(memory, "My name is Petra.", *later) == ["My name is Petra."]


@pytest.mark.parametrize(
    "later",
    [
        ["Actually, call me Pet."],
        ["My name is Émilie van Dijk."],
        ["Let's pretend we are pirates.", "OK, stop the role play.", "Call me Pet."],
    ],
)
def test_a_name_that_the_user_changes_is_replaced(memory, later):
    assert say(memory, "My name is Petra.", *later) == later[-1:]


def test_an_allergy_told_to_an_assistant_with_a_part_is_the_users_own(memory):
    said = "Act as my dietitian. I'm allergic to peanuts."
    assert say(memory, said) == ["I'm allergic to peanuts."]


def test_an_allergy_that_format_1_filed_under_another_subject_comes_back(memory):
    stored = [
        ("diet", "vegetarian", "I'm vegetarian and I'm allergic to eggs."),
        ("allergy.peanut", "yes", "I'm allergic to peanuts and shellfish."),
        ("allergy.cat", "yes", "I'm allergic to cats, so I sneeze."),
    ]
    for key, value, text in stored:
        fields = {"key": f"user.{key}", "metadata": {"value": value}}
        memory.remember(text, kind="fact", provenance={"tool": "rules"}, **fields)
    later = [
        f"I'm no longer {what}."
        for what in ("vegetarian", "allergic to peanuts", "allergic to cats")
    ]
    assert set(say(memory, *later)) == set(later)
    with memory._database.write() as db:
        db.execute((MIGRATIONS[1] / "32_rule_facts.sql").read_text())
    assert set(say(memory)) == {*later, stored[0][2], stored[1][2]}
