"""Time zones, which say on what day a time with no offset of its own falls."""

from datetime import UTC, datetime, tzinfo
from typing import Annotated
from zoneinfo import ZoneInfo

from pydantic import AfterValidator

from . import clock
from .validation import Name

DEFAULT_ZONE = "UTC"


def zone_named(name: str) -> tzinfo:
    try:
        return UTC if name == DEFAULT_ZONE else ZoneInfo(name)
    except (ValueError, LookupError, TypeError, OSError):
        raise ValueError("must be a time zone, such as Europe/Lisbon") from None


def _known(name: str) -> str:
    zone_named(name)
    return name


ZoneName = Annotated[Name, AfterValidator(_known)]


def in_zone(moment: datetime, zone: str | tzinfo) -> datetime:
    """The same instant, with the offset that the zone had then.

    The offset is fixed, so arithmetic on the result is not thrown by daylight saving.
    """
    zone = zone_named(zone) if isinstance(zone, str) else zone
    try:
        offset = clock.offset_of(moment.astimezone(zone))
        return clock.from_micros(clock.to_micros(moment), offset - offset % 60)
    except OverflowError:  # At the very ends of the calendar.
        return moment
