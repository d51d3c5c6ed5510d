"""Check a model's quotes against the excerpts that it was given."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from quoth.types.ask import Quote

from ..assessments.store import disputes_for
from ..compiler.claims.grounds import find_quote
from ..recall.slices import QuotedRecord, Slice
from ..text.passages import Span
from .prompts import Cited

MOST_QUOTES = 50
SHORTEST_SAYING = 5  # Words. Fewer in quotation marks may be a title or a figure of speech.

_NUMBER, _NOTES = re.compile(r"\A\[\d+\] "), re.compile(r"(?: ?\[note: [^\]]*\])+\Z")
_EDGES = " \n\t.…\"'\u201c\u201d\u2018\u2019。"
_REDACTED = re.compile(r"\[redacted:[a-z_]+\]")
_SAYING = re.compile('"([^"\n]+)"|\u201c([^\u201d\n]+)\u201d')


@dataclass(frozen=True, slots=True)
class Given:
    """The excerpts in their numbers' order, and all that the model was shown around them."""

    excerpts: Sequence[Slice]
    shown: Sequence[str]
    reader: str | None

    def quotes(self, answer: str, cited: Sequence[Cited]) -> list[Quote]:
        """None at all if one is made up: nothing says which part of the answer rested on it."""
        found = [self._quote(one) for one in cited if one.quote and one.quote.strip()]
        numbers = [one.excerpt for one in cited if one.excerpt is not None]
        if None in found or not all(1 <= number <= len(self.excerpts) for number in numbers):
            return []
        if not all(map(self._was_said, ("".join(said) for said in _SAYING.findall(answer)))):
            return []
        return list(dict.fromkeys(filter(None, found)))[:MOST_QUOTES]

    def _quote(self, cited: Cited) -> Quote | None:
        number = cited.excerpt
        for excerpt in self.excerpts if number is None else self.excerpts[number - 1 : number]:
            if span := self._span(excerpt, cited.quote or ""):
                start, end = excerpt.start + span[0], excerpt.start + span[1]
                return _quoted(excerpt.source, start, end, self.reader)
        return None

    def _span(self, excerpt: Slice, quote: str) -> Span | None:
        """As it is, and then without what the block put around it."""
        bare = _NOTES.sub("", _NUMBER.sub("", quote.strip()))
        tries = [quote, bare.strip(_EDGES)]
        label, _, words = bare.partition(": ")
        if any(f"] {label}: " in shown for shown in self.shown):
            tries.append(words.strip(_EDGES))
        spans = (self._find(excerpt.text, one) for one in tries if re.search(r"\w", one))
        return next(filter(None, spans), None)

    def _find(self, text: str, quote: str) -> Span | None:
        """What was redacted only on its way to the model stands for the record's own words."""
        if (span := find_quote(text, quote)) or not _REDACTED.search(quote):
            return span
        if not any(find_quote(shown, quote) for shown in self.shown):
            return None
        first, end = None, 0
        for piece in filter(str.strip, _REDACTED.split(quote)):
            if not (span := find_quote(text[end:], piece)):
                return None
            first, end = span[0] if first is None else first, end + span[1]
        return None if first is None else (first, end)

    def _was_said(self, saying: str) -> bool:
        """For words that the answer itself puts in quotation marks."""
        parts = [part.strip(f"{_EDGES},;:!?") for part in re.split(r"…|\.\.\.", saying)]
        long = [part for part in parts if len(part.split()) >= SHORTEST_SAYING]
        return all(any(find_quote(shown, part) for shown in self.shown) for part in long)


def _quoted(source: QuotedRecord, start: int, end: int, reader: str | None) -> Quote:
    at, words = source.cite(start, end), source.text[start:end]
    disputed = bool(disputes_for(source.disputes, reader))
    return Quote(at.record_id, at.version, at.external_id, start, end, words, at.document, disputed)
