"""A real Redis on loopback, and a real `quoth worker`."""

import subprocess

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests.support import confined, outside
from tests.support.server import QUOTH, eventually, free_port


class RedisServer:
    """It saves nothing, so a restart loses all that it held. Use it in a `with` block."""

    def __init__(self, folder):
        self.folder = folder
        self.port = free_port()
        self.url = f"redis://127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url, retry=Retry(NoBackoff(), 1))

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        self.process = subprocess.Popen(
            [outside.program("redis-server"), *options], cwd=self.folder, stdout=subprocess.PIPE
        )
        assert any(b"Ready to accept" in line for line in self.process.stdout)
        return self

    def stop(self):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()


class Worker:
    def __init__(self, folder, environment, hidden=None):
        self.folder, self.environment, self.hidden = folder, environment, hidden
        self.process = None

    @property
    def is_running(self):
        return self.process is not None and self.process.poll() is None

    @property
    def log(self):
        return (self.folder / "worker.log").read_text()

    def start(self, **environment):
        """It cannot see `hidden`, unless that is named as its data folder."""
        environment = self.environment | environment
        is_elsewhere = self.hidden and environment["QUOTH_DATA_DIR"] != str(self.hidden)
        prefix = confined.without(self.hidden) if is_elsewhere else ()
        with (self.folder / "worker.log").open("w") as log:
            self.process = subprocess.Popen(
                [*prefix, *QUOTH, "worker", "--threads", "2"],
                env=environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )

        def both_lanes_answer():
            assert self.is_running, self.log
            return self.log.count("is taking") >= 2

        eventually(both_lanes_answer)
        return self

    def stop(self):
        if not self.is_running:
            return None
        self.process.terminate()
        return self.process.wait(timeout=60)

    def kill(self):
        self.process.kill()
        self.process.wait()
