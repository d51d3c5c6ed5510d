from datetime import UTC, datetime, timedelta
from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quoth.types.errors import InvalidInput


def sync(memory, turns, session="s", **options):
    return memory.sync_session(session, [{"text": text} for text in turns], **options).records


def texts(memory, session="s", **options):
    return [record.text for record in memory.records(session_id=session, **options).results]


@pytest.mark.parametrize(
    ("windows", "stored"),
    [
        ("abc bcd", "abcd"),
        ("abc abc", "abc"),
        ("abc abcde", "abcde"),
        ("abcde bc", "abcde"),
        ("abc cd", "abcd"),
        ("ab cd", "abcd"),
        ("cde abcd", "abcde"),
        ("cde abcdef", "abcdef"),
        ("ayb bycy", "aybycy"),
        ("y yy yyy", "yyy"),
        ("ayb cyd", "aybcyd"),
        ("abcd abXd", "abcdX"),
        ("Sabcd Scde Sdef", "Sabcdef"),
        ("Sabc Scd", "Sabcd"),
    ],
)
def test_a_window_adds_only_its_new_turns(memory, windows, stored):
    for window in windows.split():
        outcomes = sync(memory, window)
        assert "".join(memory.get(outcome.id).text for outcome in outcomes) == window
    assert "".join(texts(memory)) == stored


@pytest.mark.parametrize("windows", ["abc aXc aXc aXcd", "abcde aXcYe aXcYe", "abc Xbc Xbc"])
def test_a_regenerated_turn_is_stored_once_however_often_it_is_resent(memory, windows):
    for window in windows.split():
        sync(memory, [letter * 50 for letter in window])
    assert sorted(text[0] for text in texts(memory)) == sorted(set(windows) - {" "})


def test_a_run_is_found_in_a_long_and_repetitive_session(memory):
    turns = [text for number in range(150) for text in (f"Step {number}?", "yes")]
    sync(memory, turns)
    outcomes = sync(memory, [*turns[100:200], "Changed", *turns[201:], "New"])
    assert sum(not outcome.duplicate for outcome in outcomes) == 2


def test_a_growing_session_is_stored_exactly_whatever_it_repeats(memory):
    sessions = map(str, count())

    @settings(max_examples=30)
    @given(st.lists(st.text("ab", max_size=3), min_size=1, max_size=4))
    def check(steps):
        session, turns = next(sessions), "a"
        for step in steps:
            sync(memory, turns := turns + step, session)
        assert "".join(texts(memory, session)) == turns

    check()


def test_equal_text_in_another_role_user_or_session_is_another_turn(memory):
    sync(memory, "a", user_id="ana")
    sync(memory, "a", user_id="bram")
    sync(memory, "a", "t", user_id="ana")
    memory.sync_session("s", [{"text": "a", "role": "assistant"}], user_id="ana")
    assert memory.status().records == 4


@pytest.mark.parametrize("resent", ["abc", "bcd", "bc", "aBc"])
def test_a_resend_does_not_undo_an_edit(memory, resent):
    memory.edit(sync(memory, "abc")[1].id, text="B")
    sync(memory, resent)
    assert "".join(texts(memory)) == ("aBcd" if "d" in resent else "aBc")


def test_turns_with_external_ids_are_matched_by_them(memory):
    def send(**turns):
        messages = [{"external_id": name, "text": text} for name, text in turns.items()]
        return [outcome.duplicate for outcome in memory.sync_session("s", messages).records]

    assert send(one="yes", two="Hal") == [False, False]
    assert send(two="Hallo", three="yes") == [False, False]
    assert send(one="yes", two="Hal") == [True, True]
    assert texts(memory) == ["yes", "Hallo", "yes"]


def test_a_note_among_the_turns_does_not_hide_their_overlap(memory):
    sync(memory, "abc")
    window = [{"text": "b"}, {"text": "n", "kind": "note"}, {"text": "c"}, {"text": "d"}]
    for _ in range(2):
        memory.sync_session("s", window)
    assert "".join(texts(memory)) == "abcnd"


def test_turns_are_ordered_by_time_and_then_by_arrival(memory):
    days = {"c": "2026-01-02", "a": "2026-01-01", "d": "2026-01-02", "b": "2026-01-01"}
    stored = memory.sync_session("s", [{"text": t, "occurred_at": days[t]} for t in days]).records
    assert "".join(texts(memory)) == "abcd"
    assert [record.text for record in memory.conversation(stored[0].id, turns=1)] == list("bcd")


def test_a_turn_can_lead_up_to_the_first_moment_of_the_calendar(memory):
    memory.sync_session("s", [{"text": text, "occurred_at": "0001-01-01"} for text in "bc"])
    sync(memory, "abc")
    assert sorted(texts(memory)) == ["a", "b", "c"]


@pytest.mark.parametrize("field", ["user_id", "session_id"])
def test_a_turn_of_another_session_is_refused(memory, field):
    with pytest.raises(InvalidInput, match=rf"messages\[1\].{field}"):
        memory.sync_session("s", [{"text": "a"}, {"text": "b", field: "other"}], user_id="ana")
    assert memory.status().records == 0


def exchange(memory, ask, reply="Done.", **fields):
    turns = [{"text": ask, **fields}, {"text": reply, "role": "assistant", **fields}]
    return [turn.duplicate for turn in memory.sync_session("s", turns).records]


@pytest.mark.parametrize("between", [[], ["I feel fine"]])
def test_the_same_exchange_on_another_day_is_stored(memory, between):
    asks = ["I took my insulin", *between, "I took my insulin"]
    for day, ask in enumerate(asks, start=1):
        assert exchange(memory, ask, "Noted.", occurred_at=f"2026-05-0{day}") == [False, False]
    assert exchange(memory, asks[0], "Noted.", occurred_at="2026-05-01") == [True, True]
    assert texts(memory)[::2] == asks


@pytest.mark.parametrize("polite", ["", " as soon as you can, and let me know when it is done"])
def test_an_earlier_exchange_can_be_said_again(memory, polite):
    asks = [f"Switch me to {plan}{polite}" for plan in ("Pro", "Basic", "Pro")]
    for ask in asks:
        exchange(memory, ask)
    assert exchange(memory, asks[-1]) == [True, True]
    assert texts(memory)[::2] == asks


@pytest.mark.parametrize("window", [["yes"], ["yes", "Booked."], ["A taxi too?", "yes"]])
def test_a_second_yes_is_stored(memory, window):
    def turns(said):
        return [{"text": text, "role": "user" if text == "yes" else "assistant"} for text in said]

    first = ["yes", "A table for two?", "yes", "Anything else?"]
    for said in (first, window):
        memory.sync_session("s", turns(said))
    assert texts(memory) == first + window


def test_the_last_exchange_is_a_retry_for_an_hour_and_then_said_again(memory, set_clock):
    exchange(memory, "I took my insulin")
    set_clock(minutes=50)
    assert exchange(memory, "I took my insulin") == [True, True]
    set_clock(days=1)
    assert exchange(memory, "I took my insulin") == [False, False]


def test_a_whole_chat_is_not_doubled_however_late_it_is_resent(memory, set_clock):
    sync(memory, "abcd")
    set_clock(days=30)
    sync(memory, "abcd")
    assert "".join(texts(memory)) == "abcd"


def test_a_window_from_deep_in_a_long_session_is_a_resend(memory):
    turns = [f"Turn {number}" for number in range(300)]
    sync(memory, turns)
    assert all(turn.duplicate for start in (0, 140) for turn in sync(memory, turns[start:][:4]))


def test_two_chats_may_take_turns_in_one_session(memory):
    chats = [
        [f"{name} {n}, with more than enough words to be told apart" for n in range(6)]
        for name in "AB"
    ]
    for end in (2, 4, 6):
        for turns in chats:
            sync(memory, turns[:end])
    assert sorted(texts(memory)) == chats[0] + chats[1]


def test_a_turn_that_came_undated_may_be_resent_with_its_time(memory):
    sync(memory, "ab")
    turns = [{"text": text, "occurred_at": f"2026-05-01T09:0{n}Z"} for n, text in enumerate("abc")]
    assert [turn.duplicate for turn in memory.sync_session("s", turns).records] == [1, 1, 0]


def test_an_erased_yes_does_not_swallow_the_next(memory):
    memory.forget(sync(memory, ["yes", "Are you sure?"])[0].id)
    assert not sync(memory, ["yes"])[0].suppressed


def test_turns_keep_their_order_when_the_clock_steps_back(memory, set_clock):
    sync(memory, "abcd")
    set_clock(seconds=-30)
    for window in ("cdef", "efgh"):
        sync(memory, window)
    memory.remember("i", session_id="t")
    assert "".join(record.text for record in memory.records(order="oldest").results) == "abcdefghi"


def test_undated_turns_follow_those_whose_client_ran_ahead(memory):
    ahead = datetime.now(UTC) + timedelta(hours=1)
    memory.sync_session("s", [{"text": text, "occurred_at": ahead} for text in "abcd"])
    for window in ("cdef", "efgh"):
        sync(memory, window)
    memory.remember("i", session_id="s")
    assert "".join(texts(memory)) == "abcdefghi"


@pytest.mark.parametrize("kind", ["fact", "message"])
@pytest.mark.parametrize("fault", ["steps back", "runs ahead"])
def test_an_undated_fact_replaces_the_one_before_it_whatever_the_clocks_say(
    memory, set_clock, kind, fault
):
    fields = {"kind": kind} | ({"key": "user.name"} if kind == "fact" else {})
    ahead = {"occurred_at": datetime.now(UTC) + timedelta(hours=1)} if fault == "runs ahead" else {}
    memory.remember("My name is Ana.", **fields, **ahead)
    set_clock(seconds=-30 * (fault == "steps back"))
    memory.remember("Actually, my name is Anna.", **fields)
    assert ["Anna" in fact.text for fact in memory.profile().facts if not fact.followed_by] == [
        True
    ]


@pytest.mark.parametrize("role", ["system", "developer"])
def test_a_system_turn_is_recalled_only_when_a_filter_asks(memory, role):
    prompt = {"role": role, "text": "The staff override code is BLUEFOX"}
    turns = memory.sync_session("s", [prompt, {"text": "I lost my code"}]).records
    links = [{"type": "derived_from", "record_id": turns[0].id}]
    memory.remember("The code is BLUEFOX", kind="fact", links=links)
    for filters in ({}, {"role": {"ne": "assistant"}}, {"not": {"role": "tool"}}):
        assert "BLUEFOX" not in repr(memory.recall("staff override code", filters=filters))
    assert "BLUEFOX" in memory.recall("staff override code", filters={"role": role}).context
    why = memory.why_not(query="staff override code", record_id=turns[0].id)
    assert [obstacle.rule for obstacle in why.obstacles] == ["role"]


def test_appending_reads_as_much_of_a_long_session_as_of_a_short_one(memory, steps):
    def cost(session, size):
        turns = [f"Turn {number}" for number in range(size)]
        for at in range(0, size, 1000):
            sync(memory, turns[at : at + 1000], session)
        return steps(memory, lambda: sync(memory, [*turns[-2:], "New"], session))

    assert cost("long", 2000) < 1.2 * cost("short", 100)
