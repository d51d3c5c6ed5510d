"""What Mem0's ids, dates and scopes are in Quoth."""

from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import Any

from accounts.access import Caller
from quoth.types.common.clock import length_of, parse_time
from quoth.types.records import DEFAULT_SCOPE, Filters

# Each of Mem0's entity ids, and the field of a record that holds it.
IDS = {"user_id": "user_id", "agent_id": "agent_id", "app_id": "workspace", "run_id": "session_id"}
ANY = "*"
IS_SET = {"ne": None}  # What `*` is in Quoth's filters.

# Messages that come with no run id still get a session, so that a resend lines up with them.
# Its id starts with this, and Mem0's clients never see it.
OWN_SESSION = "mem0:"
# Filters cannot test a prefix, so this asks for the ids that sort round it: ";" follows ":".
HAS_RUN: Filters = {"or": [{"session_id": {"lt": OWN_SESSION}}, {"session_id": {"gte": "mem0;"}}]}

# A record's `provenance.tool`, by how it was added.
INFERRED, VERBATIM = "mem0", "mem0-verbatim"
IMPORTED = "mem0"  # The `provenance.provider` of a memory that was brought from Mem0.

DAY, INSTANT = timedelta(days=1), timedelta(microseconds=1)


def joined(parts: Iterable[Filters]) -> Filters:
    """Joined by AND, as flatly as can be, because the engine bounds the depth."""
    flat: Filters = {}
    clashing: list[Filters] = []
    for part in parts:
        for name, value in part.items():
            if name == "and":
                clashing += value
            elif name in flat:
                clashing.append({name: value})
            else:
                flat[name] = value
    return flat | {"and": clashing} if clashing else flat


def run_of(session_id: str | None) -> str | None:
    return None if (session_id or "").startswith(OWN_SESSION) else session_id


def default_scopes(caller: Caller) -> list[str]:
    """As in a recall."""
    if caller.scopes is None or DEFAULT_SCOPE in caller.scopes:
        return [DEFAULT_SCOPE]
    return sorted(caller.scopes)


def read_time(value: Any) -> datetime:
    """Seconds since 1970, or ISO 8601."""
    if isinstance(value, str) and value.isdecimal() and 8 < len(value) < 20:
        value = int(value)  # Eight digits are a date.
    if isinstance(value, bool) or not isinstance(value, int | float):
        return parse_time(value)
    try:
        return datetime.fromtimestamp(value, UTC)
    except (ValueError, OverflowError, OSError):
        raise ValueError("must be in seconds since 1970, not milliseconds") from None


def span_of(value: Any) -> tuple[datetime, datetime]:
    """Where a date or a time starts, and where the next one does. A date is its day in UTC."""
    start = read_time(value).astimezone(UTC)
    return start, later(start, length_of(value))


def expiry_of(value: Any) -> datetime:
    """A memory is visible through its expiration date."""
    return later(datetime.combine(read_time(value).date(), time(), UTC), DAY)


def last_day(expires_at: datetime) -> date:
    return (max(expires_at, datetime.min.replace(tzinfo=UTC) + INSTANT) - INSTANT).date()


def later(moment: datetime, by: timedelta) -> datetime:
    """It stops at the end of the calendar: 9999-12-31 is a common way to say never."""
    return min(moment, datetime.max.replace(tzinfo=UTC) - by) + by
