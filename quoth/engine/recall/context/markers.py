"""The marks that give a context block its shape, and how stored text is kept from making them.

Stored text is never altered. Where it holds something that looks like a marker, the excerpt is
cut in two at that place, so the marker never appears whole.
"""

import re

from quoth.types.places import in_file
from quoth.types.recall import Location

from ...redaction.context_blocks import PREAMBLE, TAG
from ...text.passages import Span

OPENING = f"<{TAG}>\n{PREAMBLE}\n"
CLOSING = f"</{TAG}>"
LONGEST_LABEL = 40
LONGEST_PATH = 120
LONGEST_REMARK = 200

_ANGLES = "<\uff1c\ufe64\u2039\u2329\u3008\u27e8"
_BRACKETS = r"\[" + "\uff3b"
_BREAKS = "\n\r\v\f\x1c-\x1e\x85\u2028\u2029"
_INVISIBLE = "\u00ad\u200b-\u200f\u202a-\u202e\u2060-\u2069\ufeff"
# A model reads past spacing, stray marks and invisible characters, so the patterns do too.
_NOISE = rf"[^\w:{_ANGLES}{_BRACKETS}]*+"
_INDENT = rf"(?:[^\S{_BREAKS}]|[{_INVISIBLE}])*+"
_TAG = f"{_NOISE}_?".join(["", *"quothmemory"])
_NOTE = _NOISE.join(["", *"note:"])
_HEADING = _NOISE.join(["", "(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*+", r"\d\d?", "[a-z]++", r"\d"])
_TITLES = "|".join(_NOISE.join(["", *title]) for title in ("profile", "handedtoyou"))
_PROFILE = rf"(?:{_TITLES})[^\w\]|]*+\|"
_NUMBER = rf"{_INDENT}[{_BRACKETS}]{_INDENT}\d++{_INDENT}[\]\uff3d]"
# It starts with one set of characters, which `re` looks for much faster than for alternatives.
_MARKER = re.compile(
    rf"[{_ANGLES}{_BRACKETS}{_BREAKS}]"
    rf"(?i:(?<=[{_ANGLES}])(?={_TAG})"
    rf"|(?<=[{_BRACKETS}])(?={_NOTE}|{_HEADING}|{_PROFILE})"
    rf"|(?<=[{_BREAKS}])(?={_NUMBER}))"
)
_HARMLESS = str.maketrans(dict.fromkeys("[\uff3b" + _ANGLES, "(") | {"]": ")", ">": ")", "|": "/"})
_QUOTES = str.maketrans(dict.fromkeys('"\u201c\u201d\uff02', "'") | {"\uff3d": ")"})


def quotable(text: str, start: int, end: int) -> list[Span]:
    """The span, in as many pieces as it takes for none to hold a marker."""
    if not _MARKER.search(text, start, end):
        return [(start, end)]
    cuts = [found.end() for found in _MARKER.finditer(text, start, end)]
    pieces = zip([start, *cuts], [*cuts, end], strict=True)
    spans = [(first, first + len(text[first:last].rstrip())) for first, last in pieces]
    return [(first, last) for first, last in spans if first < last]


def label(name: str) -> str:
    """A name or an id, made fit to stand in a heading or before an excerpt."""
    return name if name.isalnum() and len(name) <= LONGEST_LABEL else _shortened(name)


def remark(text: str) -> str:
    """Someone's words, made fit to stand between quotation marks in a note."""
    line = " ".join(text.translate(_HARMLESS).translate(_QUOTES).split())
    return line if len(line) <= LONGEST_REMARK else f"{line[:LONGEST_REMARK].rstrip()}…"


def place_label(at: Location) -> str:
    """Such as `handbook/refunds.md:12-14`. A source that is one file has that file's name."""
    path = at.path if at.source == at.path else f"{at.source}/{at.path}"
    path = path if len(path) <= LONGEST_PATH else f"…{path[-LONGEST_PATH:]}"
    place = in_file(at.start_line, at.end_line, at.page)
    return " ".join(path.translate(_HARMLESS).split()) + place


def _shortened(name: str) -> str:
    if len(name) > LONGEST_LABEL:
        name = f"{name[: LONGEST_LABEL - 9]}…{name[-8:]}"
    return name.translate(_HARMLESS)
