"""Left alone, Litestream misses the last transactions before a checkpoint."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from random import Random
from threading import Event

import pytest
from django.db.utils import ConnectionHandler

from memory.services.replica import litestream, logs
from quoth.engine.db import gate
from quoth.engine.db.connection import Database
from quoth.server.database import in_file
from quoth.types.errors import Busy
from tests.support.stores import Replica

RESTARTS = 6
ROWS = "SELECT count(*) FROM notes"


def test_no_transaction_is_lost_to_a_checkpoint(tmp_path, monkeypatch, settings):
    replica, settings.QUOTH_DATA_DIR = Replica.in_folder(tmp_path / "replica"), tmp_path
    monkeypatch.setenv("PATH", replica.settings["PATH"])
    monkeypatch.setattr(logs, "REST_SECONDS", 0.05)
    database = Database(file := tmp_path / "memory.db")
    with database.write() as db:
        db.execute("CREATE TABLE notes (text)")
    runner, log, stopping = litestream.Litestream(), logs.Log(file, is_control_plane=False), Event()

    def write():
        chance = Random(0)
        while not stopping.wait(chance.uniform(0, 0.06)):
            with database.write(durable=False) as db:
                db.execute("INSERT INTO notes VALUES (zeroblob(100000))")

    def sync():
        while not stopping.wait(0.4):
            runner.sync(file)

    with closing(database), ThreadPoolExecutor() as pool:
        try:
            log.pin()
            runner.register(file, replica.url)
            runner.sync(file)
            others, salts = [pool.submit(write), pool.submit(sync)], set()
            deadline = time.monotonic() + 300
            while len(salts) < RESTARTS and not any(one.done() for one in others):
                assert time.monotonic() < deadline, "the log does not begin again"
                log.trim(runner)
                with Path(f"{file}-wal").open("rb") as header:
                    salts.add(header.read(24)[16:])
                time.sleep(0.01)
            stopping.set()
            assert [one.result() for one in others] == [None, None]
            runner.sync(file)
        finally:
            stopping.set()
            runner.stop()
            log.release()
        litestream.restore(replica.url, tmp_path / "restored.db")
        restored = Database(tmp_path / "restored.db")
        with closing(restored), restored.read() as copy, database.read() as db:
            assert copy.execute(ROWS).get == db.execute(ROWS).get


def test_both_kinds_of_writer_wait_at_the_gate(tmp_path, monkeypatch, django_db_blocker):
    monkeypatch.setattr(gate, "WAIT_SECONDS", 0.05)
    database = Database(tmp_path / "memory.db")
    control = ConnectionHandler({"default": in_file(tmp_path / "control.db", True)})["default"]

    def to_memory():
        with database.write() as db:
            db.execute("CREATE TABLE notes (text)")

    def to_control_plane():
        control.cursor().execute("CREATE TABLE notes (text)")

    with closing(database), closing(control), django_db_blocker.unblock():
        for name, write in {"memory.db": to_memory, "control.db": to_control_plane}.items():
            (path := gate.path_of(tmp_path / name)).parent.mkdir()
            path.touch()
            with gate.closed(tmp_path / name, 1), pytest.raises(Busy, match="held back"):
                write()
            write()
