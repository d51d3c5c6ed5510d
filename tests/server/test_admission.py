"""Who gets a turn, a place in the queue and memory."""

import asyncio
from collections import Counter
from functools import wraps

import pytest

from quoth.server.http import admission, connections, intake
from quoth.server.http.admission import ALONE, THREADS, Admission, NoRoom, Ticket
from quoth.server.http.budgets import Budget
from quoth.server.http.parties import Party


def on_a_loop(test):
    return wraps(test)(lambda *given, **named: asyncio.run(test(*given, **named)))


@pytest.fixture(autouse=True)
def nothing_turns_slow(monkeypatch):
    monkeypatch.setattr(admission, "SLOW_SECONDS", 1000)
    monkeypatch.setattr(admission, "ALONE_SLOW_SECONDS", 1000)
    monkeypatch.setattr(admission, "ALONE_SECONDS", 1000)


class Queue(Admission):
    """A party is named by two characters: its tenant's and its own."""

    def __init__(self, most_waiting=100):
        super().__init__(most_waiting)
        self.started, self.refused = [], []

    def come(self, names, is_new=True):
        for name in names.split():

            def answer(has_turn, name=name):
                (self.started if has_turn else self.refused).append(name)

            self.ask(Ticket(Party(*name), answer, is_new))

    def finish_all(self):
        while self.running:
            self.end(self.running[0])

    def turn_slow(self):
        for ticket in self.running:
            ticket.since -= 2000
        self._advance()


@on_a_loop
async def test_a_party_runs_several_requests_only_while_it_is_alone_and_they_are_slow():
    queue = Queue()
    queue.come("a1 " * 20)
    assert queue.started == ["a1"]
    for _ in range(THREADS):
        queue.turn_slow()
    queue.come("b1 b1")
    assert queue.started == ["a1"] * ALONE + ["b1"]
    for ticket in queue.running[:ALONE]:
        queue.end(ticket)
    assert [ticket.party.tenant for ticket in queue.running] == ["b", "a"]


@on_a_loop
async def test_a_flood_lets_a_quiet_projects_request_finish():
    queue = Queue()
    queue.come("b1 a1 a1 a1")
    queue.end(queue.running[1])
    assert queue.started == ["b1", "a1"]
    queue.end(queue.running[0])
    assert queue.started == ["b1", "a1", "a1"]


@on_a_loop
async def test_more_keys_get_a_project_no_more_turns():
    queue = Queue()
    queue.come("b1 " * 30 + "a1 a2 a3 a4 a5 a6 " * 5)
    for _ in range(20):
        queue.end(queue.running[0])
    assert Counter(name[0] for name in queue.started[-16:]) == {"a": 8, "b": 8}


@on_a_loop
async def test_a_projects_keys_take_turns():
    queue = Queue()
    queue.come("b1 a1 a1 a1 a1 a1 a2 a2")
    queue.finish_all()
    assert queue.started == "b1 a1 a1 a2 a1 a2 a1 a1".split()


@on_a_loop
async def test_slow_requests_shut_out_no_other_key_and_gain_many_keys_nothing():
    queue = Queue()
    queue.come("c1 c2 c3 c4 a1 a1 a1 a1")
    for _ in range(4):
        queue.turn_slow()
    assert sorted(queue.started) == ["a1", "a1", "c1", "c2"]
    queue.come("a2")
    assert queue.started[-1] == "a2"


@on_a_loop
async def test_threads_are_kept_for_projects_that_have_none():
    queue = Queue()
    queue.come("a1 b1 c1 d1 " * 4)
    queue.turn_slow()
    queue.come("e1 f1 g1")
    assert (queue.started[-2:], len(queue.running)) == (["e1", "f1"], THREADS)


@on_a_loop
async def test_a_full_queue_loses_the_requests_of_whoever_has_most_in_it():
    queue = Queue(most_waiting=6)
    queue.come("b1 " + "a1 " * 8)
    assert queue.refused == ["a1"]
    assert [queue.is_full_for(Party(*name)) for name in ("a1", "a2", "b1")] == [True, False, False]
    queue.come("a2 b1 b1 b1")
    assert queue.refused == ["a1"] * 5
    queue.come("a3 a4 a5 b1")
    assert Counter(name[0] for name in queue.refused) == {"a": 8, "b": 1}
    queue.finish_all()
    assert (Counter(name[0] for name in queue.started), queue.waiting) == ({"a": 4, "b": 4}, 0)


@on_a_loop
async def test_a_request_that_has_begun_goes_first_and_is_never_refused(monkeypatch):
    queue = Queue(most_waiting=1)
    queue.come("b1 c1 a1 a1")
    queue.come("a1 a1", is_new=False)
    queue.end(queue.running[2])
    assert not queue.running[2].is_new
    monkeypatch.setattr(admission, "WAIT_SECONDS", -1)
    queue._tick()
    assert (queue.refused, [one.is_new for one in queue.running[2:]]) == (["a1"], [False, False])


@pytest.mark.parametrize("budget", ["aside", "replies"])
@on_a_loop
async def test_a_key_that_holds_too_much_starts_nothing_until_it_lets_go(budget):
    queue = Queue()
    getattr(queue, budget).take(Party(*"a1"), 10**10)
    getattr(queue, budget).take(Party(*"b1"), 1)
    queue.come("a1 b1")
    assert queue.started == ["b1"]
    getattr(queue, budget).release(Party(*"a1"), 10**10)
    queue.finish_all()
    assert queue.started == ["b1", "a1"]


@pytest.mark.parametrize(("keys", "share"), [(1, 200), (1000, 300)])
def test_a_key_can_have_a_third_of_a_budget_and_a_project_half(keys, share):
    budget = Budget(600)
    for number in range(1000):
        if budget.has_room(party := Party("a", str(number % keys))):
            budget.take(party, 1)
    assert budget.taken == share
    assert budget.has_room(Party("b", "1"))


async def upload(gate, name, pieces, *, ends=True):
    async def route(body, scope, receive, send):
        await send({"status": 200})

    given, sent = asyncio.Queue(), asyncio.Queue()
    for size in pieces:
        given.put_nowait({"type": "http.request", "body": b" " * size, "more_body": True})
    if ends:
        given.put_nowait({"type": "http.request"})
    try:
        await gate.serve(route, Party(*name), {"headers": []}, given.get, sent.put)
    except NoRoom:
        return 503
    return sent.get_nowait()["status"]


@on_a_loop
async def test_stalled_uploads_use_up_only_their_own_share():
    large = 2 * intake.SMALL_BYTES
    gate = intake.Intake(large)
    stalled = [asyncio.create_task(upload(gate, "a1", [large], ends=False)) for _ in range(20)]
    await asyncio.sleep(0)
    assert [task.result() for task in stalled if task.done()] == [503] * 17
    tried = [("b1", large), ("a2", large), ("a1", 100), ("a1", large)]
    assert [await upload(gate, name, [size]) for name, size in tried] == [200, 200, 200, 503]
    for task in stalled:
        task.cancel()
    await asyncio.wait(stalled)
    assert await upload(gate, "a1", [large]) == 200


@on_a_loop
async def test_a_body_that_stops_coming_is_given_up(monkeypatch):
    monkeypatch.setattr(connections, "STALL_SECONDS", 0.01)
    assert await upload(intake.Intake(1000), "a1", [10], ends=False) == 408
