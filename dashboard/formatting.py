"""How values are written on a page. These are also the template filters of `{% load ui %}`."""

import dataclasses
import json
import re
from collections.abc import Iterable
from dataclasses import asdict
from datetime import date, datetime
from heapq import merge
from itertools import islice
from typing import Any

from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from pydantic import BaseModel

from memory.services.usage.quotas import MEGABYTE
from memory.services.usage.rate_limits import Allowance
from quoth.engine.records.search import starts_in
from quoth.engine.records.versions import by_phrase
from quoth.engine.text.terms import matching_spans, query_spellings
from quoth.types.common.plurals import counted as counted
from quoth.types.handovers import FOR
from quoth.types.unknowns import UNKNOWN

EXCERPT_LENGTH = 280
LEAD_IN = 40
# Marking reads every word, so a very long record is searched only this far.
MARKED_LENGTH = 50_000


def marked(text: str, query: str | None) -> SafeString:
    """The text, escaped, with the words that match the query marked."""
    parts, done = [], 0
    for start, end in _matches(text, query):
        start = max(start, done)  # Pairs of CJK characters overlap.
        parts += [escape(text[done:start]), format_html("<mark>{}</mark>", text[start:end])]
        done = max(done, end)
    return mark_safe("".join([*parts, escape(text[done:])]).replace("</mark><mark>", ""))


def excerpt(text: str, query: str | None = None) -> SafeString:
    """A line or two of the text, marked, from just before its first match."""
    first = next((start for start, _ in _matches(text, query, most=1)), 0)
    start = 0
    if first > EXCERPT_LENGTH // 2:
        start = text.find(" ", first - LEAD_IN, first) + 1 or first - LEAD_IN
    end = start + EXCERPT_LENGTH
    before, after = "…" * (start > 0), "…" * (end < len(text))
    return format_html("{}{}{}", before, marked(text[start:end], query), after)


def number(value: float) -> str:
    return f"{value:,}"


def day(when: date) -> SafeString:
    """The day where it was said: a time keeps the offset that it was sent with."""
    return _time(when, _day(when))


def moment(when: datetime) -> SafeString:
    return _time(when, f"{_day(when)}, {when:%H:%M} {when.tzname()}")


def words(name: str) -> str:
    """`same_session` as `Same session`."""
    return name.replace("_", " ").capitalize()


def why_unknown(reason: str) -> str:
    return UNKNOWN[reason]


def addressees(tags: Iterable[str]) -> str:
    """The agents that a to-do is handed to."""
    return ", ".join(tag.removeprefix(FOR) for tag in tags if tag.startswith(FOR))


def share_used(allowance: Allowance) -> str:
    """As `850 of 1,000`, or `12.5 MB` where there is no limit."""
    is_storage = allowance.resource == "storage"
    amounts = [amount for amount in (allowance.used, allowance.limit) if amount is not None]
    written = (
        f"{n / MEGABYTE:,.1f}".removesuffix(".0") if is_storage else f"{n:,}" for n in amounts
    )
    return " of ".join(written) + " MB" * is_storage


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False, default=_plain)


def fields_of(value: Any) -> Iterable[tuple[str, Any]]:
    return asdict(value).items() if value else ()


FILTERS = (
    why_unknown,
    addressees,
    fields_of,
    marked,
    excerpt,
    number,
    counted,
    day,
    moment,
    words,
    share_used,
    as_json,
    by_phrase,
)


def _matches(text: str, query: str | None, most: int | None = None) -> list[tuple[int, int]]:
    if not (wanted := query_spellings(query or "")):
        return []
    text = text[:MARKED_LENGTH]
    return list(islice(merge(matching_spans(text, wanted), _starts(text, query or "")), most))


def _starts(text: str, query: str) -> Iterable[tuple[int, int]]:
    """The words that begin as one of the query's starred words does."""
    starts = "|".join(map(re.escape, starts_in(query)))
    found = re.finditer(rf"(?i)(?<!\w)(?:{starts})\w*", text) if starts else ()
    return (word.span() for word in found)


def _day(when: date) -> str:
    return f"{when.day} {when:%b} {when.year}"


def _time(when: date, label: str) -> SafeString:
    return format_html('<time datetime="{0}" title="{0}">{1}</time>', when.isoformat(), label)


def _plain(value: Any) -> Any:
    if isinstance(value, date):
        return value.isoformat()
    return value.model_dump() if isinstance(value, BaseModel) else dataclasses.asdict(value)
