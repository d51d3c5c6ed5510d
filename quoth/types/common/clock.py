"""Times as callers write them, and as the file keeps them: microseconds since 1970, in UTC."""

import os
import time
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone

SECOND = 1_000_000
DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
EARLIEST = (datetime.min.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
NEVER = 2**63 - 1
_LONGEST_TIME = 64  # Characters. Python reads a fraction of a second of any length.


def now() -> int:
    return time.time_ns() // 1000


def new_id() -> str:
    """A version 7 UUID. It starts with the time, so it sorts, and tells how old its run is."""
    at, rest = f"{now() // 1000:012x}", os.urandom(9).hex()
    return f"{at[:8]}-{at[8:]}-7{rest[:3]}-8{rest[3:6]}-{rest[6:]}"


def parse_time(value: object) -> datetime:
    """An ISO 8601 string, a date or a datetime. One with no offset is read as UTC."""
    try:
        text = value.isoformat() if isinstance(value, date) else value
        if not isinstance(text, str) or len(text) > _LONGEST_TIME:
            raise ValueError
        moment = datetime.fromisoformat(text)
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        moment.astimezone(UTC)  # Fails at the very ends of the calendar.
    except (TypeError, ValueError, OverflowError):
        raise ValueError("must be an ISO 8601 time, such as 2026-03-01T09:30:00+01:00") from None
    if (offset := moment.utcoffset()) and offset % timedelta(minutes=1):
        raise ValueError("must have an offset in whole minutes")
    return moment


def length_of(value: object) -> timedelta:
    """How long a time lasts, as a caller wrote it. A date with no time is its whole day, in UTC."""
    with suppress(TypeError, ValueError):
        date.fromisoformat(value.isoformat() if isinstance(value, date) else value)  # type: ignore[arg-type]
        return timedelta(days=1)
    return _MICROSECOND


def parse_end(value: object) -> datetime:
    """For a bound that includes its value: a time itself, or the last moment of a date."""
    return parse_time(value) + (length_of(value) - _MICROSECOND)


def to_micros(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def to_micros_or_none(moment: datetime | None) -> int | None:
    return None if moment is None else to_micros(moment)


def offset_of(moment: datetime) -> int:
    """Seconds east of UTC."""
    return int((moment.utcoffset() or timedelta()).total_seconds())


def from_micros(micros: int, offset: int = 0) -> datetime:
    moment = _EPOCH + timedelta(microseconds=micros)
    return moment.astimezone(timezone(timedelta(seconds=offset))) if offset else moment
