"""Redis, as the server and its Celery workers both see it. No Django: a worker has no settings.

It holds wake-ups, and a list of the workers that are answering. Both come back if they are lost.
"""

import ssl
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from celery import Celery  # type: ignore[import-untyped]
from kombu.exceptions import KombuError
from pydantic import TypeAdapter
from redis import Redis, RedisError
from redis.backoff import NoBackoff
from redis.retry import Retry

WAKE_UP = "quoth.work"
ANSWERING = "quoth.answering"
ANSWER_SECONDS = 15  # For how long a worker counts as there after it last said so.
TIMEOUT_SECONDS = 3

FAULTS = (RedisError, KombuError, OSError)


@dataclass(frozen=True, slots=True)
class Presence:
    worker: str
    lane: str
    problem: str | None = None


_PRESENCE = TypeAdapter(Presence)


def queue_of(lane: str) -> str:
    return f"quoth.{lane}"


class Broker:
    def __init__(self, url: str) -> None:
        timeouts = {"socket_timeout": TIMEOUT_SECONDS, "socket_connect_timeout": TIMEOUT_SECONDS}
        self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 1), **timeouts)
        self.app = Celery("quoth", set_as_current=False, fixups=[])
        self.app.conf.update(
            # Named apart, as another application's CELERY_BROKER_URL would override `broker_url`.
            broker_read_url=url,
            broker_write_url=url,
            broker_use_ssl=url.startswith("rediss:") and {"ssl_cert_reqs": ssl.CERT_REQUIRED},
            broker_transport_options={**timeouts, "socket_keepalive": True},
            broker_connection_max_retries=None,
            broker_connection_retry_on_startup=True,
            task_ignore_result=True,
            worker_enable_remote_control=False,
            worker_prefetch_multiplier=1,
            # It bears only on late acknowledgement, but Celery warns at length until it is set.
            worker_cancel_long_running_tasks_on_connection_loss=True,
        )

    def wake(self, project: UUID, lane: str, model: str | None) -> None:
        self.app.send_task(WAKE_UP, [str(project), model], queue=queue_of(lane), retry=False)

    def is_drained(self, lane: str) -> bool:
        return not self._redis.llen(queue_of(lane))

    def announce(self, presence: Presence) -> None:
        now = self._now()
        self._redis.zadd(ANSWERING, {_PRESENCE.dump_json(presence): now + ANSWER_SECONDS})
        self._redis.zremrangebyscore(ANSWERING, "-inf", now)

    def withdraw(self, presence: Presence) -> None:
        self._redis.zrem(ANSWERING, _PRESENCE.dump_json(presence))

    def answering(self) -> list[Presence]:
        found: list[Any] = self._redis.zrangebyscore(ANSWERING, self._now(), "+inf")
        return [_PRESENCE.validate_json(one) for one in found]

    def _now(self) -> int:
        """Redis's clock, since the machines' own may differ."""
        return self._redis.time()[0]
