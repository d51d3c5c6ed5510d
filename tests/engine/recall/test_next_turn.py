"""Recall from a chat's messages."""

import pytest

from tests.engine.erasure.test_erasure import on_disk

LETTER = "The committee met on the quay. Dues were raised again. Nobody objected to that.\n\n"
WHY = {"reason": "Asked"}


def chat(*texts):
    """The last is the user's."""
    roles = ["user", "assistant"] * len(texts)
    return [{"role": roles[len(texts) - 1 - at], "content": text} for at, text in enumerate(texts)]


def found(recall):
    return [hit.text for hit in recall.hits]


def keep(memory, **question):
    trace = memory.trace("rest", **question)
    memory.keep_runs([trace])
    return trace.recall, memory.run(trace.recall.id)


KAYAK, DOG = "The kayak is in the garage loft.", "The dog sees the vet in Braga."
ALLERGY = "I'm allergic to peanuts."
FOLLOW_UP = chat("Is the kayak in the garage?", "Which one?", "the red one")


@pytest.fixture
def known(memory):
    memory.remember_many([{"text": text} for text in (KAYAK, DOG, "Thanks for the boat tips.")])
    return memory


def test_a_follow_up_is_read_with_the_turns_before_it(known):
    assert found(known.recall("the red one")) == []
    assert found(known.recall(messages=FOLLOW_UP)) == [KAYAK]


@pytest.mark.parametrize(
    ("before", "follow_up", "new_topic", "thanks"),
    [
        ("Eher Torte oder Eis?", "lieber ohne Sahne", "Empfiehl einen Film", "Prima, bis später"),
        ("¿Gambas o sopa?", "¿Cuánto cuesta?", "Recomienda una serie", "De acuerdo, hasta luego"),
        ("Торт или пирог?", "тот, что подешевле", "Посоветуй фильм", "Понятно, до завтра"),
        ("花生酥还是蛋挞?", "便宜的那种", "推荐一部电影", "明白了, 明天见"),
    ],
)
def test_turns_are_told_apart_in_other_languages(known, before, follow_up, new_topic, thanks):
    def asked(last):
        return known.recall(messages=chat("Menu", before, last)).asked

    assert before in asked(follow_up)
    assert (asked(new_topic), asked(thanks)) == (new_topic, "")


def test_a_new_topic_is_not(known):
    recall = known.recall(messages=[*FOLLOW_UP, *chat("In the loft.", "Which vet sees the dog?")])

    assert (found(recall), recall.asked) == ([DOG], "Which vet sees the dog?")


def test_the_users_turn_is_still_the_ask_after_tool_calls(known):
    result = {"type": "tool_result", "tool_use_id": "a", "content": "The dog is at the vet."}
    messages = [*chat("Where is the kayak?"), {"role": "user", "content": [result]}]

    assert found(known.recall(messages=messages)) == [KAYAK]


@pytest.mark.parametrize("last", ["thanks", "Great, thank you!", "Danke, das ist super", "👍"])
def test_thanks_brings_no_excerpts(known, last):
    recall = known.recall(messages=chat("Where is the kayak?", "Shall I check the loft?", last))

    assert (recall.status, recall.context, recall.asked) == ("empty", "", "")


@pytest.mark.parametrize("before", [0, 150, 300])
def test_the_ask_is_found_in_a_long_paste(known, before):
    paste = f"{LETTER * before}Where is my kayak?\n\n{LETTER * (300 - before)}"

    assert found(known.recall(paste)) == found(known.recall(messages=chat(paste))) == [KAYAK]


def test_a_query_of_millions_of_characters_is_answered(known):
    assert found(known.recall("0123456789abcdef" * 200_000 + "\nWhere is my kayak?")) == [KAYAK]


def test_what_the_chat_holds_is_left_out(known):
    secret = "The kayak locker's password is Xk29!mmQp7"
    messages = chat(secret, "Noted.", "Where is the kayak?")
    held = known.sync_session("now", messages).records[0].id

    assert found(known.recall(messages=messages)) == [KAYAK]
    obstacles = known.why_not(messages=messages, record_id=held).obstacles
    assert [obstacle.message for obstacle in obstacles] == ["The chat holds it already."]


def test_a_block_in_a_turn_is_held_but_one_in_the_system_prompt_is_not(known):
    block = known.recall("kayak").context
    in_turn = chat(f"{block}\nHello", "Hi.", "Where is the kayak?")
    in_prompt = [{"role": "system", "content": block}, *chat("Where is the kayak?")]

    assert found(known.recall(messages=in_turn)) == []
    assert found(known.recall(messages=in_prompt)) == [KAYAK]


def test_the_profile_is_there_whatever_was_asked(known):
    known.remember(ALLERGY)

    recall = known.recall(messages=chat("thanks"))

    assert (recall.status, recall.reason, recall.hits) == ("ok", None, [])
    assert ALLERGY[:-1] in recall.context
    assert [cited.record_id for cited in recall.citations] == recall.profile != []
    assert known.recall(messages=chat("thanks"), profile=False).status == "empty"
    assert known.recall(messages=chat("thanks"), user_id="tom").status == "empty"
    assert known.recall(messages=chat("thanks"), scopes=["other"]).status == "empty"
    assert known.recall(messages=chat("thanks"), all_users=True).status == "empty"


def test_the_profile_comes_first_and_only_when_asked_for_with_a_query(known):
    known.remember(ALLERGY)

    context = known.recall("Where is the kayak?", profile=True).context

    assert context.index("peanuts") < context.index(KAYAK)
    assert "peanuts" not in known.recall("Where is the kayak?").context


def test_the_profile_keeps_to_its_share(known):
    facts = [f"Owns stamp number {number} of the harbour series." for number in range(60)]
    known.remember_many([{"text": text, "kind": "fact"} for text in facts])

    recall = known.recall(messages=chat("Where is the kayak?"), token_budget=400)

    assert KAYAK in recall.context
    assert 0 < len(recall.profile) < 12
    assert recall.token_count < 200


def test_the_profile_is_not_sent_to_a_chat_that_has_it(known):
    known.remember(ALLERGY)
    first = known.recall(messages=chat("hello"))

    cited = known.recall(messages=chat("thanks"), exclude={"citations": first.citations})
    quoted = known.recall(messages=chat(f"{first.context}\nhello", "Hi.", "thanks"))

    again = known.recall("Am I allergic to peanuts?", exclude={"citations": first.citations})

    assert (cited.context, quoted.context, again.context) == ("", "", "")


def test_a_line_of_the_profile_is_not_quoted_again(known):
    known.remember(f"{ALLERGY} The peanuts in the kayak are for Tom.")

    context = known.recall(messages=chat("Who are the peanuts for?")).context

    assert (context.count("allergic"), context.count("for Tom")) == (1, 1)


def test_a_run_and_its_case_ask_the_same_question(known):
    known.remember(ALLERGY)
    known.sync_session("now", FOLLOW_UP)
    recall, run = keep(known, messages=FOLLOW_UP)

    case = known.save_case(run.id, expected=[recall.hits[0].record_id])

    assert found(recall) == [KAYAK]
    assert known.recall(run.query, **run.parameters).context == recall.context
    assert known.recall(case.query, **case.parameters).context == recall.context


def test_erasing_a_turn_takes_the_runs_and_cases_that_quote_it(known, tmp_path):
    messages = chat("Where is the zqxwombat kayak?", "Which do you mean?", "the red one")
    recall, run = keep(known, messages=messages, min_score=0)
    known.save_case(run.id, expected=[recall.hits[0].record_id])
    first = known.sync_session("now", messages).records[0]
    assert "zqxwombat" in run.query

    known.erase(ids=[first.id], **WHY)

    assert (known.run(run.id).query, known.cases().count) == (None, 0)
    assert not on_disk(tmp_path, "zqxwombat")


def test_a_run_keeps_nothing_of_a_private_block_that_the_ask_was_cut_from(known):
    paste = f"<private>\n{LETTER * 20}Where is my zqxwombat?\n\n{LETTER * 20}</private> Go on."

    recall, run = keep(known, query=paste)

    assert "zqxwombat" in recall.asked
    assert run.query == "[redacted:private] Go on."


def test_a_run_is_bounded_and_honours_keep_query(known):
    _, long = keep(known, messages=chat(f"{LETTER * 300}Where is my kayak?"))
    _, huge = keep(known, query=f"{LETTER * 3000}Where is my kayak?")
    _, unkept = keep(known, messages=FOLLOW_UP, keep_query="never")

    assert (long.query, long.parameters) == ("Where is my kayak?", {"profile": True})
    assert (huge.query, huge.omitted) == (None, ["query"])
    assert (unkept.query, unkept.parameters) == (None, {"profile": True})
