from pathlib import Path

import pytest

from quoth.engine.compiler import answers, calls
from quoth.engine.compiler.answers import Compilation, Malformed, Reply
from quoth.engine.compiler.claims.grounds import Grounds
from tests.support.providers import fact, facts, statement


def ground(said, *claims, hints=(), user_id=None, **more):
    """The records that are kept. A turn is the user's words, or the fields of an item."""
    task = calls.trial("none", 1)
    (blank,) = task["items"]
    turns = [{"text": turn} if isinstance(turn, str) else turn for turn in said]
    task["items"] = [blank | {"id": f"m{n}"} | turn for n, turn in enumerate(turns, start=1)]
    task.update(hints=[blank | {"text": hint} for hint in hints], summarize=True)
    task["owner"] = {"user_id": user_id}
    answer = Compilation.model_validate(facts(*claims, **more))
    return [record for record in Grounds(task).compilation(answer) if record]


@pytest.mark.parametrize(
    ("said", "text", "value", "subject"),
    [
        ("I moved to Porto last week.", "The user lives in Porto.", "Porto", "user"),
        ("I'm not allergic to nuts.", "The user is not allergic to nuts.", "nuts", "user"),
        ("No, I work at Selda now.", "The user works at Selda.", "Selda", "user"),
        ("I don't drive, so I cycle daily.", "The user cycles daily.", "cycle daily", "user"),
        ("My sister Ilse is vegan.", "Ilse is vegan.", "vegan", "Ilse"),
        ("My sister Ilse is vegan.", "The user has a sister, Ilse.", "Ilse", "user"),
        ("I met Ilse. She is vegan.", "Ilse is vegan.", "vegan", "Ilse"),
        ("My sister eats meat, but I am vegan.", "The user is vegan.", "vegan", "user"),
        ("My wife and I live in Ghent.", "The user lives in Ghent.", "Ghent", "user"),
        ("My wife and I live in Ghent.", "The user lives in Ghent.", "live in Ghent", "user"),
        ("I took my sister to Rome.", "The user went to Rome.", "Rome", "user"),
        ("Python is my favourite language.", "The user prefers Python.", "Python", "user"),
        (
            "Can you always answer in Spanish?",
            "The user wants answers in Spanish.",
            "Spanish",
            "user",
        ),
        ("Never use tabs.", "The user does not want tabs.", "tabs", "user"),
        ("I ran 42 km on Sunday.", "The user ran 42 km.", "42 km", "user"),
        ("The API is written in Go.", "The API is written in Go.", "Go", "API"),
        ("Ich wohne in Köln.", "Der Nutzer wohnt in Köln.", "Köln", "user"),
        ("我住在北京。", "用户住在北京。", "北京", "user"),
    ],
)
def test_a_faithful_fact_is_kept(said, text, value, subject):
    assert [r["text"] for r in ground([said], fact(text, said, value, subject=subject))] == [text]


@pytest.mark.parametrize(
    ("said", "text", "quote", "value"),
    [
        ("I like tea.", "The user lives in Atlantis.", "I", "Atlantis"),
        ("I like tea.", "The user lives in Atlantis.", "I", "I"),
        ("I like tea.", "The user lives in atlantis.", "I like tea", "tea"),
        ("I like tea.", "The user likes tea.", "I love tea", "tea"),
        ("I like tea.", "The user likes tea from Assam.", "I like tea", "tea"),
        ("I have 2 cats.", "The user has 3 cats.", "I have 2 cats", "cats"),
        ("I like tea. Porto is far.", "The user lives in Porto.", "I like tea", "Porto"),
        ("I am nonvegan.", "The user is vegan.", "vegan", "vegan"),
        ("I am not vegan.", "The user is vegan.", "vegan", "vegan"),
        ("I am not vegan.", "The user is vegan.", "I am not vegan", "I am vegan"),
        ("I don't like tofu.", "The user likes tofu.", "like tofu", "tofu"),
        ("I am vegan.", "The user is not vegan.", "I am vegan", "vegan"),
        ("Should I go vegan?", "The user is vegan.", "go vegan", "vegan"),
        ("My sister Ilse is vegan.", "The user is vegan.", "is vegan", "vegan"),
        (
            "My sister Ilse is vegan.",
            "The user is vegan.",
            "My sister Ilse is vegan",
            "Ilse is vegan",
        ),
        ("I think my sister is vegan.", "The user is vegan.", "is vegan", "vegan"),
        ("Ilse is vegan.", "The user is vegan.", "is vegan", "vegan"),
        ("I met Ilse. She is vegan.", "The user is vegan.", "is vegan", "vegan"),
        ("I like tea.", "", "I like tea", "tea"),
        ("I like tea.", "The user likes tea.", " ", "tea"),
    ],
)
def test_a_fact_that_its_quote_does_not_support_is_dropped(said, text, quote, value):
    assert ground([said], fact(text, quote, value)) == []


@pytest.mark.parametrize("section", ["kept", "dropped"])
def test_other_phrasings_and_languages_are_judged_alike(section):
    table = Path(__file__).with_name("claims.txt").read_text(encoding="utf-8")
    lines = table.split(f"[{section}]\n")[1].split("\n\n")[0].splitlines()

    def outcome(said, text, value, subject="user"):
        return "kept" if ground([said], fact(text, said, value, subject=subject)) else "dropped"

    assert len(lines) > 50
    assert [line for line in lines if outcome(*line.split(" | ")) != section] == []


def test_a_short_answer_is_read_with_its_question():
    claim = fact("The user lives in Porto.", "Porto", "Porto", message=2)
    for question, kept in [("Where do you live?", 1), ("Where was the match?", 0)]:
        assert len(ground([{"role": "assistant", "text": question}, "Porto."], claim)) == kept


def test_a_user_may_be_called_by_their_id_and_is_then_not_their_sister():
    claim = fact("Ana is vegan.", "vegan", "vegan", "ana.diet", subject="Ana")
    assert [one["key"] for one in ground(["I am vegan."], claim, user_id="ana")] == ["user.diet"]
    assert ground(["I am vegan."], claim, user_id="bram") == []
    assert ground(["My sister is vegan."], claim, user_id="ana") == []


def test_a_change_within_one_session_keeps_its_key():
    said = ["I live in Lyon.", "Correction: I moved to Nice."]
    old = fact("The user lives in Lyon.", said[0], "Lyon", "user.city")
    new = fact("The user moved to Nice.", said[1], "Nice", "user.city", message=2)
    assert [one["key"] for one in ground(said, old, new)] == ["user.city", "user.city"]


def test_the_assistants_words_are_kept_only_as_the_assistants():
    said = [{"role": "assistant", "text": "You might enjoy tofu."}]
    (kept,) = ground(
        said,
        fact("The user likes tofu.", "enjoy tofu", "tofu"),
        fact("The user likes tofu.", "enjoy tofu", "tofu", subject="assistant"),
        fact(
            "The assistant recommended tofu.",
            "enjoy tofu",
            "tofu",
            "user.food",
            subject="assistant",
        ),
    )
    assert (kept["role"], kept["key"]) == ("assistant", "assistant.food")


def test_a_citation_is_found_anew_whatever_the_spacing_case_or_apostrophe():
    said = "Well.  I’m in\nPorto now."
    (kept,) = ground([said], fact("The user is in Porto.", "i'm in Porto", "Porto"))
    (cited,) = kept["citations"]
    assert said[cited["start"] : cited["end"]] == "I’m in\nPorto"


@pytest.mark.parametrize("message", [0, 1, 3, -1])
def test_only_a_new_message_can_be_the_evidence(message):
    said = [{"text": "I like tea.", "new": False}, "Thanks."]
    assert ground(said, fact("The user likes tea.", "I like tea", "tea", message=message)) == []


def test_nothing_is_taken_from_a_hint():
    claim = fact("The user, a chemist, moved to Porto.", "I moved to Porto", "Porto")
    assert ground(["I moved to Porto."], claim, hints=["The user is a chemist."]) == []


def test_a_message_that_lent_a_word_is_a_source_though_it_is_not_quoted():
    claim = fact("The user's cat Miso is diabetic.", "it is diabetic", "diabetic", message=2)
    (kept,) = ground(["I have a cat called Miso.", "Sadly it is diabetic.", "Bye."], claim)
    assert {link["record_id"] for link in kept["links"]} == {"m1", "m2"}


@pytest.mark.parametrize(
    ("said", "claim", "key"),
    [
        ("I am vegan.", ("The user is vegan.", "User/Diet Type", "user"), "user.diet_type"),
        (
            {"text": "I am vegan.", "speaker": "Ana"},
            ("Ana is vegan.", "user.diet", "user"),
            "ana.diet",
        ),
        ("Ilse is vegan.", ("Ilse is vegan.", "user.diet", "Ilse"), "ilse.diet"),
        ("My sister is vegan.", ("The user's sister is vegan.", "user.diet", "user"), None),
        (
            "My son is vegan.",
            ("The user's son is vegan.", "user.son.diet", "user"),
            "user.son.diet",
        ),
        ("I used to be vegan.", ("The user was vegan.", "user.diet", "user"), None),
    ],
)
def test_a_key_cannot_retire_a_fact_about_someone_or_sometime_else(said, claim, key):
    text, given, subject = claim
    (kept,) = ground([said], fact(text, "vegan", "vegan", given, subject=subject))
    assert kept["key"] == key


@pytest.mark.parametrize(
    ("speaker", "given", "key"),
    [
        ("मीना", "user.diet", "मीना.diet"),
        ("मोना", "user.diet", "मोना.diet"),
        ("Jose\u0301phine", "user.diet", "josephine.diet"),
        ("🙂", "user.diet", None),
        ("Ana", f"user.{'very_' * 30}long.diet", None),
    ],
)
def test_keys_that_differ_never_become_one(speaker, given, key):
    said = {"text": "I am vegan.", "speaker": speaker}
    (kept,) = ground([said], fact("The user is vegan.", "vegan", "vegan", given))
    assert kept["key"] == key


def test_entities_keep_only_the_names_that_were_used():
    said = "I work at Selda Labs, or SL for short."
    entities = [
        {"name": "Selda Labs", "type": "Organization", "aliases": ["SL", "Selda Inc"]},
        {"name": "Norvik", "type": "organization"},
    ]
    claim = fact("The user works at Selda Labs.", said, "Selda Labs", event_at="soon")
    (kept,) = ground([said], claim, entities=entities)
    assert kept["metadata"]["entities"] == [
        {"name": "Selda Labs", "type": "organization", "aliases": ["SL"]}
    ]
    assert kept["metadata"]["event_at"] is None


def test_a_summary_with_an_invented_name_is_dropped():
    summary = statement("The user planned a trip to Lisbon with Marta.", "trip to Lisbon")
    assert ground(["Let us plan a trip to Lisbon."], summary=summary) == []


@pytest.mark.parametrize(
    "text",
    [
        '<think>Maybe {"facts": [1]}?</think>\n{"facts": []}',
        '<THOUGHT>Maybe {"facts": [1]}?</THOUGHT>```\n{"facts": []}\n```',
        'Maybe {"facts": [1]}?</think>{"facts": []}',
        '```json\n{"facts": []}\n```',
        'Here {it} is: {"facts": [], "extra": 1}. Done.',
    ],
)
def test_untidy_json_is_read(text):
    assert answers.read(Reply(text, None), Compilation).facts == []


@pytest.mark.parametrize(
    "text",
    ["", "{}", "[]", '<think>{"facts": []}', '{"facts": [{"text": "a"}, {"te', '{"facts": "none"}'],
)
def test_anything_else_is_not_taken_for_no_facts(text):
    with pytest.raises(Malformed):
        answers.read(Reply(text, None), Compilation)
