"""What comes first, and why."""

from datetime import UTC, datetime, timedelta
from itertools import product

import pytest

from quoth.engine.memory import Memory

START = datetime(2024, 1, 8, 9, tzinfo=UTC)


def chatter(count=60, **fields):
    """Everyday messages, six to a session, that answer none of the questions here."""
    things = "kettle ladder curtain drawer lamp carpet shelf mirror gate fence".split()
    states = "squeaks wobbles rattles leans sticks creaks".split()
    pairs = list(product(things, states)) * (count // 60 + 1)
    return [
        {
            "text": f"The {thing} {state} a little when the weather turns.",
            "session_id": f"chatter-{number // 6}",
            "occurred_at": START + timedelta(days=number // 6),
            **fields,
        }
        for number, (thing, state) in enumerate(pairs[:count])
    ]


def talk(memory, *turns, session="talk", at=START):
    """Each turn is a role or a speaker's name, and a text."""
    memory.remember_many(
        {"text": text, "session_id": session, "occurred_at": at}
        | ({"role": who} if who.islower() else {"speaker": who})
        for who, text in turns
    )


def texts(memory, query, **options):
    return [hit.text for hit in memory.recall(query, **options).hits]


def test_an_answer_is_found_by_the_words_of_its_question(either):
    either.remember_many(chatter())
    talk(
        either,
        ("Bram", "Morning. The bus was late again."),
        ("Bram", "Which bakery made your wedding cake?"),
        ("Ana", "That was Dolce Rua, by the river."),
    )
    found = texts(either, "Which bakery made Ana's wedding cake?")
    assert found[0] == "That was Dolce Rua, by the river."


def test_context_stops_at_the_end_of_a_session(memory):
    memory.remember_many(chatter())
    talk(memory, ("Bram", "Which bakery made the cake?"), session="one")
    talk(memory, ("Ana", "Dolce Rua, by the river."), session="two")
    assert texts(memory, "bakery cake") == ["Which bakery made the cake?"]


@pytest.mark.parametrize("name", ["Melisande", "melisande", "Mel", "Melisande Roux"])
def test_the_named_speakers_own_words_lead(either, name):
    talk(either, ("Melisande Roux", "I collect old maps."), session="one")
    talk(either, ("Bram", "I collect old stamps and I collect coins."), session="two")
    assert texts(either, f"What does {name} collect?")[0] == "I collect old maps."


def test_what_others_say_of_an_absent_speaker_counts_as_about_them(memory):
    talk(memory, ("Ana", "Lovely weather."), session="one")
    talk(memory, ("Bram", "Ana is allergic to peanuts."), session="two")
    talk(memory, ("Bram", "I am allergic to cats, and my son is allergic to dust."), session="3")
    assert texts(memory, "What is Ana allergic to?")[0] == "Ana is allergic to peanuts."


def test_a_speaker_called_user_does_not_take_the_word_from_the_query(memory):
    memory.remember("The order table is sharded.", speaker="User")
    memory.remember("The user table is sharded.", speaker="Bram")
    assert texts(memory, "Is the user table sharded?")[0] == "The user table is sharded."


def test_the_user_is_the_witness_of_their_own_life(either):
    talk(
        either,
        ("user", "I ride a green Brompton bike."),
        ("assistant", "A bike is a fine way to ride to work. Many ride a folding bike."),
    )
    assert texts(either, "What bike do I ride?")[0] == "I ride a green Brompton bike."


@pytest.mark.parametrize(
    "query", ["Which novel did you recommend?", "What was the novel you suggested for my flight?"]
)
def test_the_assistant_leads_when_asked_what_it_said(either, query):
    either.remember_many(chatter())
    answer = "Try The Salt Orchard, a short novel."
    talk(either, ("user", "Can you recommend a novel for my flight?"), ("assistant", answer))
    assert texts(either, query)[0] == answer


@pytest.mark.parametrize(
    ("kind", "text", "query"),
    [
        ("note", "Boiler service: Hartley Heating", "Who does my boiler service?"),
        ("document", "Boiler service is due every autumn.", "When is my boiler service due?"),
        ("code", "def schedule_boiler_service(home): ...", "schedule the boiler service"),
    ],
)
def test_chat_does_not_bury_other_kinds(either, kind, text, query):
    either.remember_many(chatter())
    for number in range(12):
        story = f"I told my sister that I think my boiler is loud, and I mean it ({number})."
        talk(either, ("user", story), session=f"moan-{number}")
    either.remember(text, kind=kind, role="tool")
    assert texts(either, query)[0] == text


def test_a_related_word_is_found_without_embeddings(memory):
    memory.remember_many(chatter())
    memory.remember("I took up the violin.")
    assert texts(memory, "Which instrument is mine?")[0] == "I took up the violin."


def test_the_word_itself_beats_a_related_one(memory):
    memory.remember_many([{"text": "The instrument is here."}, {"text": "The violin is here."}])
    assert texts(memory, "instrument") == ["The instrument is here.", "The violin is here."]


def test_chinese_is_ranked_by_its_words(either):
    said = ["我每天早上跑步", "林晓最喜欢喝乌龙茶，住在杭州", "下周我们要去看电影"]
    either.remember_many({"text": text} for text in said)
    assert texts(either, "林晓喜欢喝什么？")[0] == said[1]


@pytest.mark.parametrize(
    "name", ["INV-2041", "7731904", "src/pay.py", "get_user_by_id", "9f3c2ab1"]
)
def test_an_identifier_beats_every_prior(either, name):
    either.remember_many(chatter(300))
    lure = "I paid my invoice yesterday, and I had my user id and my src and pay slip in Porto."
    talk(either, ("Ana", lure), session="lure", at="2024-03-05T10:00:00Z")
    talk(either, ("Bram", "Hm."), ("Bram", "So."), ("assistant", f"{name}?"))
    found = texts(either, f"When did Ana pay my invoice for {name} in March 2024?")
    assert found[0] == f"{name}?"


@pytest.mark.parametrize("number", [101, 137, 299])
def test_one_order_among_hundreds_in_a_single_session(either, number):
    talk(either, *[("user", f"Order {n} has been shipped.") for n in range(100, 400)])
    assert texts(either, f"What happened to order {number}?")[0].startswith(f"Order {number} ")


@pytest.mark.parametrize("arrival", [1, -1])
@pytest.mark.parametrize(
    ("older", "newer", "query"),
    [
        ("The limit is 100", "The limit is 500", "What is the limit?"),
        ("I work at Norvik", "I now work at Selda", "Where do I work?"),
        ("My locker code is 4471, I set it myself.", "My locker code is 9052.", "my locker code"),
    ],
)
def test_of_two_that_say_nearly_the_same_the_newer_leads(either, older, newer, query, arrival):
    dated = [(older, "2024-01-10T10:00:00Z"), (newer, "2024-06-10T10:00:00Z")]
    either.remember_many({"text": text, "occurred_at": at} for text, at in dated[::arrival])
    assert texts(either, query) == [newer, older]


def test_a_correction_leads_within_one_session(either):
    talk(either, *[("user", f"The limit is {limit}") for limit in (100, 500, 900)])
    assert texts(either, "What is the limit?") == [f"The limit is {n}" for n in (900, 500, 100)]


def test_being_newer_does_not_beat_being_the_answer(either):
    either.remember("My sister lives in Porto", occurred_at="2024-01-10T10:00:00Z")
    either.remember("My brother lives in Tartu", occurred_at="2024-06-10T10:00:00Z")
    assert texts(either, "Where does my sister live?")[0] == "My sister lives in Porto"


def test_a_passage_with_no_vector_yet_is_not_punished(tmp_path, default_model):
    path = tmp_path / "half.db"
    with Memory(path, embedding_model=default_model) as memory:
        memory.remember_many([*chatter(), {"text": "My passport photo came out badly."}])
    with Memory(path, on_jobs=lambda: None) as memory:
        memory.remember("My passport is in the blue folder.")
        assert memory.status().embeddings.embedded < memory.status().embeddings.passages
        found = memory.recall("Which folder is my passport in?", explain=True)
    assert found.mode == "hybrid"
    assert found.hits[0].text == "My passport is in the blue folder."
    assert found.hits[0].signals["meaning"] > 0


def test_hidden_text_moves_no_score(either):
    def scored():
        found = either.recall("What did Bram plant in March?", now=START, min_score=0, explain=True)
        return [(hit.text, hit.score, hit.signals) for hit in found.hits]

    either.remember_many(chatter(300))
    talk(either, ("Ana", "Bram wants to plant leeks."), at="2022-03-09T10:00:00Z")
    before = scored()
    hidden = {"scope": "private", "speaker": "Bram", "occurred_at": "2023-03-09T10:00:00Z"}
    either.remember_many(
        {"text": f"I plant leeks, row {n}.", "session_id": "talk", **hidden} for n in range(40)
    )
    assert before[0][0] == "Bram wants to plant leeks."
    assert scored() == before


def test_the_best_is_found_among_more_passages_than_are_scored_in_full(memory):
    memory.remember_many(chatter(900))
    talk(memory, ("user", "The gate key hangs behind the mirror."), at=START - timedelta(400))
    memory.remember_many(chatter(900, agent_id="later"))
    assert texts(memory, "gate key")[0] == "The gate key hangs behind the mirror."


def test_a_long_prompt_finds_what_its_rare_words_name(memory):
    memory.remember_many([*chatter(), {"text": "Deploys of ledger_sync need the VPN."}])
    padding = " ".join(f"step{number}x" for number in range(150))
    assert "VPN" in texts(memory, f"{padding} and then deploy ledger_sync")[0]


def test_explain_names_the_signals_and_their_sums_give_the_order(hybrid):
    hybrid.remember_many(chatter())
    talk(hybrid, ("Ana", "I mended the gate yesterday."))
    hits = hybrid.recall("When did Ana mend the gate?", explain=True).hits
    assert {"words", "meaning", "speaker", "gives_time"} <= hits[0].signals.keys()
    totals = [sum(hit.signals.values()) for hit in hits]
    assert totals == pytest.approx(sorted(totals, reverse=True), abs=0.002)


class TestDates:
    NOW = "2024-06-12T12:00:00Z"

    @pytest.fixture
    def swims(self, memory):
        days = ["2021-03-10", "2022-03-15", "2023-08-20", "2024-01-20", "2024-06-05", "2024-06-11"]
        memory.remember_many(
            {"text": "I swam in the lake.", "occurred_at": f"{day}T10:00:00Z", "external_id": day}
            for day in days
        )
        return memory

    @pytest.mark.parametrize(
        ("words", "day"),
        [
            ("yesterday", "2024-06-11"),
            ("last week", "2024-06-05"),
            ("last year", "2023-08-20"),
            ("in March 2021", "2021-03-10"),
            ("on 2024-01-20", "2024-01-20"),
            ("in March", "2022-03-15"),  # The latest March in which anything was said.
            ("between July and September", "2023-08-20"),
            ("before 2022", "2021-03-10"),
        ],
    )
    def test_a_period_steers_the_ranking(self, swims, words, day):
        hits = swims.recall(f"Where did I swim {words}?", now=self.NOW).hits
        assert hits[0].external_id == day

    def test_a_period_alone_is_a_query(self, swims):
        hits = swims.recall("What happened yesterday?", now=self.NOW).hits
        assert [hit.external_id for hit in hits] == ["2024-06-11"]

    def test_a_relative_date_in_stored_text_meets_the_querys_period(self, memory):
        memory.remember("I saw a play three months ago.", occurred_at="2024-05-20T10:00:00Z")
        memory.remember("I saw a play two days ago.", occurred_at="2024-05-21T10:00:00Z")
        found = texts(memory, "Which play did I see in February?", now=self.NOW)
        assert found[0] == "I saw a play three months ago."

    def test_a_plan_for_tonight_is_not_about_what_was_said_today(self, memory):
        memory.remember("I like to cook lentils.", occurred_at="2024-01-20T10:00:00Z")
        memory.remember("The printer jammed.", occurred_at="2024-06-12T10:00:00Z")
        found = texts(memory, "What should I cook tonight?", now=self.NOW)
        assert found == ["I like to cook lentils."]
