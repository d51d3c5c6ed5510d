"""What each sentence of a working chat is: a rule, a decision, a finding, or only talk."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text.passages import Span, split_sentences
from .classifier import Sample, load

POINTS = ("rule", "decision", "todo", "finding", "outcome", "info")
"""What is worth knowing later."""
KINDS = (*POINTS, "task", "order", "chat", "aside")
LONGEST_TEXT, LONGEST_SENTENCE = 4000, 500

_NOT_PROSE = re.compile(r"(?ms)^[ \t]*(?:```.*?(?:```|\Z)|[|>][^\n]*)")  # Code, tables, quotes.
_HEADING = re.compile(r"#+ .*|\*\*[^*]+\*\*:?|.{0,80}:(?:\*\*)?")
_LEFT_OPEN = re.compile(
    r"(?i)\b(?:to[- ]?dos?|remain\w*|next steps?|follow[- ]ups?|outstanding|not (?:yet )?done"
    r"|still (?:to|open|need\w*)|(?:is|'s) left|open (?:items|questions)|known (?:issues|gaps))\b"
)
_BULLET = re.compile(r"\s*(?:[-*\u2022]|\d\d?[.)])\s+(?:\[ \]\s+)?")
_CODE = re.compile(r"`[^`]*`|\S*\w[/_.]\w\S*\w")


class Sentence(NamedTuple):
    start: int
    end: int
    chances: dict[str, float]
    """Of each of `KINDS`."""


def read_work(text: str) -> Iterator[Sentence]:
    """By their words alone. What is listed under a heading such as "Still to do" is a to-do."""
    for (start, end), is_left_open in _prose(text[:LONGEST_TEXT]):
        if is_left_open:
            yield Sentence(start, end, dict.fromkeys(KINDS, 0.0) | {"todo": 1.0})
        else:
            chances = load("work").chances(Sample.of(without_code(text[start:end])))
            yield Sentence(start, end, dict(zip(KINDS, chances.tolist(), strict=True)))


def without_code(sentence: str) -> str:
    """The words inside a name say nothing of the sentence's kind."""
    return _CODE.sub("xyz", sentence)


def _prose(text: str) -> Iterator[tuple[Span, bool]]:
    """An open item is given whole, and the first of a list with its heading."""
    text = _NOT_PROSE.sub(lambda found: " " * len(found[0]), text)
    heading: list[int] = []
    is_left_open = False
    for line in re.finditer(r"\S(?:[^\n]*\S)?", text):
        bullet = _BULLET.match(line[0])
        if bullet and is_left_open:
            yield (heading.pop() if heading else line.start(), line.end()), True
            continue
        at, is_left_open = line.start() + (bullet.end() if bullet else 0), False
        for start, end in split_sentences(text[at : line.end()]):
            said = text[at + start : at + end]
            if at + end == line.end() and _HEADING.fullmatch(said):
                heading, is_left_open = [at + start], bool(_LEFT_OPEN.search(said))
            elif len(said) <= LONGEST_SENTENCE and at + end < LONGEST_TEXT:
                yield (at + start, at + end), False
