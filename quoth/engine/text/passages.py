"""Cut a record into passages: verbatim slices that are small enough to embed and to quote."""

import re
from collections.abc import Iterator

from .tokens import UNITS_PER_TOKEN, cost

Span = tuple[int, int]

PASSAGE_TOKENS = 160

# Not after an initial or a list's number. It starts with one set of characters, which `re` looks
# for much faster than it tries a look-behind at each place.
_SENTENCE_END = re.compile(
    r"[.!?…\n。\uff01\uff1f]"
    r"(?:(?<![.!?…])|(?<![\s(]\w.)(?<!^\d.)[\"'\u201d\u2019)]{0,2}\s)"
)
# Where a cut may fall, best first: paragraphs, lines (so list items stay whole), sentences,
# clauses, words. A URL holds no space, so it is cut only when it outgrows a passage by itself.
_BREAKS = (
    re.compile(r"\n[^\S\n]*\n"),
    re.compile(r"\n"),
    _SENTENCE_END,
    re.compile(r"[,;:]\s|[、\uff0c\uff1b]"),
    re.compile(r"\s"),
)
_DEAREST_CHARACTER = cost("\U0001f600")


def split_passages(text: str) -> list[Span]:
    """Spans in order that never overlap and that leave out nothing but white space."""
    return split(text, (0, len(text)), PASSAGE_TOKENS * UNITS_PER_TOKEN)


def split(text: str, span: Span, most: int) -> list[Span]:
    """Cut a span into as few pieces as good breaks allow, each costing `most` or less."""
    spans: list[Span] = []
    size = 0
    for start, end in _pieces(text, span, most, level=0):
        if spans and (grown := size + cost(text[spans[-1][1] : end])) <= most:
            spans[-1], size = (spans[-1][0], end), grown
        else:
            spans.append((start, end))
            size = cost(text[start:end])
    return spans


def split_sentences(text: str) -> list[Span]:
    """The text's sentences and lines."""
    return list(_cut(text, (0, len(text)), _SENTENCE_END))


def _pieces(text: str, span: Span, most: int, level: int) -> Iterator[Span]:
    start, end = _trim(text, *span)
    if start == end:
        return
    if end - start <= most and cost(text[start:end]) <= most:
        yield start, end
    elif level < len(_BREAKS):
        for piece in _cut(text, (start, end), _BREAKS[level]):
            yield from _pieces(text, piece, most, level + 1)
    else:
        step = max(1, most // _DEAREST_CHARACTER)
        yield from ((at, min(at + step, end)) for at in range(start, end, step))


def _cut(text: str, span: Span, pattern: re.Pattern[str]) -> Iterator[Span]:
    start, end = span
    for stop in [*(match.end() for match in pattern.finditer(text, start, end)), end]:
        piece = _trim(text, start, stop)
        if piece[0] < piece[1]:
            yield piece
        start = stop


def _trim(text: str, start: int, end: int) -> Span:
    piece = text[start:end].lstrip()
    start = end - len(piece)
    return start, start + len(piece.rstrip())
