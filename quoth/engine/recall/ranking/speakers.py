"""The speakers whom a query names."""

from dataclasses import dataclass

from ...text.english import FUNCTION_WORDS
from ...text.spelling import fold
from ...text.terms import terms
from ...text.word_classes import ROLE_NAMES
from ..index.view import View
from ..query import Query

MOST_SUBJECTS = 4
SHORTEST_NICKNAME = 3


@dataclass(frozen=True, slots=True)
class Subject:
    speaker: int
    terms: frozenset[str]
    """The query's terms that name them."""


def find_subjects(view: View, query: Query) -> list[Subject]:
    """In the order in which the query names them. Each has a permitted passage."""
    folded = fold(query.text)
    named = []
    for code, name in view.speakers.items():
        # Most names fail this test, which is far cheaper than finding their terms.
        if any(word[:SHORTEST_NICKNAME] in folded for word in map(fold, name.split())):
            found = _naming_terms(name, query)
            if found and (view.column("speaker") == code).any():
                named.append((min(map(query.terms.index, found)), -len(found), code, found))
    # "Ana Reis" means that Ana, and not the other one.
    named = [one for one in named if not any(one[3] < other[3] for other in named)]
    return [Subject(code, found) for *_, code, found in sorted(named)[:MOST_SUBJECTS]]


def _naming_terms(name: str, query: Query) -> frozenset[str]:
    parts = [term for term in terms(name) if term not in FUNCTION_WORDS and term not in ROLE_NAMES]
    if not parts:
        return frozenset()
    held = frozenset(parts).intersection(query.terms)
    if parts[0] in held or not held.isdisjoint(query.capitalized):
        return held
    return frozenset(
        term
        for term in query.capitalized.intersection(query.terms)
        if len(term) >= SHORTEST_NICKNAME and parts[0].startswith(term)
    )
