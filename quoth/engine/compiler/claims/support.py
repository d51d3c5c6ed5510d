"""Whether some words bear a claim out. These are tests of wording: they catch what a model made
up or gave to the wrong person, and cannot prove that it understood.
"""

import re

from ...text.english import FUNCTION_WORDS
from ...text.languages import is_english
from ...text.terms import terms
from . import lexicon

CLAUSE_END = re.compile(r"[.!?;](?=\s|$)|[\n。\uff01\uff1f]|\b(?:but|though|although|whereas)\b")
DENIAL = re.compile(
    rf"""n['\u2019]t\b(?!\ wait)|\b(?:not(?!\ only)|never|no(?![,.!])|cannot(?!\ wait)|without
    |neither|nor|stop(?:ped|s)?|gave\ up|avoids?|dislike[sd]?|hate[sd]?|detests?)\b
    |{lexicon.OTHER_DENIALS}""",
    re.IGNORECASE | re.VERBOSE,
)
_THE_USER = re.compile(lexicon.OTHER_USERS, re.IGNORECASE | re.VERBOSE)
_WORD = re.compile(r"\w+")
_FRAMING = frozenset(terms(lexicon.FRAMING))
_SAME = {term: found[0] for found in map(terms, lexicon.SYNONYMS.split("|")) for term in found}
_SMALL_WORDS = frozenset(terms(lexicon.OTHER_FUNCTION_WORDS))


def content(text: str) -> set[str]:
    """The text's terms, less function words, with synonyms made one."""
    found = terms(_THE_USER.sub(" user ", text))
    return {_SAME.get(term, term) for term in found if term not in FUNCTION_WORDS}


def telling(text: str) -> set[str]:
    """Its content, less the words that any fact may use, such as "user" and "likes"."""
    return content(text) - _FRAMING


def spellings(wanted: set[str]) -> frozenset[str]:
    """The terms that a text may use for these."""
    return frozenset(wanted | {term for term, meaning in _SAME.items() if meaning in wanted})


def specifics(text: str) -> set[str]:
    """Names and numbers, which no paraphrase brings in. A sentence's first word is not one."""
    words = [word for clause in CLAUSE_END.split(text) for word in _WORD.findall(clause)[1:]]
    numbers = {term for term in content(text) if term.isdigit()}
    return telling(" ".join(word for word in words if word[0].isupper())) | numbers


def mostly_in(wanted: set[str], found: set[str], share: float) -> bool:
    return len(wanted & found) >= share * len(wanted)


def found_in(text: str, known: set[str]) -> tuple[set[str], set[str]]:
    """The text's telling terms that are known, and those that are not.

    The stemmer cannot join "vivo" and "vive", so outside English an ending may differ.
    """
    wanted = telling(text)
    if is_english(text):
        return wanted & known, wanted - known
    wanted -= _SMALL_WORDS
    found = {term for term in wanted if term in known or any(_akin(term, k) for k in known)}
    return found, wanted - found


def denies(text: str) -> bool:
    return DENIAL.search(text) is not None


def names_someone(text: str) -> bool:
    return bool(specifics(text) or content(text) & content(f"{lexicon.PEOPLE} assistant"))


def _akin(one: str, other: str) -> bool:
    return len(one) >= 3 and other.startswith(one[: max(3, len(one) - 3)])
