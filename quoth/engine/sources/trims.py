"""Choose which parts of a working-memory file to move out, so that the rest fits a budget.

What looks finished goes first, then what is dated, oldest first, then the rest from the bottom up:
agents read such a file from the top, and cut it off at the bottom.
"""

import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from math import ceil
from typing import Literal

from ..text.tokens import UNITS_PER_TOKEN, cost
from .sections import Chapter, Lines, front_matter, outline

Unit = Literal["tokens", "lines", "bytes"]
Why = Literal["finished", "dated", "last"]

POINTER = "Older notes are in Quoth: recall them."
PIN = "<!-- keep -->"

_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_FINISHED = re.compile(
    r"(?i)\b(?:archived?|history|changelog|(?<!not )(?:done|completed|resolved)|obsolete)\b"
)
_TICKED = re.compile(r"\s*[-*+] \[[xX]\]")
_OPEN = re.compile(r"(?m)^\s*[-*+] \[ \]")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d\b")
# Each adds up line by line. The number is how many of its steps make a unit.
_MEASURES: dict[Unit, tuple[Callable[[str], int], int]] = {
    "tokens": (cost, UNITS_PER_TOKEN),
    "lines": (lambda line: 1, 1),
    "bytes": (lambda line: len(line.encode()), 1),
}


@dataclass(frozen=True, slots=True)
class MovedPart:
    start_line: int
    end_line: int
    title: str
    """The headings that it stands under."""
    why: Why
    size: int
    text: str


@dataclass(frozen=True, slots=True)
class Trim:
    size: int
    size_after: int
    """Over the budget still, if too much has to stay."""
    moves: list[MovedPart]
    rest: str


@dataclass(frozen=True, slots=True, order=True)
class _Block:
    turn: tuple[int, str, int]
    span: Lines
    chapter: int
    why: Why


def plan(
    text: str,
    budget: int,
    unit: Unit = "tokens",
    *,
    keep: Collection[str] = (),
    pinned_lines: Collection[int] = (),
) -> Trim:
    """Each line is either in a move or, untouched, in the rest. `pinned_lines` count from 0."""
    lines: list[str] = _LINE.findall(text)
    bare = [line.rstrip("\r\n") for line in lines]
    measure, steps = _MEASURES[unit]
    sizes, chapters = [measure(line) for line in lines], outline(bare)
    pointer = _pointer(lines)
    size, left = sum(sizes), sum(sizes) + sum(map(measure, pointer))
    taken: dict[int, _Block] = {}
    staying = [len(chapter.blocks) for chapter in chapters]
    for block in _movable(bare, chapters, keep, pinned_lines) if size > budget * steps else []:
        if left <= budget * steps:
            break
        chapter, (start, end) = chapters[block.chapter], block.span
        if start and bare[start - 1].strip():  # The gap after a list must outlive its last item.
            end = _filled_to(bare, start, end)
        staying[block.chapter] -= 1
        if not staying[block.chapter] and _is_leaf(chapters, block.chapter):
            start, end = chapter.start, chapter.end
        numbers = [n for n in range(start, end) if n not in taken]
        taken |= dict.fromkeys(numbers, block)
        left -= sum(sizes[n] for n in numbers)
    rest = [line for n, line in enumerate(lines) if n not in taken]
    at = _pointer_place(bare, chapters)
    at -= sum(n < at for n in taken)
    trimmed = "".join([*rest[:at], *pointer, *rest[at:]])
    before, after = ceil(size / steps), ceil(sum(map(measure, _LINE.findall(trimmed))) / steps)
    if after >= before:  # The pointer would take all the room that the moves make.
        return Trim(before, before, [], text)

    moves = []
    for first, end in _runs(taken):
        block, last = taken[end - 1], _filled_to(bare, first, end)
        title, freed = " > ".join(chapters[block.chapter].headings), sum(sizes[first:end])
        if words := "\n".join(bare[first:last]):
            moves.append(MovedPart(first + 1, last, title, block.why, ceil(freed / steps), words))
    return Trim(before, after, moves, trimmed)


def _movable(
    lines: list[str], chapters: list[Chapter], keep: Collection[str], pinned: Collection[int]
) -> list[_Block]:
    kept, top, blocks = {name.casefold() for name in keep}, front_matter(lines), []
    titles = [chapter.headings for chapter in chapters if chapter.level == 1]
    title = titles[0] if len(titles) == 1 else ()  # It speaks of the file, and of no one part.
    for number, chapter in enumerate(chapters):
        if any(PIN in name or name.casefold() in kept for name in chapter.headings):
            continue
        above = " ".join(name for name in chapter.headings if name not in title)
        heading = range(chapter.start, chapter.blocks[0][0] if chapter.blocks else chapter.end)
        for start, end in chapter.blocks:
            text = "\n".join(lines[start:end])
            is_pinned = PIN in text or any(n in pinned for n in (*heading, *range(start, end)))
            if start < top or is_pinned or POINTER in text or _OPEN.search(text):
                continue
            date = _DATE.search(above) or _DATE.search(lines[start], 0, 24)
            is_finished = _FINISHED.search(above) or _TICKED.match(text)
            why: Why = "finished" if is_finished else "dated" if date else "last"
            turn = ("finished", "dated", "last").index(why), date[0] if date else "", -start
            blocks.append(_Block(turn, (start, end), number, why))
    return sorted(blocks)


def _filled_to(lines: list[str], start: int, end: int) -> int:
    return next((n + 1 for n in reversed(range(start, end)) if lines[n].strip()), start)


def _is_leaf(chapters: list[Chapter], at: int) -> bool:
    """A heading goes with its last block, unless others stand under it or it is the title."""
    level = chapters[at].level
    is_parent = any(following.level > level for following in chapters[at + 1 : at + 2])
    return level > 0 and not is_parent and not (level == 1 and _first_heading(chapters) == at)


def _first_heading(chapters: list[Chapter]) -> int | None:
    return next((at for at, chapter in enumerate(chapters) if chapter.level), None)


def _runs(taken: dict[int, _Block]) -> Iterator[Lines]:
    for first in sorted(taken):
        chapter = taken[first].chapter
        if first - 1 not in taken or taken[first - 1].chapter != chapter:
            end = first
            while end in taken and taken[end].chapter == chapter:
                end += 1
            yield first, end


def _pointer(lines: list[str]) -> list[str]:
    """Or an agent would not know to look."""
    if not lines or any(POINTER in line for line in lines):
        return []
    ending = lines[0][len(lines[0].rstrip("\r\n")) :] or "\n"
    return [POINTER + ending, ending]


def _pointer_place(lines: list[str], chapters: list[Chapter]) -> int:
    """At the top, where it is never cut off: after the front matter and the title."""
    top, at = front_matter(lines), _first_heading(chapters)
    if at is None or chapters[at].level > 1 or any(map(str.strip, lines[top : chapters[at].start])):
        return top
    return chapters[at].blocks[0][0] if chapters[at].blocks else chapters[at].end
