"""Claiming a job holds the write lock, so its work must not grow with the user's history."""

import pytest

from tests.engine.erasure.test_at_scale import counting_steps


def steps_to_claim(memory, kind):
    with counting_steps(memory) as steps:
        task = memory.compiling.claim("w")
    assert task["kind"] == kind
    return sum(steps)


@pytest.mark.parametrize("session", ["new", None])
def test_gathering_a_window_reads_no_other_session(smart, later, session):
    def steps(user_id, history):
        # No compiler reads a tool's output, so it only makes the history long.
        smart.remember_many([{"text": "ok", "role": "tool", "user_id": user_id}] * history)
        smart.remember("I keep bees.", user_id=user_id, session_id=session)
        later(60)
        return steps_to_claim(smart, "compile")

    few, many = steps("ana", 1), steps("bram", 1000)
    assert many < 1.5 * few
