"""When recall is empty, and what a score means."""

import pytest

from .test_ranking import chatter, talk, texts

PETS = [
    ("user", "My cat Miso sleeps on the radiator all day."),
    ("assistant", "Cats love warm places. Does she play much?"),
    ("user", "She chases the dog, who thinks that is a capital game."),
    ("user", "The vet says the rabbit needs more hay."),
]
NOTES = ["I moved to Porto", "Ana is allergic to peanuts", "The staging database is called heron"]


@pytest.fixture
def notes(hybrid):
    hybrid.remember_many({"text": text} for text in NOTES)
    return hybrid


@pytest.mark.parametrize("others", [0, 120])
@pytest.mark.parametrize(
    "query",
    [
        "What is the capital of Peru?",
        "what is the capital of peru",
        "Refactor the parser to use a lookup table",
        "Thanks, that's great!",
        "How are you?",
    ],
)
def test_an_off_topic_prompt_comes_back_empty(either, query, others):
    talk(either, *PETS)
    if others:
        either.remember_many(chatter(others))
    found = either.recall(query)
    assert (found.reason, found.hits, found.context) == ("nothing_relevant", [], "")


@pytest.mark.parametrize(
    ("query", "answer"),
    [("Where do I live?", 0), ("what can't she eat", 1), ("name of the test DB", 2)],
)
def test_a_paraphrase_passes_in_a_store_of_three_and_brings_nothing_else(notes, query, answer):
    found = notes.recall(query)
    assert [hit.text for hit in found.hits] == [NOTES[answer]]
    assert len(found.citations) == 1
    assert found.hits[0].score > 0.3


def test_a_paraphrase_passes_in_a_fuller_store(notes):
    notes.remember_many(chatter(240))
    assert texts(notes, "Where do I live?")[0] == NOTES[0]


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Ticket ZX-4417 is closed.", "Could somebody kindly dig up whatever concerns ZX-4417?"),
        (f"{'The roof and the walls are sound. ' * 12}Quince.", "quince"),
        ("林晓最喜欢喝乌龙茶，住在杭州", "杭州"),
        ("林晓最喜欢喝乌龙茶，住在杭州", "林晓住在哪里？"),
        ("민지는 부산에 산다", "부산"),
        ("Ana likes green.", "What is Ana's favourite colour?"),
        ("The key is under the mat.", "Where did I leave the spare key?"),
        ("To be or not to be", "to be or not to be"),
        ("Hello from the other office", "hello"),
    ],
)
def test_a_match_of_words_passes(either, text, query):
    talk(either, *PETS)
    either.remember(text)
    assert texts(either, query)[0] == text


def test_a_neighbour_that_is_plainly_irrelevant_is_left_out(either):
    talk(either, *[("user", text) for text in NOTES])
    assert texts(either, "peanuts") == [NOTES[1]]


def test_all_are_kept_when_all_are_relevant(either):
    either.remember_many({"text": f"Shelf {n} holds jam from {1990 + n}."} for n in range(20))
    assert len(texts(either, "jam", limit=50)) == 20


def test_a_question_about_oneself_in_general_finds_something(either):
    either.remember_many({"text": text} for text in NOTES)
    assert NOTES[0] in texts(either, "What do you know about me?")


def test_min_score_of_zero_returns_everything(either):
    talk(either, *PETS)
    hits = either.recall("Define photosynthesis", min_score=0).hits
    assert len(hits) == len(PETS)
    assert max(hit.score for hit in hits) < 0.1


def test_min_score_cuts_at_the_score_that_is_shown(either):
    either.remember_many(chatter())
    scores = [hit.score for hit in either.recall("squeaking gate", limit=30, min_score=0).hits]
    assert scores == sorted(scores, reverse=True)
    assert 0 <= scores[-1] < scores[3] <= scores[0] <= 1
    kept = either.recall("squeaking gate", limit=30, min_score=scores[3]).hits
    assert [hit.score for hit in kept] == [score for score in scores if score >= scores[3]]


def test_the_best_hits_score_says_how_good_it_is(notes):
    queries = ["Is Ana allergic to peanuts?", "what can't she eat", "How deep is the Baltic?"]
    exact, loose, unrelated = (notes.recall(q, min_score=0).hits[0].score for q in queries)
    assert exact > 0.9 > loose > 0.3 > 0.1 > unrelated


def test_what_is_excluded_cannot_make_the_rest_relevant(either):
    stored = either.remember_many({"text": text} for text in NOTES).records
    assert either.recall("peanuts", exclude={"record_ids": [stored[1].id]}).status == "empty"


@pytest.mark.parametrize("query", ['"', "*", "NOT", "a:b", "?", "in May", "0001-01-01", "_"])
def test_a_query_with_little_in_it_is_no_error(either, query):
    talk(either, *PETS, ("user", "..."))
    assert len(either.recall(query, min_score=0).hits) == len(PETS) + 1


@pytest.mark.parametrize("query", ["今天天气怎么样", "秘鲁的首都是哪里", "Какая сегодня погода?"])
def test_texts_are_not_related_by_their_script_alone(either, query):
    for text in ("林晓最喜欢喝乌龙茶", "我下个月要去北京出差", "Олег живёт в Казани"):
        either.remember(text)
    assert either.recall(query).status == "empty"


@pytest.mark.parametrize(
    ("query", "answer"), [("Tell me about my family", 0), ("user's profession", 1)]
)
def test_a_broad_question_about_the_user_passes(hybrid, query, answer):
    said = ["My sister Ilse is getting married in June.", "I work at Norvik as a chemist."]
    for text in (*said, "I play the cello.", "I'm vegetarian.", "I'm saving for a laptop."):
        hybrid.remember(text)
    assert texts(hybrid, query)[0] == said[answer]


@pytest.mark.parametrize("query", ["Where did Ana move?", "When did Maya move?"])
def test_a_question_may_call_the_user_by_a_name_that_the_text_lacks(either, query):
    either.remember("I moved to Porto last week.")
    assert [hit.text for hit in either.recall(query).hits] == ["I moved to Porto last week."]


@pytest.mark.parametrize(
    ("allergy", "request_", "general"),
    [
        ("Ich habe eine Nussallergie.", "Reservier mir einen Tisch", "Was ist ein Vulkan?"),
        ("Soy alérgico al marisco.", "Reserva una mesa para hoy", "¿Qué es un volcán?"),
        ("У меня аллергия на орехи.", "Забронируй столик на вечер", "Что такое вулкан?"),
        ("我对花生过敏。", "订一个周五吃饭的位子", "什么是火山"),
    ],
)
def test_a_request_in_another_language_gets_the_few_things_known(
    either, allergy, request_, general
):
    either.remember(allergy)
    assert [hit.text for hit in either.recall(request_).hits] == [allergy]
    assert either.recall(general).status == "empty"
