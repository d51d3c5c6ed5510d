"""A real Redis on loopback, and a real `quoth worker`."""

import socket
import subprocess

import redis
from redis.backoff import NoBackoff
from redis.retry import Retry

from tests import outside
from tests.server import QUOTH, eventually


class RedisServer:
    """It saves nothing, so a restart loses all that it held. Use it in a `with` block."""

    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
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
        self.process.communicate()


class Worker:
    """Use it in a `with` block."""

    def __init__(self, folder, environment):
        self.folder, self.environment = folder, environment

    def __enter__(self):
        return self.start()

    def __exit__(self, *exception):
        self.stop()

    @property
    def log(self):
        return (self.folder / "worker.log").read_text()

    def start(self):
        with (self.folder / "worker.log").open("w") as log:
            self.process = subprocess.Popen(
                [*QUOTH, "worker", "--threads", "2"],
                env=self.environment,
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )

        def both_lanes_answer():
            assert self.process.poll() is None, self.log
            return self.log.count("is taking") >= 2

        eventually(both_lanes_answer)
        return self

    def stop(self):
        self.process.terminate()
        return self.process.wait(timeout=60)

    def kill(self):
        self.process.kill()
        self.process.wait()
