from itertools import count

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memory.engine import InvalidInput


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


@pytest.mark.parametrize("resent", ["abc", "bcd", "b", "aBc"])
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
    memory.sync_session("s", [{"text": "b", "occurred_at": "0001-01-01"}])
    sync(memory, "ab")
    assert sorted(texts(memory)) == ["a", "b"]


@pytest.mark.parametrize("field", ["user_id", "session_id"])
def test_a_turn_of_another_session_is_refused(memory, field):
    with pytest.raises(InvalidInput, match=rf"messages\[1\].{field}"):
        memory.sync_session("s", [{"text": "a"}, {"text": "b", field: "other"}], user_id="ana")
    assert memory.status().records == 0
