"""Cut a document into sections: along its headings, and where those are far apart, between blocks.

Whether a cut falls somewhere depends on the text just before it, and not on its distance from the
top. So an edit changes the section that it is in, and leaves the others as they were.
"""

import re
import zlib
from bisect import bisect
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from ..text.passages import split
from ..text.tokens import UNITS_PER_TOKEN

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

PROSE = frozenset(
    {"", ".md", ".markdown", ".mdx", ".mdc", ".txt", ".text", ".rst", ".adoc", ".org"}
)
WHOLE_UP_TO = 1500  # Characters under one heading.
NOTE_UP_TO = 50_000  # With no headings, each paragraph of a text this short stands alone.
LONG_BLOCK = 300
SHORT_BLOCK = 24  # A label or a rule, which belongs with what follows.
LONGEST = 8000
LONGEST_HEADING = 80

_FRONT_MATTER_END = re.compile(r"(?:---|\.\.\.)\s*")
_YAML_KEY = re.compile(r"[\w\"'][^:]*:(?:\s|$)")
_STARTS_DEFINITION = re.compile(r"[^\s)}\]]")

Lines = tuple[int, int]  # A slice of a document's lines.


@dataclass(frozen=True, slots=True)
class Chapter:
    """A heading, and all that comes before the next one of any level."""

    level: int
    """0 for what stands before the first heading."""
    headings: tuple[str, ...]
    """Those that it stands under, then its own."""
    start: int
    blocks: list[Lines]
    """Its paragraphs, list items and the like, each with the blank lines after it."""
    end: int


@dataclass(frozen=True, slots=True)
class Section:
    text: str
    first_line: int
    last_line: int
    headings: tuple[str, ...]
    page: int | None = None


def is_prose(path: str) -> bool:
    return PurePosixPath(path).suffix.lower() in PROSE


def lines_of(text: str) -> list[str]:
    """As an editor numbers them: a form feed or a Unicode separator starts none."""
    return re.split(r"\r\n|\r|\n", text)


def split_sections(text: str, *, prose: bool = True, pages: Sequence[int] = ()) -> list[Section]:
    """In order. Only white space is left out, and a heading that has nothing but subheadings.

    `pages` has the line, from 0, at which each page starts. No section runs over two.
    """
    lines = lines_of(text)
    chapters = outline(lines) if prose else [_code(lines)]
    is_plain = prose and len(text) <= NOTE_UP_TO and not any(one.level for one in chapters)
    sections: list[Section] = []
    for chapter, following in zip(chapters, [*chapters[1:], None], strict=True):
        if chapter.blocks or not following or following.level <= chapter.level:
            for start, end in _pieces(lines, chapter, by_paragraph=is_plain):
                turns = pages[bisect(pages, start) : bisect(pages, end - 1)]
                for span in pairwise([start, *turns, end]):
                    page = bisect(pages, span[0]) or None
                    sections += _sections(lines, span, chapter.headings, page)
    return sections


def outline(lines: list[str]) -> list[Chapter]:
    """Chapters that cover every line. Front matter is one, with no heading."""
    top = front_matter(lines)
    tokens = _markdown().parse("\n" * top + "\n".join(lines[top:]))
    marks: list[tuple[int, int, str, list[int]]] = [(top, 0, "", [])]
    for at, token in enumerate(tokens):
        if token.map is None:
            continue
        if token.type == "heading_open" and token.level == 0:
            name = " ".join(tokens[at + 1].content.split())[:LONGEST_HEADING]
            marks.append((token.map[0], int(token.tag[1]), name, []))
        elif token.level == (token.type == "list_item_open") and "_list_" not in token.type:
            marks[-1][3].append(token.map[0])
    chapters = [Chapter(0, (), 0, [(0, top)], top)] if top else []
    above: list[tuple[int, str]] = []
    ends = [*(mark[0] for mark in marks[1:]), len(lines)]
    for (start, level, name, starts), end in zip(marks, ends, strict=True):
        above = [*(one for one in above if one[0] < level), (level, name)]
        headings = tuple(name for _, name in above if name)
        chapters.append(Chapter(level, headings, start, list(pairwise([*starts, end])), end))
    return chapters


def front_matter(lines: list[str]) -> int:
    """How many lines it has."""
    if len(lines) < 3 or lines[0].rstrip() != "---" or not _YAML_KEY.match(lines[1]):
        return 0
    return next((n + 1 for n in range(2, len(lines)) if _FRONT_MATTER_END.fullmatch(lines[n])), 0)


def repeated_paragraphs(text: str) -> Iterator[tuple[int, int]]:
    """The line at which a paragraph is said again, and the line at which it was first said."""
    seen: dict[str, int] = {}
    line, done = 1, 0
    for found in re.finditer(r"\S.*(?:\n(?![^\S\n]*#)[^\S\n]*\S.*)*", text):
        line, done = line + text.count("\n", done, found.start()), found.start()
        paragraph = found[0]
        if paragraph.startswith("#"):
            paragraph = paragraph.partition("\n")[2]
        at = line + (paragraph != found[0])
        if len(paragraph.split()) > 2 and seen.setdefault(paragraph.strip(), at) != at:
            yield at, seen[paragraph.strip()]


@cache
def _markdown() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    return MarkdownIt("commonmark").disable(["inline", "reference"])


def _code(lines: list[str]) -> Chapter:
    """A block starts at the margin, after a blank line."""
    starts = [
        n
        for n, line in enumerate(lines)
        if not n or (_STARTS_DEFINITION.match(line) and not lines[n - 1].strip())
    ]
    return Chapter(0, (), 0, list(pairwise([*starts, len(lines)])), len(lines))


def _pieces(lines: list[str], chapter: Chapter, *, by_paragraph: bool) -> Iterator[Lines]:
    start = chapter.start
    if by_paragraph or sum(map(len, lines[start : chapter.end])) > WHOLE_UP_TO:
        for first, end in chapter.blocks[:-1]:
            block = "\n".join(lines[first:end]).strip()
            by_chance = by_paragraph or not zlib.crc32(block.encode()) % 4
            if len(block) >= (SHORT_BLOCK if by_chance else LONG_BLOCK):
                yield start, end
                start = end
    yield start, chapter.end


def _sections(
    lines: list[str], span: Lines, headings: tuple[str, ...], page: int | None
) -> Iterator[Section]:
    text = "\n".join(lines[slice(*span)])
    if not (body := text.strip()):
        return
    start = text.rfind("\n", 0, text.index(body[0])) + 1  # With the first line's indentation.
    spans = [(start, len(text.rstrip()))]
    if len(text) > LONGEST:
        spans = split(text, spans[0], LONGEST // 8 * UNITS_PER_TOKEN)
    line, done = span[0] + 1, 0
    for start, end in spans:
        line, done = line + text.count("\n", done, start), start
        yield Section(text[start:end], line, line + text.count("\n", start, end), headings, page)
