"""Gemini's part of My Activity, from Google Takeout: a log of prompts, in any language."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from datetime import UTC
from itertools import chain, islice
from typing import Any

from quoth import web_pages
from quoth.engine.imports.items import Item
from quoth.types.errors import InvalidInput
from quoth.types.imports import Skip

from ..base import OpenFile, as_dict, as_list, as_text, digest
from ..json_entries import Entry

NO_PROMPT = "It logs something other than a prompt to Gemini, such as feedback or a search."
LEARNED_FROM = 200

_WORDING = re.compile(
    r"(?:(?:Prompted|Branched|Answered|Asked|Said|Submitted query|Hiciste la petición"
    r"|Υποβλήθηκε το ερώτημα)(?:\s|\Z)"
    r"|(?:Eingegebener Prompt|Prompt|Has dicho|送信したメッセージ)\s?:)(.*)"
    r"|(.*)항목을 검색함",
    re.S,
)
_OTHER_DEEDS = ("Used ", "Created Gemini ", "Added chat ", "Gave feedback", "Selected preferred")
_CHAT = re.compile(
    r"https://gemini\.google\.com/(?:u/\d+/)?(?:app|gem/[\w-]+)/(?:c/)?([\w-]{1,99})"
)


def is_activity(value: dict[str, Any]) -> bool:
    """The product's name is the same in every language. Other products' logs look alike."""
    names = map(as_text, as_list(value.get("products")) or [value.get("header")])
    is_logged = {"title", "time"} <= value.keys()
    return is_logged and any(re.search(r"Gemini|\bBard\b", name) for name in names)


def read(entries: Iterable[Entry], reading: OpenFile) -> Iterator[Item]:
    rest = (entry for entry in entries if not entry.is_envelope)
    opening = list(islice(rest, LEARNED_FROM))
    leads = _leads(as_dict(entry.value) for entry in opening)
    for entry in chain(opening, rest):
        value = as_dict(entry.value)
        parts = (as_text(as_dict(part).get("html")) for part in as_list(value.get("safeHtmlItem")))
        reply = "\n".join(parts)
        prompt = _prompt(value, leads, is_answered=bool(reply))
        if entry.fault or not is_activity(value) or (prompt is None and not reply):
            yield Skip(entry.place, entry.fault or NO_PROMPT)
            continue
        at = reading.times.read_if_any(value.get("time"), place=entry.place)
        links = [
            value.get("titleUrl"),
            *(as_dict(d).get("url") for d in as_list(value.get("details"))),
        ]
        chat = next((found[1] for link in links if (found := _CHAT.match(as_text(link)))), None)
        own = digest("gemini", at.timestamp() if at else prompt, (prompt or "")[-20:])
        shared: dict[str, Any] = {
            "ids": "global",  # Older exports do not say which chat a prompt was in.
            "session_id": f"gemini-{chat or (at.astimezone(UTC).date() if at else own)}",
            "occurred_at": at,
            "provenance": {"provider": "google", "tool": "gemini"},
        }
        if prompt is None:
            yield Skip(entry.place, NO_PROMPT)
        else:
            yield from reading.said(entry.place, prompt, role="user", external_id=own, **shared)
        if reply:
            place, name = f"{entry.place}, reply", f"{own}/reply"
            try:
                text = web_pages.text_of(reply)
            except InvalidInput as fault:
                yield Skip(place, fault.message)
            else:
                yield from reading.said(place, text, role="assistant", external_id=name, **shared)


def _leads(values: Iterable[dict[str, Any]]) -> dict[str, str]:
    """What languages that are not listed put before a prompt, by their name for the product."""
    titles = defaultdict(list)
    for value in values:
        title = as_text(value.get("title")).strip()
        if value.get("safeHtmlItem") and not _WORDING.fullmatch(title):
            titles[as_text(value.get("header"))].append(title)
    return {header: _lead(its) for header, its in titles.items()}


def _lead(titles: list[str]) -> str:
    """That which most titles begin with. With no colon, it takes several to show it."""
    leads = Counter(
        title[: end.end()]
        for title in titles
        for end in islice(re.finditer(r"[:：]\s?|\s(?![:：])", title[:40]), 4)  # noqa: RUF001
    )
    common = [lead for lead, count in leads.items() if count > 0.6 * len(titles)]
    with_colon = [lead for lead in common if lead.rstrip()[-1:] in (":", "：")]  # noqa: RUF001
    if with_colon:
        return min(with_colon, key=len)
    return max(common, key=len, default="") if len({*titles}) >= 5 else ""


def _prompt(value: dict[str, Any], leads: dict[str, str], *, is_answered: bool) -> str | None:
    """A title that was answered is kept whole, rather than lost, if its wording is not known."""
    title, lead = as_text(value.get("title")).strip(), leads.get(as_text(value.get("header")), "")
    if found := _WORDING.fullmatch(title):
        return (found[1] or found[2] or "").strip()
    is_prompt = (is_answered or (lead and title.startswith(lead))) and not title.startswith(
        _OTHER_DEEDS
    )
    return title.removeprefix(lead).strip() if is_prompt else None
