"""Keep what a fact's metadata says of its text true, when the text is corrected."""

from itertools import pairwise
from typing import Any

import regex

from ..text.english import FUNCTION_WORDS
from .versions import by_phrase, diff

_NAME = regex.compile(r"\p{Lu}[\w&-]*(?: \p{Lu}[\w&-]*)*")
_LONGEST_PHRASE = 4  # In words.


def follow(metadata: dict[str, Any], old: str, new: str) -> dict[str, Any]:
    """A `subject`, `value` or entity that the text has lost gives way to what took its place.

    If that is not plain, it is dropped.
    """
    followed = dict(metadata)
    for field in ("subject", "value"):
        if isinstance(said := metadata.get(field), str) and _holds(old, said, but_not=new):
            followed[field] = _successor(said, old, new)
            if followed[field] is None:
                del followed[field]
    if isinstance(entities := metadata.get("entities"), list):
        followed["entities"] = [kept for one in entities for kept in _entity(one, old, new)]
    return followed


def _entity(entity: Any, old: str, new: str) -> list[Any]:
    if not isinstance(entity, dict):
        return [entity]
    aliases = entity.get("aliases")
    given = [entity.get("name"), *(aliases if isinstance(aliases, list) else ())]
    names = [name for name in given if isinstance(name, str)]
    lost = [name for name in names if _holds(old, name, but_not=new)]
    if not lost or any(_holds(new, name) for name in names):
        return [entity]
    name = _successor(lost[0], old, new)
    return [entity | {"name": name, "aliases": []}] if name else []


def _successor(words: str, old: str, new: str) -> str | None:
    """The phrase that was written over them, or else the one name that is new to the text."""
    parts = by_phrase(diff(old, new))
    for was, now in pairwise(parts):
        if (was.change, now.change) == ("removed", "added") and was.text in words:
            written = words.replace(was.text, now.text)
            is_alike = written[0].isupper() == words[0].isupper()
            if is_alike and written in new and len(now.text.split()) <= _LONGEST_PHRASE:
                return written
    fresh = {
        found[0]
        for found in _NAME.finditer(new, pos=0 if old.startswith(words) else 1)
        if not _holds(old, found[0]) and found[0].lower() not in FUNCTION_WORDS
    }
    return fresh.pop() if len(fresh) == 1 and words[0].isupper() else None


def _holds(text: str, words: str, *, but_not: str = "") -> bool:
    """Whole words in any case. A script without spaces has no edges to look for."""
    whole = regex.compile(rf"(?i)(?<![\p{{LC}}\d]){regex.escape(words)}(?![\p{{LC}}\d])")
    return bool(words.strip() and whole.search(text) and not whole.search(but_not))
