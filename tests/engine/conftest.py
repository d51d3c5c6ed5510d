import shutil
from datetime import UTC, datetime, timedelta

import pytest

from quoth.engine.served import ServedMemory


@pytest.fixture
def path(tmp_path):
    return tmp_path / "memory.db"


@pytest.fixture(scope="session")
def blank_file(tmp_path_factory):
    """Copying one is much quicker than running the migrations."""
    path = tmp_path_factory.mktemp("blank") / "memory.db"
    ServedMemory(path, embedding_model="none").close()
    return path


@pytest.fixture
def memory(path, blank_file):
    """Keywords only, which is quick."""
    if not path.exists():
        shutil.copy(blank_file, path)
    with ServedMemory(path, embedding_model="none") as opened:
        yield opened


@pytest.fixture
def hybrid(tmp_path, default_model):
    """With the real default model."""
    with ServedMemory(tmp_path / "hybrid.db", embedding_model=default_model) as opened:
        yield opened


@pytest.fixture(params=["memory", "hybrid"])
def either(request):
    return request.getfixturevalue(request.param)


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
