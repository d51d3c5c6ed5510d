"""Carry out a write once, however often it is sent."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from accounts.access import Caller
from quoth.engine.db import idempotency
from quoth.engine.db.idempotency import FIELD as FIELD
from quoth.engine.db.idempotency import Repeated as Repeated
from quoth.types.errors import InvalidInput

from .projects.files import memory_for


@contextmanager
def once(caller: Caller, permission: str, key: str, request: Any) -> Iterator[None]:
    """Raises `Repeated` on entry, or from the write inside, if the key has had its effect.

    The check on entry spares a retry the quotas, which its first attempt may have used up.
    """
    if not re.fullmatch("[ -~]{1,255}", key):
        raise InvalidInput("must be 1 to 255 characters of printable ASCII", field=FIELD)
    digest = hashlib.sha256(json.dumps(request, sort_keys=True).encode()).digest()
    attempt = idempotency.Attempt(str(caller.key.id) if caller.key else caller.name, key, digest)
    with memory_for(caller, permission) as memory:
        memory.require_first(attempt)
    token = idempotency.CURRENT.set(attempt)
    try:
        yield
    finally:
        idempotency.CURRENT.reset(token)


def first_result(caller: Caller, permission: str, repeat: Repeated, *, wait: bool) -> object:
    with memory_for(caller, permission) as memory:
        return memory.first_result(repeat, wait=wait)
