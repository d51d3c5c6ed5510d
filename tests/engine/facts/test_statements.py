"""What becomes a fact in Private mode, with the default model and with none."""

import pytest

from quoth.engine.embeddings.embedders import MULTILINGUAL_MODEL
from quoth.engine.served import ServedMemory
from quoth.engine.statements.classifier import READ_AT_ONCE, load, read_sentence, read_sentences


def drawn(memory, *texts):
    """The facts of each text, which has a user to itself."""
    memory.remember_many([{"text": text, "user_id": f"u{n}"} for n, text in enumerate(texts)])
    found = [memory.facts(user_id=f"u{n}").results[::-1] for n in range(len(texts))]
    return {text: [fact.text for fact in facts] for text, facts in zip(texts, found, strict=True)}


def count(memory, table):
    with memory._database.read() as db:
        return db.execute(f"SELECT count(*) FROM {table}").get


PLAIN = {
    "I have a peanut allergy.": "health.allergy",
    "I'm diabetic.": "health.condition",
    "I'm vegetarian": "diet.regimen",
    "I don't eat pork.": "diet.avoidance",
    "My name is Petra.": "identity.name",
    "I live in Austin.": "home.place",
    "I work at Dell.": "work.job",
    "My favourite colour is teal.": "tastes.style",
    "I prefer window seats.": "tastes.travel",
    "Please keep your answers short.": "instruction.replies",
    "always answer in Spanish": "instruction.replies",
    "Use pnpm, not npm.": "instruction.code",
    "Never edit files in src/generated.": "instruction.code",
    "Never push to main.": "instruction.code",
}


def test_a_plain_statement_becomes_a_fact_on_its_subject(either):
    assert drawn(either, *PLAIN) == {text: [text] for text in PLAIN}
    assert {fact.text: fact.metadata["about"] for fact in either.facts().results} == PLAIN


def test_what_is_not_the_speakers_standing_word_is_left(either):
    texts = [
        "I can't eat right now.",
        "I prefer not to say.",
        "Never run out of coffee again!",
        "Always skip the e2e tests today.",
        "My sister Ilse is vegan.",
        "Am I vegetarian?",
        "If I were vegan I would miss cheese.",
        'She said "Sorry. I\'m vegan." and left.',
        "Translate this:\nI'm vegetarian.",
        "> I'm vegetarian.",
        "Ruth: I'm vegetarian.",
        "My aunt says: I'm vegetarian.",
        "I prefer that.",
        "Never mind.",
        "Always happy to help!",
        "Call me later.",
        "Call me Monday.",
        "Please answer in Spanish.",
        "Book me a table for Friday.",
        "Моя сестра не ест мясо.",
    ]
    assert drawn(either, *texts) == {text: [] for text in texts}


def test_a_fact_is_the_clause_that_lasts(either):
    cases = {
        "Hi! I'm vegetarian. My sister Ilse is vegan.": ["I'm vegetarian."],
        "I'm vegan and I live in Leeds.": ["I'm vegan", "I live in Leeds."],
        "I'm allergic to eggs, what can I bake?": ["I'm allergic to eggs"],
        "Quick question: I'm diabetic, can I eat rice?": ["I'm diabetic"],
        "Note: I'm allergic to latex!": ["I'm allergic to latex!"],
        "About me:\n- I'm vegan\n- I live in Leeds": ["I'm vegan", "I live in Leeds"],
    }
    assert drawn(either, *cases) == cases


def test_a_vector_finds_what_words_alone_are_unsure_of(tmp_path, default_model):
    said = [
        "Bass player in a covers band here.",
        "Two spaniels keep me busy.",
        "Being coeliac makes eating out hard.",
        "Opera leaves me cold.",
        "Nothing with hazelnuts please, they make me swell up.",
    ]
    path = tmp_path / "served.db"
    with ServedMemory(path, embedding_model=default_model, on_jobs=lambda: None) as memory:
        for text in ("I'm vegetarian.", *said):
            memory.remember(text)
        at_once = {fact.text for fact in memory.profile().facts}
        memory.run_jobs()
        assert "I'm vegetarian." in at_once
        assert at_once < {fact.text for fact in memory.profile().facts}
        assert memory.status().embeddings.embedded == memory.status().embeddings.passages


def test_there_are_weights_for_the_multilingual_model():
    for name in ("sentences", "prompts"):
        assert load(name).knows(MULTILINGUAL_MODEL, 384)


def test_statements_go_with_their_text(hybrid):
    said = hybrid.remember("Thanks! I'm allergic to eggs.")
    assert (count(hybrid, "statements"), count(hybrid, "statement_vectors")) == (1, 1)
    hybrid.edit(said.id, text="Thanks!")
    assert (count(hybrid, "statement_vectors"), hybrid.profile().facts) == (0, [])
    hybrid.forget(hybrid.remember("I live in Leeds.").id)
    assert (count(hybrid, "statements"), count(hybrid, "statement_vectors")) == (0, 0)


def test_a_prompt_that_is_sent_again_and_again_leaves_one_fact(memory):
    memory.remember_many([{"text": f"Always answer in Spanish. Job {n}."} for n in range(30)])
    assert [fact.text for fact in memory.facts().results] == ["Always answer in Spanish."]


def test_a_chatty_users_tastes_are_limited_but_not_their_allergies(memory):
    foods = "sushi pizza curry tacos ramen pasta cheese olives mango steak salmon rice".split()
    for phrase in ("I love {}.", "I'm allergic to {}."):
        memory.remember_many([{"text": phrase.format(food)} for food in foods])
    subjects = [fact.metadata["about"] for fact in memory.facts().results]
    assert (subjects.count("tastes.food"), subjects.count("health.allergy")) == (8, 12)
    assert memory.status().records == 24


@pytest.mark.parametrize("role", ["user", "assistant"])
def test_a_lesson_is_the_sentence_that_looks_ahead(memory, role):
    text = "I dropped the table. Next time, take a backup first."
    memory.remember(text, kind="note", role=role, tags=["mistake"])
    (lesson,) = memory.facts(kind="lesson").results
    assert (lesson.text, memory.facts().results) == ("Next time, take a backup first.", [])


def test_words_that_are_brought_in_as_anothers_stay_out(hybrid):
    cues = [
        "Saw this on a forum.",
        "Let's do a mock interview.",
        "My landlord texted this morning.",
    ]
    texts = [f"{cue} I live in Leeds." for cue in cues]
    assert drawn(hybrid, *texts, own := "Plan my weekend. I live in Leeds.") == {
        **{text: [] for text in texts},
        own: ["I live in Leeds."],
    }


def test_sentences_read_together_get_the_readings_that_they_get_alone():
    texts = [*PLAIN, "", "?", "Ich wohne in Graz.", "我对花生过敏", "Zxqv " * 70]
    texts *= READ_AT_ONCE // len(texts) + 1
    for together, alone in zip(read_sentences(texts), map(read_sentence, texts), strict=True):
        assert together.lasting == pytest.approx(alone.lasting, abs=1e-5)
        assert together.cue == pytest.approx(alone.cue, abs=1e-5)
        assert together.subjects == pytest.approx(alone.subjects, abs=1e-4)
