"""What one project waits for, another does not."""

import threading
from contextlib import ExitStack
from dataclasses import replace
from uuid import uuid4

from accounts import access
from memory.services.jobs.lanes import Lane
from memory.services.usage.slots import Slots
from quoth.engine import waits
from tests.support.server import eventually


def test_slots_are_counted_for_each_caller_and_project(operator, other_project):
    slots, neighbour = Slots(2), access.caller_for_operator(other_project.slug)
    callers = [replace(operator, name=name) for name in "aaabbc"] + [neighbour]
    with ExitStack() as stack:
        taken = [stack.enter_context(slots.take(caller)) for caller in callers]
    assert taken == [True, True, False, True, True, False, True]
    with slots.take(callers[0]) as is_free:
        assert is_free


def test_a_job_that_waits_for_its_projects_lock_leaves_the_lane_to_others():
    stuck, other, done, lock = uuid4(), uuid4(), [], threading.Lock()

    def job(project):
        if project == stuck:
            waits.acquire(lock, 60)
        done.append(project)

    lane = Lane(job, 1)
    with lock:
        lane.offer(stuck)
        eventually(lambda: lane.offer(other) or done)
        assert stuck not in done
    eventually(lambda: stuck in done and not lane.is_busy)


def test_a_backlog_delays_another_project_by_one_job():
    busy, other, done, offered = uuid4(), uuid4(), [], threading.Event()

    def job(project):
        offered.wait(60)
        done.append(project)
        return project == busy and len(done) < 5

    lane = Lane(job, 1)
    lane.offer(busy)
    lane.offer(other)
    offered.set()
    eventually(lambda: not lane.is_busy)
    assert done == [busy, other, busy, busy, busy]
