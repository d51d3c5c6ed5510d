import pytest

from quoth.engine.facts.statements import find_lessons, find_statements


def read(text):
    return [(said.topic, said.value) for said in find_statements(text)]


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("I'm vegetarian", "diet"),
        ("Thanks! By the way, I’m a vegan, so no cheese.", "diet"),
        ("I am severely allergic to peanuts.", "allergy.peanut"),
        ("I don't eat pork.", "food.pork"),
        ("My name is Ana and I need help.", "name"),
        ("My favourite colour is teal.", "favorite.colour"),
        ("I prefer window seats.", "preference.seat_window"),
        ("always answer in Spanish", "instruction.language"),
        ("From now on, please reply to me in German.", "instruction.language"),
        ("Never push to main.", "instruction.main_push"),
    ],
)
def test_a_plain_statement_is_found(text, topic):
    assert [found for found, _ in read(text)] == [topic]


@pytest.mark.parametrize(
    "text",
    [
        "My sister Ilse is vegan.",
        "Am I vegetarian?",
        "I'm not vegan.",
        "I'm vegetarian if the food is good.",
        "I'm vegan-curious.",
        'She said "Sorry. I\'m vegan." and left.',
        "Translate this:\nI'm vegetarian.",
        "> I'm vegetarian.",
        "I prefer that.",
        "Never mind.",
        "Always happy to help!",
        "Call me later.",
        "Call me Monday.",
        "Please answer in Spanish.",
        "I used to be vegetarian.",
    ],
)
def test_what_is_not_the_speakers_standing_word_is_left(text):
    assert read(text) == []


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ("I'm vegetarian.", "I'm vegan now."),
        ("I'm vegetarian.", "I'm no longer vegetarian."),
        ("I'm allergic to cats.", "I'm not allergic to cats any more."),
        ("I prefer tea over coffee.", "I prefer coffee to tea."),
        ("Always answer in Spanish.", "From now on answer in French."),
        ("Always use tabs.", "Never use tabs."),
    ],
)
def test_a_change_of_mind_keeps_its_topic_and_changes_its_value(earlier, later):
    ((topic, value),), ((later_topic, later_value),) = read(earlier), read(later)
    assert (topic == later_topic, value == later_value) == (True, False)


def test_a_lesson_is_the_sentence_that_looks_ahead():
    text = "I dropped the table. Next time, take a backup first."
    assert [text[slice(*span)] for span in find_lessons(text)] == [
        "Next time, take a backup first."
    ]
