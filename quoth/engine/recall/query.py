"""What a question asks for, read from its words alone."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime

from quoth.types.common.zones import DEFAULT_ZONE, in_zone
from quoth.types.recall import Question

from ..text.dates import Mention, find_dates
from ..text.english import FUNCTION_WORDS
from ..text.languages import ENGLISH, UNDETERMINED, reads_as_english
from ..text.passages import split_sentences
from ..text.spans import TimeSpan, read_spans
from ..text.terms import Wording, read_wording, terms
from ..text.traits import QUESTION_MARKS
from ..text.word_classes import FRAMING, SMALL_TALK
from .next_turn.follow_ups import subject_of

_TALLY = re.compile(
    r"(?i)\bhow (?:many|often)\b|\b(?:list|name|show)(?: me)? (?:all|every|each)\b|\bin total\b"
    r"|\b(?:total|number of)\b|\b(?:what|which) are all\b|\bevery time\b|多少|几次|所有"
)
_TIME = re.compile(
    r"^\W*when\b|\bwhen (?:did|was|were|is|are|will|does|do|has|have)\b|\bhow long\b|何时|时候|多久"
    r"|\b(?:what|which) (?:year|month|date|day)\b|\bhow many (?:day|week|month|year)s\b|哪[天年]"
)
_NUMBER = re.compile(r"\bhow (?:many|much|long|old|far)\b|\btotal\b|多少|几")
_NAME = re.compile(
    r"\b(?:where|which|who|whom|names?|called|titles?|cit(?:y|ies)|countr(?:y|ies)|places?)\b"
)
_EARLIEST = re.compile(r"\b(?:first|original(?:ly)?|initial(?:ly)?|used to|former(?:ly)?)\b|最初")
_PAST = re.compile(r"\b(?:did|was|were|had|have|has|said|told|\w\w[^e\W]ed)\b|[了过]")
_ASSISTANT = re.compile(
    r"\byou(?:'ve| have| had)? (?:\w+ly )?(?:\w+[^e\W]ed|said|gave|given|wrote|written|told|made)\b"
    r"|\b(?:did|had) (?:you|the assistant)\b|\byour (?:\w+ )?(?:advice|answer|suggestion|recommend)"
    r"|\b(?:our|that) (?:previous|last|earlier) (?:chat|conversation|discussion)\b"
    r"|\bthe assistant\b|你.{0,6}(?:推荐|建议|说|提到)"
)
_ENGLISH_FILLER = FRAMING | SMALL_TALK
_EVERYDAY = _ENGLISH_FILLER | FUNCTION_WORDS
_BORROWED = frozenset(terms("ok okay hi hey hello bye thanks sorry cool wow lol haha hmm oh ah"))
_CAPITALIZED = re.compile(r"(?<=[\w,] )[A-Z]\w+|(?<=['\"])[A-Z]\w+")
_CHUNK = re.compile(r"[A-Za-z0-9](?:[\w./:@-]*[A-Za-z0-9])?", re.ASCII)
_IDENTIFIER = re.compile(
    r"""(?x) \d{5} | ^[A-Za-z]+-?\d{3}(?<!-19\d)(?<!-20\d) | ^[A-Z]{2,}-\d | \d[a-f]+\d+[a-f]+\d
    | _ | :: | @ | /.*[/.] | \w\w\.[a-z]{1,4}$ | ^[a-z]{2,}[A-Z][a-z] | \d\.\d+\.\d"""
)


@dataclass(frozen=True, slots=True)
class Intent:
    time: bool
    number: bool
    name: bool
    earliest: bool
    past: bool
    """It has a verb that may be in a past tense."""
    assistant: bool
    """It is about something that the assistant said."""


@dataclass(frozen=True, slots=True)
class Query:
    text: str
    language: str
    """An ISO 639 code: English unless there is a sign of another, and "und" if of no one other."""
    is_foreign: bool
    terms: list[str]
    forms: dict[str, list[str]]
    """For a term, what else stands for the same word in stored text."""
    kin: dict[str, list[str]]
    """For a term, what stands for a compound that holds it, or for a half of it."""
    light: frozenset[str]
    """The terms that frame the question or spell a date, and say little of its subject."""
    aside: frozenset[str]
    """In a query of several sentences, the terms that are not in the ones that ask."""
    bare: bool
    """It is English keywords, with no word of grammar."""
    vague: bool
    """It has no word but those of small talk and of asking."""
    capitalized: frozenset[str]
    identifiers: frozenset[str]
    told_in: list[TimeSpan]
    """The times that the answer may speak of."""
    said_in: list[TimeSpan]
    """The times at which the answer may have been said."""
    intent: Intent
    wants_all: bool
    """It counts or lists, so its answer is spread over several occasions."""
    min_score: float | None

    @property
    def spellings(self) -> list[list[str]]:
        """Each term with its other forms."""
        return [[term, *self.forms.get(term, ()), *self.kin.get(term, ())] for term in self.terms]


def read_query(question: Question, timezone: str = DEFAULT_ZONE) -> Query:
    text, asked = question.query, _asking_part(question.query)
    today = (question.now or question.as_of or in_zone(datetime.now(UTC), timezone)).date()
    wording, dates = read_wording(text), find_dates(text, today)
    spans = read_spans(text, dates)
    light = _light_terms(text, wording, dates)
    return Query(
        text=text,
        language=wording.language,
        is_foreign=not reads_as_english(text, wording.language),
        terms=wording.terms,
        forms=wording.forms,
        kin=wording.kin,
        light=light,
        aside=frozenset(() if asked == text else set(wording.terms).difference(terms(asked))),
        bare=_is_bare(text, wording),
        vague=_is_vague(wording),
        capitalized=frozenset(terms(" ".join(_CAPITALIZED.findall(text)))),
        identifiers=_identifiers(text) - light,
        told_in=spans,
        said_in=[span for span in spans if _looks_back(span, _lowered(asked), today)],
        intent=_intent(_lowered(asked), text),
        wants_all=bool(_TALLY.search(text)),
        min_score=question.min_score,
    )


def _intent(asked: str, text: str) -> Intent:
    return Intent(
        time=bool(_TIME.search(asked)),
        number=bool(_NUMBER.search(asked)),
        name=bool(_NAME.search(asked)),
        earliest=bool(_EARLIEST.search(asked)),
        past=bool(_PAST.search(asked)),
        assistant=bool(_ASSISTANT.search(_lowered(text))),
    )


def _looks_back(span: TimeSpan, lowered: str, today: date) -> bool:
    """A question about what to cook tonight is not about what was said today."""
    return span.period.first < today or bool(_PAST.search(lowered))


def _light_terms(text: str, wording: Wording, dates: list[Mention]) -> frozenset[str]:
    in_dates = {term for date in dates for term in terms(text[date.start : date.end])}
    # In German a "Kind" is a child, and in French a "chat" is a cat.
    english = _ENGLISH_FILLER if wording.language == ENGLISH else _BORROWED
    return frozenset(
        term
        for term in wording.terms
        if term in english or term in wording.everyday or term in in_dates
    )


def _asking_part(text: str) -> str:
    """Its questions and its last sentence, unless those lean on the rest, as "the low one" does."""
    *others, last = [text[start:end] for start, end in split_sentences(text)] or [""]
    asks = [sentence for sentence in others if sentence.endswith(QUESTION_MARKS)]
    asked = " ".join([*asks, last])
    return text if len(asks) == len(others) or len(subject_of(asked)) < 2 else asked


def _lowered(text: str) -> str:
    return text.lower().replace("\u2019", "'")


def _is_bare(text: str, wording: Wording) -> bool:
    may_be_english = wording.language in (ENGLISH, UNDETERMINED) and text.isascii()
    return may_be_english and len(terms(text)) <= len(wording.terms)


def _is_vague(wording: Wording) -> bool:
    english = _EVERYDAY if wording.language == ENGLISH else _BORROWED
    return english.issuperset(set(wording.terms) - wording.everyday)


def _identifiers(text: str) -> frozenset[str]:
    """The term for the whole of each ticket number, path, symbol, hash or address."""
    chunks = [chunk for chunk in _CHUNK.findall(text) if _IDENTIFIER.search(chunk[:200])]
    return frozenset(max(terms(chunk), key=len, default="") for chunk in chunks)
