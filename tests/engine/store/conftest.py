from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture
def set_clock(time_machine):
    """Puts the machine's clock so far from where it stood when the test began."""
    start = datetime.now(UTC)
    return lambda **span: time_machine.move_to(start + timedelta(seconds=5) + timedelta(**span))


@pytest.fixture
def steps():
    """How much work SQLite does for a write. Unlike a time, it is the same on every run."""

    def count(memory, write):
        done = []
        with memory._database.alone() as db:
            db.set_progress_handler(lambda: done.append(1) or False, 10, id="steps")
        write()
        with memory._database.alone() as db:
            db.set_progress_handler(None, id="steps")
        return len(done)

    return count
