"""What a sentence says of one value: whether it is denied, meant, past, and whose it is."""

import re
from dataclasses import dataclass

from ...text.languages import is_english
from ...text.terms import matching_spans
from . import lexicon
from .support import CLAUSE_END, DENIAL, content, denies, spellings, telling


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.VERBOSE)


def _any_of(words: str) -> str:
    return "|".join(words.split())


_KIN = rf"(?:{_any_of(lexicon.PEOPLE)})s?"
_HOLDER = re.compile(
    r"(?P<self>\b(?:I|[Ww]e|i(?=['\u2019 ]))\b)"
    rf"|(?i:(?:\b(?:my|our|his|her|their)|['\u2019]s|^\W*(?:an?|the)) "
    rf"(?:\w+[ -])?(?P<kin>{_KIN})\b)"
    r"(?:,? (?!I\b)(?P<called>[A-Z]\w+))?(?! and I\b)"
    rf"|(?i:^\W*(?:\w+ )?(?P<other>{_any_of(lexicon.OTHER_PEOPLE)})\b)"
    rf"|^\W*\w{{0,2}}? ?(?P<unspaced>{_any_of(lexicon.UNSPACED_PEOPLE)})"
    r"|(?P<pronoun>\b(?:[Hh]e|[Ss]he|[Tt]hey|[Aa]re you|[Yy]ou(?: are|['\u2019]re| might))\b)"
    r"|(?P<mine>\b(?:me|my)\b)"
    r"|\b(?!Today|Yesterday|Tomorrow)(?P<named>[A-Z][a-z]+)(?= (?:is|was|has|moved|said)\b)"
    r"|^\W*(?!Finally|Actually|Already|Still|Today|Yesterday)(?P<opener>[A-Z][a-z]+)"
    r"(?= (?:[a-z]+(?:[^s\W]s|ed)|bought|got|went|had|can|will|did|does|doesn|didn)\b)"
)
_REPORTED = _pattern(r"""\b(?:said|says|wrote|writes|told\ \w+)[,:]?\ ["\u201c][^"\u201d]*$""")
_NEW_THOUGHT = _pattern(r"[,:]\ (?:(?:and|so|because)\ )?|\ (?:and|so|because)\ ")
_SPEAKER = _pattern(r"\b(?:I|we)\b")

_PASSED_OVER = _pattern(r"(?:\bprefer.*\bover|\brather\b.*\bthan|\binstead\ of)\ (?:\w+\ )?$")
_DENIED_AFTER = _pattern(
    rf"^\S*\ (?:is|are|was|were|do|does)\ ?(?:{DENIAL.pattern})|\bnicht\W*$|ません|ない|않"
)
_ENDED = _pattern(
    r"""\b(?:left|quit|resigned\ from|(?:moved|switched|relocated)\ (?:\w+\ )?from)
    \ (?:(?:my|the|their)\ )?(?:\w+\ (?:at|in)\ )?$"""
)
_PAST = _pattern(r"(?<!m\ )(?<!get\ )\bused\ to\b|\b(?:formerly|previously|I\ (?:worked|lived))\b")
_TOLD_AS_PAST = _pattern(r"\b(?:was|were|had|former|left|quit)|(?<!is\ )\b\w+ed\b")

_SUPPOSING = _pattern(
    r"""\b(?:(?:if|should|suppose|imagine|pretend|maybe|perhaps)\ (?:that\ )?(?:I|we)
    |I\ (?:wish|might)|(?:write|draft)\ (?:me\ )?an?|translate)\b"""
)
_INTENDING = _pattern(
    r"""\b(?:(?:thinking|dream\w*)\ (?:about|of)|considering
    |(?:want|hop\w+|plan\w*|(?:would|d)\ (?:like|love))\ to)\b"""
)
_HEDGE = _pattern(
    r"""\b(?:if|whether|might|may|will|would|wish|consider|wonder|ask|want|plan|hop|think|dream
    |intend|interest|look|prefer|aim|goal|going)"""
)
_ASKING = _pattern(r"^\W*(?:am|is|are|was|do|does|did|can|should|wh(?:at|ere|ich|y|o)|how)\b")
_TAKEN_FOR_GRANTED = _pattern(r"\b(?:my|our|you|as\ an?|I['\u2019](?:m|ve)|I\ (?:am|have|live))\b")
_RELATIONS = [
    (_pattern(rf"\b(?:{claimed})"), _pattern(rf"\b(?:{said})"))
    for claimed, said in lexicon.RELATIONS.items()
]


@dataclass(frozen=True, slots=True)
class Clause:
    """The words around a value, read from the message: a quote may leave out the "not"."""

    before: str
    after: str
    """From the value on."""
    is_question: bool

    @classmethod
    def around(cls, text: str, start: int, end: int, value: set[str]) -> "Clause":
        found = next(matching_spans(text[start:end], spellings(value)), (0, 0))
        at = start + found[0]
        opening = max((mark.end() for mark in CLAUSE_END.finditer(text, 0, at)), default=0)
        closing = CLAUSE_END.search(text, start + found[1])
        after = text[at : closing.start() if closing else len(text)]
        return cls(text[opening:at], after, closing is not None and closing[0] in "?\uff1f")

    @property
    def whole(self) -> str:
        return self.before + self.after

    @property
    def nearest(self) -> str:
        """The thought that leads up to the value. That of an item in a list is the list's."""
        *earlier, last = _NEW_THOUGHT.split(self.before)
        if not last.strip() or re.fullmatch(r"(?:\w+ )?n?or ", last):
            while earlier and len(last.split()) < 3:
                last = f"{earlier.pop()} {last}"
        return last

    def agrees_with(self, claim: "Clause") -> bool:
        if self._is_over:
            return claim._is_over or claim._is_denied or bool(_TOLD_AS_PAST.search(claim.before))
        if claim._is_over and self._is_denied:
            return True
        if denies(claim.whole) and not (denies(self.whole) or self._is_denied):
            return False
        return claim._is_denied == self._is_denied

    def asserts(self, claim: "Clause", context: str) -> bool:
        """Whether it says so, and does not just ask, suppose or mention the value.

        `context` is what a short answer leans on, such as the question before it.
        """
        if self._is_unreal and not (claim._is_unreal or _HEDGE.search(claim.whole)):
            return False
        if not is_english(words := f"{self.whole} {context}"):
            return True
        if not _SPEAKER.search(self.whole):
            words += " please"  # It may be an instruction, and so a preference.
        return all(cue.search(words) for told, cue in _RELATIONS if told.search(claim.whole))

    @property
    def is_past(self) -> bool:
        return _PAST.search(self.nearest) is not None

    @property
    def is_first_person(self) -> bool:
        return _SPEAKER.search(self.nearest) is not None

    def holder(self) -> set[str] | None:
        """None if it is about the speaker or no one. Else the other's names: none for "she"."""
        reported = _REPORTED.search(self.before)
        marks = [
            mark
            for mark in _HOLDER.finditer(self.whole)
            if mark.start() < (reported.start() if reported else len(self.before))
            and (not (name := mark["named"] or mark["opener"]) or telling(name))
        ]
        if not marks or marks[-1]["self"] or marks[-1]["mine"]:
            return None
        last = marks[-1]
        # In "I took my sister to Rome" she is an object, and the speaker went to Rome as well.
        previous = marks[-2] if len(marks) > 1 else None
        if previous and previous["self"] and last["kin"]:
            between = self.whole[previous.end() : last.start()]
            if not re.search(r",|\b(?:and|that|think|know|heard|said|guess)\b", between):
                return None
        names = last.group("kin", "called", "named", "opener", "other", "unspaced")
        return content(" ".join(filter(None, names)))

    @property
    def _is_denied(self) -> bool:
        nearest = self.nearest
        if not is_english(self.whole):
            nearest = re.sub(r"(?<=\w )no $", "", nearest)  # In Portuguese, "in the".
        rest = _NEW_THOUGHT.split(self.after)[0]
        return denies(nearest) or bool(_PASSED_OVER.search(nearest) or _DENIED_AFTER.search(rest))

    @property
    def _is_over(self) -> bool:
        return not denies(self.nearest) and (self.is_past or bool(_ENDED.search(self.nearest)))

    @property
    def _is_unreal(self) -> bool:
        nearest = self.nearest
        if _SUPPOSING.search(nearest) or _INTENDING.search(_SPEAKER.split(nearest)[-1]):
            return True
        is_asked = _ASKING.search(nearest) or not _NEW_THOUGHT.search(self.after)
        return bool(self.is_question and is_asked and not _TAKEN_FOR_GRANTED.search(nearest))
