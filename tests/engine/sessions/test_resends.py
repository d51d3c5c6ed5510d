"""Seeded models of the clients that sync sessions. Their users say few things, and often."""

import random
from datetime import UTC, datetime, timedelta

import pytest

ASKS = ["yes", "no", "I took my insulin", "Switch me to Pro", "Switch me to Basic"]
REPLIES = ["Done.", "Noted.", "Are you sure?"]
START = datetime(2026, 5, 1, 8, tzinfo=UTC)
TIMES = {
    "none": lambda said, sent, role: None,
    "each turn": lambda said, sent, role: START + timedelta(seconds=20 * said),
    "days apart": lambda said, sent, role: START + timedelta(days=said),
    "the day": lambda said, sent, role: (START + timedelta(hours=3 * said)).date(),
    "the chat's start": lambda said, sent, role: START,
    "the user's turns": lambda said, sent, role: (
        START + timedelta(seconds=said) if role == "user" else None
    ),
    "the call": lambda said, sent, role: START + timedelta(seconds=20 * sent),
}
WINDOWS = {"whole chat": 10**6, "window of 4": 4, "window of 5": 5, "window of 10": 10, "new": 2}
EXACT = ("each turn", "days apart")


def chat(rng, exchanges, *, echoes):
    """With no times, an exchange that is said twice running cannot be told from a retry."""
    said = []
    while len(said) < exchanges:
        exchange = rng.choice(ASKS), rng.choice(REPLIES)
        if echoes or exchange not in said[-1:]:
            said.append(exchange)
    return [turn for ask, reply in said for turn in (("user", ask), ("assistant", reply))]


def call(turns, start, end, times):
    return [
        {"role": role, "text": text}
        | ({"occurred_at": time} if (time := TIMES[times](at, end, role)) else {})
        for at, (role, text) in list(enumerate(turns))[max(start, 0) : end]
    ]


def is_plainly_old(messages, said):
    """With no times, one exchange could be said again, and an overlap could lead to new turns."""
    old = [(message["role"], message["text"]) for message in messages]
    return len(old) > 3 and not any(old[:size] == said[-size:] for size in range(1, len(old)))


def stored(memory, session):
    with memory._database.read() as db:
        sql = """SELECT role, text FROM records JOIN versions ON record = pk
            WHERE session_id = ? AND status = 'active' ORDER BY pk"""
        return db.execute(sql, (session,)).fetchall()


@pytest.mark.parametrize("times", TIMES)
@pytest.mark.parametrize("window", WINDOWS)
def test_every_turn_is_stored_once(memory, window, times):
    for seed in range(2):
        rng, session, sent = random.Random(f"{seed} {window} {times}"), f"s{seed}", []
        turns = chat(rng, 24, echoes=times in EXACT or window == "whole chat")
        prompt = [{"role": "system", "text": "Be brief."}] * (seed == 2)
        for end in range(2, len(turns) + 1, 2):
            sent.append(prompt + call(turns, end - WINDOWS[window], end, times))
            late = [old for old in sent if times in EXACT or is_plainly_old(old, turns[:end])]
            retries = [sent[-1]] * (rng.random() < 0.3) + rng.sample(late, len(late) and seed % 2)
            for messages in [sent[-1], *retries]:
                memory.sync_session(session, messages)
        assert stored(memory, session) == [("system", "Be brief.")] * len(prompt) + turns


@pytest.mark.parametrize("times", EXACT)
def test_with_times_a_client_may_send_any_turns_in_any_order(memory, times):
    for seed in range(5):
        rng = random.Random(seed)
        turns = chat(rng, 30, echoes=True)
        spans = [(at, at + rng.randint(3, 9)) for at in range(0, len(turns), 3)] * 2
        for start, end in rng.sample(spans, len(spans)):
            memory.sync_session(str(seed), call(turns, start, end, times))
        found = memory.records(session_id=str(seed), limit=200).results
        assert [(record.role, record.text) for record in found] == turns


def test_a_client_that_sends_batches_of_new_turns_loses_none(memory):
    for seed in range(10):
        rng, end = random.Random(seed), 0
        turns = chat(rng, 40, echoes=False)
        while end < len(turns):
            start, end = end, end + (2 if end < 4 else rng.choice([2, 4, 6]))
            batch = turns[start:end]
            overlaps = [
                n for n in (2, 4, 6) if n <= start and turns[start - n : start] == batch[:n]
            ]
            if overlaps:  # It is a sliding window to anyone who sees only the calls.
                del turns[start:]
                break
            memory.sync_session(str(seed), call(turns, start, end, "none"))
        assert stored(memory, str(seed)) == turns


@pytest.mark.parametrize("window", ["whole chat", "window of 4", "window of 10"])
def test_regenerated_replies_and_edited_questions_are_added_and_nothing_else(memory, window):
    for seed in range(10):
        rng, turns, said = random.Random(seed), [], []
        for step in range(25):
            undone = rng.choice([0, 0, 0, 1, 2]) if len(turns) > 4 else 0
            new = [("user", f"Question {step}"), ("assistant", f"Answer {step}")][undone == 1 :]
            turns[len(turns) - undone :] = new
            said += new
            for _ in range(rng.choice([1, 1, 2])):
                messages = call(turns, len(turns) - WINDOWS[window], len(turns), "none")
                memory.sync_session(str(seed), messages)
        assert stored(memory, str(seed)) == said
