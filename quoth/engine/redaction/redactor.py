"""Take secrets and personal data out of what is written. docs/redaction.md has the rules.

Each finder yields `(start, end, kind)`. This runs on every write, so each must be linear in the
text: a repeat is bounded, or can start only once in a run of the characters that it takes.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from quoth.types.settings import Settings

from .assignments import field_kind, find_assigned
from .foreign_passwords import find_stated
from .personal import find_personal
from .secret_links import find_links
from .secret_numbers import find_numbers, is_number, number_kind
from .secret_tables import find_tabled
from .secrets import Removal, find_secrets

_MARKER = re.compile(r"\[redacted:[a-z_]{2,16}\]")
# A removal changes the setting of its neighbours, so the text is read again, but not without end.
_PASSES = 6


def redact(
    text: str, *, secrets: bool = True, personal: bool = False, keep_lines: bool = False
) -> tuple[str, set[str]]:
    """The text with `[redacted:KIND]` for each span removed, and the kinds removed.

    With `keep_lines` a span's line breaks stay, so that what follows keeps its line numbers.
    """
    kinds: set[str] = set()
    for _ in range(_PASSES):
        spans = _merged(_find(text, secrets, personal))
        if not spans:
            break
        text = _replaced(text, spans, keep_lines)
        kinds.update(kind for _, _, kind in spans)
    return text, kinds


def redact_json(
    value: Any, *, secrets: bool = True, personal: bool = False
) -> tuple[Any, set[str]]:
    """A copy with every key and value redacted, and the kinds removed."""
    kinds: set[str] = set()

    def clean(text: str) -> str:
        text, found = redact(text, secrets=secrets, personal=personal)
        kinds.update(found)
        return text

    def walk(item: Any, name: str) -> Any:
        if isinstance(item, dict):
            keys = _distinct([clean(key) if isinstance(key, str) else key for key in item], item)
            return {key: walk(v, str(key)) for key, v in zip(keys, item.values(), strict=True)}
        if isinstance(item, list | tuple):
            return [walk(inner, name) for inner in item]
        if secrets and type(item) in (str, int) and not _MARKER.search(str(item)):
            kind = field_kind(name, item) or number_kind(name, str(item))
            if kind:
                kinds.add(kind)
                return _marker(kind)
            if is_number(str(item)) and not personal:  # Its key may show that it is an id.
                return item
        return clean(item) if isinstance(item, str) else item

    return walk(value, ""), kinds


def _marker(kind: str) -> str:
    return f"[redacted:{kind}]"


def _find(text: str, secrets: bool, personal: bool) -> Iterator[Removal]:
    # Markers hold words such as "password". Finders see U+FFFF instead, which no real text has, and
    # take it for a letter at the edge of a match, so that one removal does not set off another.
    text = _MARKER.sub(lambda marker: "\uffff" * len(marker[0]), text)
    if secrets:
        yield from find_secrets(text)
        yield from find_assigned(text)
        yield from find_stated(text)
        yield from find_tabled(text)
        yield from find_links(text)
    if secrets or personal:
        yield from find_numbers(text, in_doubt=personal)
    if personal:
        yield from find_personal(text)


def _merged(spans: Iterable[Removal]) -> list[Removal]:
    """Spans that overlap become one, of the kind that starts first or else was found first."""
    merged: list[Removal] = []
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            first, last, kind = merged.pop()
            start, end = first, max(last, end)
        merged.append((start, end, kind))
    return merged


def _replaced(text: str, spans: list[Removal], keep_lines: bool) -> str:
    pieces: list[str] = []
    done = 0
    for start, end, kind in spans:
        pieces += text[done:start], _marker(kind)
        if keep_lines:
            pieces.append("\n" * text.count("\n", start, end))
        done = end
    return "".join(pieces) + text[done:]


def _distinct(keys: list[Any], originals: dict[Any, Any]) -> list[Any]:
    """Number the keys that redaction made alike, so that no value is lost."""
    taken, number, distinct = set(originals), 1, []
    for key, original in zip(keys, originals, strict=True):
        free = key
        while key != original and free in taken:
            number += 1
            free = f"{key} ({number})"
        taken.add(free)
        distinct.append(free)
    return distinct


def clean(settings: Settings, text: str, *, keep_lines: bool = False) -> tuple[str, set[str]]:
    """The text as a memory with these settings may store it, and the kinds that were removed."""
    secrets, personal = settings.redact_secrets, settings.redact_personal
    return redact(text, secrets=secrets, personal=personal, keep_lines=keep_lines)


def clean_json(settings: Settings, value: Any) -> tuple[Any, set[str]]:
    return redact_json(value, secrets=settings.redact_secrets, personal=settings.redact_personal)
