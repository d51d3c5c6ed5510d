"""Recall for what agents really send: requests, and questions about things that change."""

from datetime import timedelta

import pytest

from quoth.engine.memory import Memory

from .test_ranking import START, chatter, talk, texts

ALLERGY = "I'm allergic to peanuts."
LIFE = [
    "I work as a surveyor.",
    "My daughter is six.",
    "I play the oboe in an amateur orchestra.",
    "The table in the hall needs a new leg.",
    "I finished the book on Friday.",
]
OLD_HOME, NEW_HOME = "I live in Austin.", "We moved to Denver."


def among_talk(memory, *said):
    """Each in a session of its own, a month after the one before."""
    memory.remember_many(chatter())
    for number, text in enumerate(said):
        talk(memory, ("user", text), session=f"s{number}", at=START + timedelta(30 * number))


def test_a_request_finds_the_only_thing_known(either):
    either.remember(ALLERGY)
    assert texts(either, "Book me a table for Friday") == [ALLERGY]
    assert either.recall("Refactor the parser").status == "empty"


def test_a_request_finds_what_it_depends_on_among_hundreds(either):
    either.remember_many(
        {**record, "text": f"{record['text']} That was check {number}."}
        for number, record in enumerate(chatter(400))
    )
    among_talk(either, ALLERGY, *LIFE)
    found = either.recall("Book me a table for Friday")
    assert ALLERGY in [hit.text for hit in found.hits[:3]]
    assert ALLERGY in found.context


def test_a_preference_in_a_long_message_is_not_drowned(hybrid):
    long = (
        "The quarterly figures are due and the spreadsheet keeps freezing. "
        "By the way, I can't stand horror films. "
        "Which formula sums a column when the rows have been filtered?"
    )
    among_talk(hybrid, long, *LIFE)
    hit = hybrid.recall("Pick something for me to watch tonight", explain=True).hits[0]
    assert hit.text == long
    assert hit.signals["statement"] > hit.signals.get("meaning", 0)


def test_a_statements_vector_joins_an_index_that_is_loaded(tmp_path, default_model):
    def signals(memory):
        return memory.recall("Order me a dessert", explain=True, min_score=0).hits[0].signals

    path = tmp_path / "late.db"
    with Memory(path, embedding_model=default_model, on_jobs=lambda: None) as memory:
        memory.remember_many([{"text": f"The lift is slow. {ALLERGY}"}, {"text": LIFE[0]}])
        before = signals(memory)
        memory.run_jobs()
        after = signals(memory)
    with Memory(path, embedding_model=default_model) as memory:
        assert before != after == signals(memory)


@pytest.mark.parametrize(
    ("role", "answer"),
    [
        ("tool", "Booked: dentist, 14 May at 09:30, Dr Ferro."),
        ("assistant", "Your dentist appointment is on 14 May at 09:30."),
    ],
)
def test_what_was_reported_beats_the_wish_for_it(either, role, answer):
    either.remember_many(chatter())
    talk(either, ("user", "I need to book a dentist."), (role, answer))
    assert texts(either, "When is my dentist appointment?")[0] == answer


def test_a_standing_instruction_is_not_marked_down_for_being_short(either):
    rule, remark = "Always answer in bullet points.", "The bullet train was late."
    among_talk(either, rule, remark)
    hits = either.recall("Write some bullet points on trains", explain=True).hits
    length = {hit.text: hit.signals.get("substance", 0) for hit in hits}
    assert length[remark] < 4 * length[rule]


class TestChanges:
    @pytest.mark.parametrize("query", ["Where do I live?", "Which city do I live in now?"])
    def test_the_later_word_leads_and_the_earlier_is_marked(self, either, query):
        among_talk(either, OLD_HOME, *LIFE[:2], NEW_HOME, *LIFE[2:])
        found = either.recall(query, explain=True)
        assert [hit.text for hit in found.hits[:2]] == [NEW_HOME, OLD_HOME]
        assert f"{OLD_HOME} [note: earlier than" in found.context
        totals = [sum(hit.signals.values()) for hit in found.hits]
        assert totals == pytest.approx(sorted(totals, reverse=True), abs=0.002)

    @pytest.mark.parametrize(
        ("news", "changed", "unchanged"),
        [
            (NEW_HOME, "Where do I live?", "What is my job?"),
            ("I started a new job as a teacher.", "What is my job?", "Where do I live?"),
        ],
    )
    def test_it_leads_only_for_the_part_that_it_changes(self, hybrid, news, changed, unchanged):
        both = f"{OLD_HOME} I work as a radiographer at the county hospital."
        among_talk(hybrid, both, *LIFE[1:], news)
        assert texts(hybrid, changed)[0] == news
        assert texts(hybrid, unchanged)[0] == both

    def test_it_follows_when_the_question_is_about_the_past(self, either):
        among_talk(either, OLD_HOME, *LIFE, NEW_HOME)
        assert texts(either, "Where did I live before?")[:2] == [OLD_HOME, NEW_HOME]

    @pytest.mark.parametrize(
        ("answer", "news", "query"),
        [
            (OLD_HOME, "My brother moved to Denver.", "Where do I live?"),
            ("My sister lives in Porto.", NEW_HOME, "Where does my sister live?"),
            ("Tom lives in Leeds.", NEW_HOME, "Where does Tom live?"),
            (OLD_HOME, "I switched to oat milk.", "Where do I live?"),
        ],
    )
    def test_other_news_does_not_lead(self, either, answer, news, query):
        among_talk(either, answer, *LIFE, news)
        found = either.recall(query)
        assert found.hits[0].text == answer
        assert "earlier than" not in found.context

    @pytest.mark.parametrize(
        ("old", "new", "query"),
        [
            ("My car is a Saab.", "Traded it for a Toyota last week.", "What do I drive?"),
            ("I take Zoloft.", "The doctor switched me to Lexapro.", "Which pills do I take?"),
        ],
    )
    def test_a_change_is_matched_to_its_own_topic(self, hybrid, old, new, query):
        among_talk(hybrid, old, OLD_HOME, *LIFE, new, NEW_HOME, "I switched to oat milk.")
        assert texts(hybrid, query)[:2] == [new, old]

    @pytest.mark.parametrize(
        ("fact", "remark", "query"),
        [
            ("I live in Leeds.", "The new Thai place on Mill Road was great.", "Find me dinner."),
            ("I live in Oslo.", "The new pool at Tøyen is huge.", "Where do I live?"),
            ("I drive a Golf.", "The garage on Elm Street fixed the brakes.", "Book my car in."),
            ("I work at Norvik.", "Our office got new carpets.", "Where do I work?"),
        ],
    )
    def test_a_new_users_remark_is_no_change(self, hybrid, fact, remark, query):
        talk(hybrid, ("user", fact), session="first", at=START)
        talk(hybrid, ("user", remark), session="second", at=START + timedelta(12))
        found = hybrid.recall(query)
        assert found.hits[0].text == fact
        assert "earlier than" not in found.context

    def test_a_new_users_change_leads_and_is_marked(self, hybrid):
        talk(hybrid, ("user", OLD_HOME), session="first", at=START)
        talk(hybrid, ("user", NEW_HOME), session="second", at=START + timedelta(12))
        found = hybrid.recall("Where do I live?")
        assert found.hits[0].text == NEW_HOME
        assert f"{OLD_HOME} [note: earlier than" in found.context

    def test_a_later_remark_on_the_topic_is_no_change(self, hybrid):
        among_talk(hybrid, "My car is a Saab.", *LIFE, "The car park was full this morning.")
        found = hybrid.recall("What car do I drive?")
        assert found.hits[0].text == "My car is a Saab."
        assert "earlier than" not in found.context

    def test_a_hidden_change_does_not_come_along(self, either):
        among_talk(either, OLD_HOME, *LIFE)
        either.remember(NEW_HOME, scope="private")
        found = either.recall("Where do I live?")
        assert found.hits[0].text == OLD_HOME
        assert "Denver" not in found.context


class TestRepeats:
    PROMPT = "Heartbeat: check the heartbeat file, and reply if all is well."
    PULSE = "My heartbeat was irregular after the run."

    def beats(self, memory, count):
        memory.remember(self.PULSE, occurred_at=START)
        memory.remember_many(
            {"text": self.PROMPT, "session_id": f"beat-{n}", "occurred_at": START + timedelta(n)}
            for n in range(count)
        )

    @pytest.mark.parametrize("count", [4, 300])
    def test_are_shown_once(self, memory, count):
        self.beats(memory, count)
        found = memory.recall("heartbeat", limit=3)
        assert sorted(hit.text for hit in found.hits) == [self.PROMPT, self.PULSE]
        assert found.context.count(self.PROMPT) == 1

    def test_all_count_in_a_tally(self, memory):
        self.beats(memory, 4)
        found = memory.recall("How many times was the heartbeat file checked?")
        assert found.context.count(self.PROMPT) == 4

    def test_all_are_listed_under_a_filter(self, memory):
        self.beats(memory, 4)
        found = texts(memory, "heartbeat", filters={"role": "user"})
        assert self.PULSE in found[:2]
        assert found.count(self.PROMPT) == 4


def test_the_block_stops_when_the_rest_is_unlikely_to_help(memory):
    memory.remember_many(chatter())
    memory.remember("The spare gate key hangs behind the boiler.")
    query = "Where is the spare gate key?"
    found, everything = memory.recall(query), memory.recall(query, min_score=0)
    assert "behind the boiler" in found.context
    assert found.token_count < everything.token_count / 3


@pytest.mark.parametrize(
    ("said", "asked", "idle"),
    [
        (
            "Мой брат работает инженером на заводе в Перми.",
            "На каком заводе уже много лет трудится брат?",
            ["Спасибо, всё понятно", "Кто открыл пенициллин?"],
        ),
        (
            "Meine Nachbarin züchtet Bienen im Garten.",
            "Welche Tiere hält meine Nachbarin eigentlich?",
            ["Danke, das ist super", "Wie tief ist die Ostsee?"],
        ),
    ],
)
def test_relevance_is_judged_alike_in_other_languages(either, said, asked, idle):
    either.remember_many([*chatter(), {"text": said}])
    assert texts(either, asked)[0] == said
    assert [either.recall(prompt).status for prompt in idle] == ["empty"] * 2
