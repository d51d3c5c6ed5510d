import sys
import threading
from types import SimpleNamespace
from uuid import uuid4

import pytest

from memory.services.jobs import doorbell
from tests.support.server import eventually


@pytest.mark.parametrize("platform", sorted({sys.platform, "darwin"}))
def test_a_ring_wakes_the_listener_of_its_own_data_folder(
    settings, tmp_path_factory, monkeypatch, platform
):
    monkeypatch.setattr(doorbell, "sys", SimpleNamespace(platform=platform))
    tmp_path = tmp_path_factory.mktemp("bell")  # A socket's path must be short.
    (tmp_path / "doorbell").touch()
    ours, theirs, woken, stopping = uuid4(), uuid4(), [], threading.Event()
    settings.QUOTH_DATA_DIR = tmp_path
    listener = threading.Thread(target=doorbell.listen, args=(woken.append, stopping), daemon=True)
    listener.start()
    eventually(lambda: doorbell.ring(ours) or woken)
    settings.QUOTH_DATA_DIR = tmp_path / "other"
    doorbell.ring(theirs)
    stopping.set()
    listener.join()
    assert set(woken) == {ours}
