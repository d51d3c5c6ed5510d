"""Times as callers write them, and as the file keeps them: microseconds since 1970, in UTC."""

import time
from datetime import UTC, date, datetime, timedelta, timezone

SECOND = 1_000_000
DAY = 86_400 * SECOND
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
EARLIEST = (datetime.min.replace(tzinfo=UTC) - _EPOCH) // _MICROSECOND
NEVER = 2**63 - 1


def now() -> int:
    return time.time_ns() // 1000


def parse_time(value: object) -> datetime:
    """An ISO 8601 string, a date or a datetime. One with no offset is read as UTC."""
    try:
        text = value.isoformat() if isinstance(value, date) else value
        moment = datetime.fromisoformat(text)  # type: ignore[arg-type]
        moment = moment if moment.tzinfo else moment.replace(tzinfo=UTC)
        moment.astimezone(UTC)  # Fails at the very ends of the calendar.
    except (TypeError, ValueError, OverflowError):
        raise ValueError("must be an ISO 8601 time, such as 2026-03-01T09:30:00+01:00") from None
    if (moment.utcoffset() or timedelta()) % timedelta(minutes=1):
        raise ValueError("must have an offset in whole minutes")
    return moment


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
