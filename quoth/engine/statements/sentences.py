"""Pick the sentences of a message that are worth a vector of their own, by their words alone."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import chain
from typing import Any

from quoth.types.records import THIRD_PARTY

from .. import waits
from ..text.languages import is_english
from ..text.passages import Span, split_sentences
from .classifier import Reading, read_sentences
from .features import lowered_words
from .subjects import ALLERGY, NAMES_ALLERGY, SUBJECTS
from .voices import borrowed_spans, may_be_another

LIKELY = 0.25  # A lower bar finds little more, and embeds much more.
LIKELY_ABROAD = 0.05
MOST_OF_A_PASSAGE = 6
MOST_FOREIGN = 2  # Their words tell little, so nearly all would pass.
LONGEST_SENTENCE = 400
LONGEST_TEXT = 8000  # Past this much of a message, its "I" is that of pasted material.
STANDS_ALONE = 0.5
MAY_BE_CUE, CUE_BY_WORDS, CUE_BY_VECTOR = 0.08, 0.7, 0.5

_SELF = frozenset("i im ive id me my we weve our".split())
_ONE_WORD = re.compile(r"[\W\d]*(?:[A-Za-z]{1,6}\W*)?")  # Such as "Wow!", or no word at all.
_LEAD_IN = re.compile(r"[^:]{2,30}: +(?=\w+\W+\w)")
_BULLET = re.compile(r"(?:[-*\u2022]|\d\d?[.)])\s+")
_NEXT_CLAUSE = re.compile(
    r"(?i)(?:,? (?:and|but|plus)(?: also)?|;) (?=(?:i|im|my|we|allergic)\b)|, (?=(?:i|im)\b)"
)
_NAMES_ONLY = re.compile(r"(?i)(?:(?:\w+,? )?(?:my|our) )?\w+")  # As in "My wife and I".
_ASK = re.compile(
    r"(?i)(?:,| -| \u2014|,? so|,? and) (?=(?:what|which|how|where|any|please|suggest|recommend"
    r"|(?:can|could|would|should|do) (?:you|i|we)|(?:is|are|does)(?= .*\?))\b)"
)


@dataclass(frozen=True)
class Statement:
    start: int
    end: int
    lasting: float
    subject: int
    own: bool
    """False inside a quotation, pasted text or a role."""


def can_state(kind: str, role: str, metadata: Mapping[str, Any]) -> bool:
    return role == "user" and kind in ("message", "note") and metadata.get(THIRD_PARTY) is not True


def find_statements(text: str, passages: Iterable[Span]) -> list[Statement]:
    """Each lies within one of the passages. A sentence that may disown them is kept too."""
    return find_statements_in_each([(text, passages)])[0]


def find_statements_in_each(texts: Iterable[tuple[str, Iterable[Span]]]) -> list[list[Statement]]:
    cut = [
        (text, [list(_readable(text, span)) for span in passages if span[0] < LONGEST_TEXT])
        for text, passages in texts
    ]
    said = [text[start:end] for text, passages in cut for start, end in chain(*passages)]
    said += [sentence[lead.end() :] for sentence in said if (lead := _LEAD_IN.match(sentence))]
    readings = dict(zip(said, read_sentences(said), strict=True))
    return [_statements(text, passages, readings) for text, passages in cut]


def _statements(
    text: str, passages: list[list[Span]], readings: dict[str, Reading]
) -> list[Statement]:
    waits.give_way()
    found = [one for sentences in passages for one in _best(text, sentences, readings)]
    # A cue matters only before what may become a fact.
    last = max((start for start, _, one in found if one.lasting >= STANDS_ALONE), default=0)
    found = [one for one in found if one[0] < last or not _is_only_cue(one[2])]
    if not found:
        return []
    read = text[:LONGEST_TEXT] + text[LONGEST_TEXT:][-LONGEST_SENTENCE:]  # A letter signs off.
    borrowed = [(0, len(text))] if may_be_another(read) else borrowed_spans(read)
    borrowed += [(end, len(text)) for _, end, reading in found if reading.cue >= CUE_BY_WORDS]
    return [
        Statement(
            start,
            end,
            reading.lasting,
            ALLERGY if NAMES_ALLERGY.search(text, start, end) else reading.subject,
            own=not any(first <= start < last for first, last in borrowed),
        )
        for start, end, reading in found
    ]


def is_personal(text: str, reading: Reading) -> bool:
    """It names its speaker, or is of a kind that need not: an order, or "Allergic to nuts"."""
    needs_no_speaker = SUBJECTS[reading.subject].startswith(("instruction", "health"))
    return needs_no_speaker or not _SELF.isdisjoint(lowered_words(text))


def _is_only_cue(reading: Reading) -> bool:
    return reading.cue >= MAY_BE_CUE and reading.lasting < LIKELY


def _best(
    text: str, sentences: list[Span], readings: dict[str, Reading]
) -> list[tuple[int, int, Reading]]:
    english: list[tuple[int, int, Reading]] = []
    foreign: list[tuple[int, int, Reading]] = []
    for first, end in sentences:
        skipped, reading = _past_lead_in(text[first:end], readings)
        start = first + skipped
        sentence = text[start:end]
        if reading.lasting < LIKELY_ABROAD and reading.cue < MAY_BE_CUE:
            continue
        if not is_english(sentence):
            foreign += [(start, end, reading)] * (reading.lasting >= LIKELY_ABROAD)
        elif reading.lasting >= (LIKELY if is_personal(sentence, reading) else STANDS_ALONE):
            english += _clauses(text, start, end, reading)
        elif reading.cue >= MAY_BE_CUE:
            english.append((start, end, reading))
    for found in (english, foreign):
        found.sort(key=lambda one: -max(one[2].lasting, one[2].cue))
    return sorted(english[:MOST_OF_A_PASSAGE] + foreign[:MOST_FOREIGN], key=lambda one: one[0])


def _readable(text: str, passage: Span) -> Iterator[Span]:
    for first, last in split_sentences(text[slice(*passage)]):
        start, end = passage[0] + first, passage[0] + last
        if bullet := _BULLET.match(text, start, end):
            start = bullet.end()
        if end - start <= LONGEST_SENTENCE and not _ONE_WORD.fullmatch(text, start, end):
            yield start, end


def _past_lead_in(sentence: str, readings: dict[str, Reading]) -> tuple[int, Reading]:
    """A lead-in such as "Note:" hides what follows it, though "Allergies:" is needed."""
    whole = readings[sentence]
    if (lead := _LEAD_IN.match(sentence)) and whole.cue < STANDS_ALONE:
        rest = readings[said := sentence[lead.end() :]]
        is_order = SUBJECTS[rest.subject].startswith("instruction")
        if rest.lasting > whole.lasting and (is_order or not _SELF.isdisjoint(lowered_words(said))):
            return lead.end(), rest
    return 0, whole


def _clauses(text: str, start: int, end: int, whole: Reading) -> Iterator[tuple[int, int, Reading]]:
    """A diet and an allergy in one sentence are two statements, and a closing request is none."""
    if ask := _ASK.search(text, start, end):
        head, tail = read_sentences([text[start : ask.start()], text[ask.end() : end]])
        if head.lasting >= max(whole.lasting, STANDS_ALONE) and tail.lasting < LIKELY:
            end, whole = ask.start(), head
    for joint in _NEXT_CLAUSE.finditer(text, start, end) if whole.lasting >= STANDS_ALONE else ():
        head, tail = read_sentences([text[start : joint.start()], text[joint.end() : end]])
        stand_alone = min(head.lasting, tail.lasting) >= STANDS_ALONE
        if (
            stand_alone
            and head.subject != tail.subject
            and not _NAMES_ONLY.fullmatch(text, start, joint.start())
        ):
            yield start, joint.start(), head
            start, whole = joint.end(), tail
    yield start, end, whole
