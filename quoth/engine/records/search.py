"""What the `q` of a list or a selection matches: words, the starts of words, and names."""

from functools import cache
from typing import NamedTuple

import regex

from quoth.types.errors import InvalidInput
from quoth.types.records import DISTILLED_KINDS

from ..db import keyword_index
from ..db.sql import Where, either, every, where
from ..text.english import BASE_FORMS, FUNCTION_WORDS
from ..text.spelling import fold, normalize
from ..text.terms import required_terms

MAX_SEARCH_TERMS = 32
SHORTEST_START = 2
SHORTEST_ID = 8  # A record's id is often cut to this, as in a log.
LONGEST_NAME = 100  # SQLite limits the size of a pattern.
LONGEST_ENDING = 7  # That a stemmer takes off.

_STARRED = regex.compile(rf"(?<!\S)([^\s*]{{{SHORTEST_START},}})\*(?!\S)")
_EMPHASIS = regex.compile(r"(?<!\S)\*+[^\s*]")
_LAST_PART = regex.compile(
    r"(?r)(?:\d+(?:[.:]\d+)*|\p{Lu}?[\p{Ll}\p{Lo}\p{M}]+|\p{Lu}+)$"  # As the tokenizer cuts a word.
)
_BEYOND = "\U0010ffff"  # Sorts after whatever follows a start.
_SPEAKERS = """WITH RECURSIVE speakers (name) AS (
    SELECT '' UNION ALL SELECT (
        SELECT speaker FROM records WHERE speaker COLLATE NOCASE > name
        ORDER BY speaker COLLATE NOCASE LIMIT 1
    ) FROM speakers WHERE name IS NOT NULL)"""  # One step through the index for each name.


class Wanted(NamedTuple):
    """A term that a record must hold or, failing that, a word that begins with `start`."""

    term: str
    start: str = ""

    def stems(self) -> list[str]:
        """Terms are stems, so that of a word which begins so may be shorter, or end otherwise."""
        start = fold(self.start)
        found = [
            stem for form in BASE_FORMS if form.startswith(start) for stem in required_terms(form)
        ]
        for cut in range(max(2, len(start) - LONGEST_ENDING), len(start)):
            ending = "i" if start[cut] == "y" else "e" * (start[cut] in "aiou")
            found += [start[:cut], start[:cut] + ending]
        return [stem for stem in dict.fromkeys(found) if stem not in FUNCTION_WORDS]


def starts_in(q: str) -> list[str]:
    """The words that end in a star. Stars around words are Markdown, and ask for nothing."""
    return [] if _EMPHASIS.search(q) else _STARRED.findall(q)


def starred(q: str) -> str:
    """The query that asks for the start of each of its words."""
    return " ".join(f"{word}*" for word in q.replace("*", " ").split())


def matching(q: str, *, loose: bool, among_few: bool) -> Where:
    """One user's passages are quicker to read than a common word's postings for everyone."""
    holding = _read_in_record if among_few else _found_in_index
    words = either(every(map(holding, wanted)) for wanted in _readings(starred(q) if loose else q))
    if not loose:
        return words
    ways = [*_ids(q), *_names(q), words]
    return either(ways) if among_few else _any_of([_records(way) for way in ways])


def some_named(q: str, most: int) -> Where:
    """A few records for each id or name that a loose `q` matches. Only an id finds a fact."""
    said = where(f"r.kind NOT IN {DISTILLED_KINDS}")
    queries = map(_records, [*_ids(q), *(name & said for name in _names(q))])
    return _any_of(
        [Where(f"SELECT * FROM ({one.sql} LIMIT ?)", (*one.values, most)) for one in queries]
    )


def latest_worded(q: str, most: int) -> Where:
    """The records of the newest passages that may each hold all the words of a loose `q`."""
    queries = [
        keyword_index.latest_holding([_spellings(each) for each in wanted], most)
        for wanted in _readings(starred(q))
    ]
    return _any_of(queries) if queries else Where("0")


def _readings(q: str) -> list[tuple[Wanted, ...]]:
    """Capitals split a word, and "iPhone" must still find "iphone"."""
    readings = [_wanted(q), _wanted(q.lower())]
    if len(readings[0]) > MAX_SEARCH_TERMS:
        raise InvalidInput(f"must have at most {MAX_SEARCH_TERMS} different words", field="q")
    distinct = {tuple((term, fold(start)) for term, start in one): one for one in readings if one}
    return list(distinct.values())


def _wanted(q: str) -> tuple[Wanted, ...]:
    parts = (found[0] for word in starts_in(q) if (found := _LAST_PART.search(normalize(word))))
    starts = {tuple(required_terms(part)): part for part in parts}
    return tuple(Wanted(term, starts.get((term,), "")) for term in required_terms(q))


def _spellings(wanted: Wanted) -> dict[str, bool]:
    """Every term that may be of the wanted word, and whether it is only the start of one."""
    if not wanted.start:
        return {wanted.term: False}
    return dict.fromkeys([wanted.term, *wanted.stems()], False) | {fold(wanted.start): True}


def _found_in_index(wanted: Wanted) -> Where:
    if not wanted.start:
        return _any_of([keyword_index.records_holding(wanted.term)])
    queries = [keyword_index.records_holding(fold(wanted.start), prefix=True)]
    if not wanted.term.startswith(fold(wanted.start)):
        queries.append(keyword_index.records_holding(wanted.term))
    if stems := [stem for stem in wanted.stems() if stem != wanted.term]:
        stemmed = _any_of([keyword_index.records_holding(*stems)])
        queries.append(_records(stemmed & _spells(wanted.start)))
    return _any_of(queries)


def _read_in_record(wanted: Wanted) -> Where:
    found = [_has([wanted.term])]
    if wanted.start:
        found.append(_has([fold(wanted.start)], prefix=True))
        found.append(_has(wanted.stems()) & _spells(wanted.start))
    return either(found)


def _has(terms: list[str], *, prefix: bool = False) -> Where:
    has = either(keyword_index.has_term(term, prefix=prefix) for term in terms)
    sql = f"EXISTS (SELECT 1 FROM passages p WHERE p.record = r.pk AND {has.sql})"
    return where(sql, *has.values)


def _spells(start: str) -> Where:
    """GLOB is given both cases of each letter, since SQLite folds only those of ASCII."""
    letters = "".join(f"[{letter}{letter.swapcase()[0]}]" for letter in start)
    sql = "SELECT text GLOB ? FROM versions WHERE record = r.pk AND version = r.version"
    return where(sql, f"*{letters}*")


def _ids(q: str) -> list[Where]:
    ids, start = [where("r.external_id = ?", q.strip())], q.strip().lower()
    if len(start) >= SHORTEST_ID:
        ids.append(where("r.id BETWEEN ? AND ?", start, start + _BEYOND))
    return ids


def _names(q: str) -> list[Where]:
    name = q.strip()
    names = [where("r.session_id = ?", name), where("r.user_id = ?", name)]
    speaker = name.removesuffix("*")
    if SHORTEST_START <= len(speaker) <= LONGEST_NAME:
        typed = "".join(f"[{_written_as(letter)}]" for letter in " ".join(speaker.split()))
        named = f"{_SPEAKERS} SELECT name FROM speakers WHERE ' ' || name GLOB ?"
        names.append(where(f"r.speaker COLLATE NOCASE IN ({named})", f"*[- (_.@]{typed}*"))
    return names


def _written_as(letter: str) -> str:
    """What goes in a GLOB's brackets, for a letter in any case and with any accent."""
    if letter == "^":  # It would negate them if it came first.
        return _BEYOND + letter
    if not letter.isalpha():
        return letter
    plain = fold(letter)
    return letter + plain + plain.upper() + _accented().get(plain, "")


@cache
def _accented() -> dict[str, str]:
    forms: dict[str, str] = {}
    for letter in map(chr, (*range(0xC0, 0x500), *range(0x1E00, 0x2000))):
        forms[fold(letter)] = forms.get(fold(letter), "") + letter
    return forms


def _records(condition: Where) -> Where:
    return Where(f"SELECT r.pk FROM records r WHERE {condition.sql}", condition.values)


def _any_of(queries: list[Where]) -> Where:
    """One list of pks, which SQLite starts from. Joined by OR, they would make it read all."""
    values = (value for query in queries for value in query.values)
    return where(f"r.pk IN ({' UNION ALL '.join(query.sql for query in queries)})", *values)
