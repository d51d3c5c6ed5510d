import threading
from uuid import uuid4

from memory.services.jobs.lanes import Lane
from tests.support.server import eventually


def test_a_backlog_takes_turns_with_a_newcomer():
    busy, quiet = uuid4(), uuid4()
    left, turns = {busy: 50, quiet: 2}, []

    def take_turn(project):
        if not turns:
            lane.offer(busy)
            lane.offer(quiet)
        turns.append(project)
        left[project] -= 1
        return left[project] > 0

    lane = Lane(take_turn, width=1)
    lane.offer(busy)
    eventually(lambda: len(turns) == 52)
    assert turns[:5] == [busy, quiet, busy, quiet, busy]


def test_a_project_that_hangs_holds_one_thread_and_loses_no_offer():
    hung, other = uuid4(), uuid4()
    released, turns = threading.Event(), []

    def take_turn(project):
        turns.append(project)
        if project == hung:
            released.wait()
        return False

    lane = Lane(take_turn, width=2)
    for project in (hung, hung, hung, other):
        lane.offer(project)
    eventually(lambda: {hung, other} <= set(turns))
    assert turns.count(hung) == 1
    released.set()
    eventually(lambda: turns.count(hung) == 2)
