"""The routes that take an `Idempotency-Key`, and the reply to a repeat."""

from dataclasses import dataclass

from rest_framework.response import Response

from quoth.types.erasure import Erasure
from quoth.types.errors import InvalidInput

from ..services.idempotency import FIELD


@dataclass(frozen=True, slots=True)
class Write:
    permission: str = "write"
    status: int = 200


_RECORD = "/api/v1/records/{record_id}"
WRITES = {
    ("POST", "/api/v1/records"): Write(status=201),
    ("PUT", "/api/v1/sessions/{session_id}"): Write(),
    ("PATCH", _RECORD): Write(),
    ("DELETE", _RECORD): Write("delete"),
    ("POST", "/api/v1/erasures"): Write("delete"),
    **{("POST", f"{_RECORD}/{to}"): Write() for to in ("rollback", "revoke", "restore", "abandon")},
    **{("POST", f"/api/v1/{to}"): Write() for to in ("revocations", "restorations", "moves")},
}


def write_at(method: str, route: str) -> Write | None:
    """None for a call that is safe to repeat as it is. A promise that cannot be kept is refused."""
    if write := WRITES.get((method, route)):
        return write
    if method != "POST" or route.startswith("/api/v1/recall"):
        return None
    raise InvalidInput("works only on routes that change records; leave it out here", field=FIELD)


def reply(write: Write, result: object) -> Response:
    response = Response(result, write.status, headers={"Idempotency-Replayed": "true"})
    if isinstance(result, Erasure) and result.status == "scrubbing":
        response.status_code, response["Location"] = 202, f"/api/v1/erasures/{result.id}"
    return response
