"""Whether some words bear a claim out. These are tests of wording: they catch what a model made
up or gave to the wrong person, and cannot prove that it understood. Those of grammar are English.
"""

import re
from dataclasses import dataclass

from ..text.english import FUNCTION_WORDS
from ..text.terms import matching_spans, terms

# What a fact's sentence needs to be a sentence. They tell nothing of anyone by themselves.
_FRAMING = frozenset(
    terms(
        """
        user assistant name called live work like love enjoy prefer favorite favourite want plan use
        own say tell ask mention recommend suggest promise commit agree offer advise decide discuss
        explain talk now current currently always never longer one
        """
    )
)
_RELATIONS = """
    sister brother sibling mother father mom mum dad parent wife husband spouse partner girlfriend
    boyfriend son daughter child kid baby friend colleague coworker boss manager neighbor neighbour
    roommate cousin aunt uncle niece nephew grandmother grandfather grandma grandpa client customer
    teacher doctor dog cat"""
_KIN = "|".join(_RELATIONS.split())
_HOLDER = re.compile(
    r"(?P<self>\b(?:I|[Ww]e|i(?=['\u2019 ]))\b)"
    rf"|(?i:(?:\b(?:my|our|his|her)|['\u2019]s) (?:\w+ )?(?P<kin>{_KIN})s?\b)"
    r"(?:,? (?!I\b)(?P<called>[A-Z]\w+))?(?! and I\b)"
    r"|(?P<pronoun>\b(?:[Hh]e|[Ss]he)\b)"
    r"|\b(?P<named>[A-Z][a-z]+)(?= (?:is|was|has|likes|loves|lives|works|prefers|hates|moved)\b)"
)
_CLAUSE_END = re.compile(r"[.!?;](?=\s|$)|[\n。\uff01\uff1f]|\b(?:but|though|although|whereas)\b")
_DENIAL = re.compile(
    r"n['\u2019]t\b|\b(?:not(?! only)|never|no(?![,.!])|cannot|without|neither|nor|stop(?:ped|s)?"
    r"|quit|gave up|avoids?|dislikes?|hates?|nicht|kein\w*|nunca|não|jamais|pas)\b|[不没]",
    re.IGNORECASE,
)
_SUPPOSING = re.compile(r"\b(?:(?:if|should|suppose) (?:I|we)|I (?:wish|might))\b", re.IGNORECASE)
_HEDGE = re.compile(r"\b(?:if|whether|might|may|wish|consider|wonder|ask|want)", re.IGNORECASE)
_NEW_THOUGHT = re.compile(r",? (?:and|so|because) |[,:] (?=(?:I|we|it|please)\b)", re.IGNORECASE)
_WORD = re.compile(r"\w+")


def content(text: str) -> set[str]:
    return {term for term in terms(text) if term not in FUNCTION_WORDS}


def telling(text: str) -> set[str]:
    return content(text) - _FRAMING


def specifics(text: str) -> set[str]:
    """Names and numbers, which no paraphrase brings in. A sentence's first word is not one."""
    words = [word for clause in _CLAUSE_END.split(text) for word in _WORD.findall(clause)[1:]]
    numbers = [word for word in _WORD.findall(text) if word.isdigit()]
    return telling(" ".join([word for word in words if word[0].isupper()] + numbers))


def mostly_in(wanted: set[str], found: set[str], share: float = 0.5) -> bool:
    return len(wanted & found) >= share * len(wanted)


def denies(text: str) -> bool:
    return _DENIAL.search(text) is not None


def names_someone(text: str) -> bool:
    return bool(specifics(text) or content(text) & content(_RELATIONS))


@dataclass(frozen=True, slots=True)
class Clause:
    """The words around a value, read from the message: a quote may leave out the "not"."""

    before: str
    whole: str

    @classmethod
    def around(cls, text: str, start: int, end: int, value: set[str]) -> "Clause":
        found = next(matching_spans(text[start:end], frozenset(value)), (0, 0))
        at = start + found[0]
        opening = max((mark.end() for mark in _CLAUSE_END.finditer(text, 0, at)), default=0)
        closing = _CLAUSE_END.search(text, start + found[1])
        return cls(text[opening:at], text[opening : closing.end() if closing else len(text)])

    def agrees_with(self, claim: str) -> bool:
        if _SUPPOSING.search(self.nearest) and not _HEDGE.search(claim):
            return False
        return denies(self.whole) if denies(claim) else not denies(self.nearest)

    @property
    def nearest(self) -> str:
        return _NEW_THOUGHT.split(self.before)[-1]

    @property
    def is_past(self) -> bool:
        return re.search(r"\b(?:I|we) used to\b", self.nearest, re.IGNORECASE) is not None

    def holder(self) -> set[str] | None:
        """None if it is about the speaker or no one. Else the other's names: none for "she"."""
        marks = [
            mark
            for mark in _HOLDER.finditer(self.whole)
            if mark.start() < len(self.before) and (not mark["named"] or telling(mark["named"]))
        ]
        if not marks or marks[-1]["self"]:
            return None
        last = marks[-1]
        # In "I took my sister to Rome" she is an object, and the speaker went to Rome as well.
        previous = marks[-2] if len(marks) > 1 else None
        if previous and previous["self"] and last["kin"]:
            between = self.whole[previous.end() : last.start()]
            if not re.search(r",|\b(?:and|that|think|know|heard|said|guess)\b", between):
                return None
        return content(" ".join(filter(None, last.group("kin", "called", "named"))))
