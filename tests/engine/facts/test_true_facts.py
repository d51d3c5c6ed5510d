"""No allergy or name is retired on a guess, or taken from another's words."""

import pytest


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
    assert say(memory, first, "I'm vegan now.")[:2] == [allergy, "I'm vegan now."]
    assert memory.profile().facts[0].followed_by is None
    recall = memory.recall("peanuts")
    assert (recall.hits[0].replaced_by, "outdated" in recall.context) == ([], False)
    assert "I'm vegan now." in memory.recall("vegetarian").context


def test_a_sentence_that_also_names_an_allergy_is_filed_under_it(memory):
    first = "I'm vegetarian, with a bad allergy to nuts."
    assert say(memory, first, "I'm vegan now.") == [first, "I'm vegan now."]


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
        [f"Who would write like this?\n\n{RUTH}"],
        [f"Time for some improv. {RUTH}"],
        [f"im the patient, ur the nurse. {RUTH}"],
        ["You are the ship's cook. I am Ruth, a stowaway. I'm allergic to penicillin."],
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
def test_a_name_outlasts_appointments_role_play_and_pasted_text(either, later):
    assert say(either, "My name is Petra.", *later) == ["My name is Petra."]


@pytest.mark.parametrize(
    "later",
    [
        ["Actually, call me Pet."],
        ["My name is Émilie van Dijk."],
        ["Let's pretend we are pirates.", "OK, stop the role play.", "Call me Pet."],
    ],
)
def test_a_name_that_the_user_changes_leads(hybrid, later):
    assert say(hybrid, "My name is Petra.", *later) == [later[-1], "My name is Petra."]


def test_an_allergy_told_to_an_assistant_with_a_part_is_the_users_own(memory):
    said = "Act as my dietitian. I'm allergic to peanuts."
    assert say(memory, said) == ["I'm allergic to peanuts."]
