"""The questions that most often come back empty or are voted down, grouped by meaning.

The work is bounded by the three limits below, however many runs there are. Nothing is stored, so
an erased run is gone from here as soon as it is gone from the file.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import apsw

from quoth.types.common import clock
from quoth.types.recall import Question
from quoth.types.runs import FailingQuestion, FailingQuestions, Phrasing

from ..embeddings.embedders import Embedder, can_read
from ..embeddings.embedding_jobs import query_vector
from ..recall.index.arrays import Floats
from ..recall.next_turn.follow_ups import asks_nothing
from ..recall.query import read_query
from ..recall.ranking.gist import Gist
from ..recall.ranking.meaning import direction_of
from ..text.terms import required_terms
from . import store as runs

SCANNED = 50_000  # Of the latest runs, for empty ones. Votes have an index.
MOST_RUNS = 2000  # Empty, and as many again that were voted down.
MOST_READINGS = 200  # Different wordings. Each costs an embedding.
READ_LENGTH = 300  # Characters, from the end: in a chat's query that is the last turn.
SHOWN_PHRASINGS = 10
SAME_COSINE = 0.65
SAME_WORDS = 0.5  # The share of two questions' words that both have.
MOST_SWAPPED = 2  # Where more words differ, the question has been put another way.
SYNONYM_COSINE = 0.75  # Of two words alone. "Mom" and "mother" pass, and "dog" and "cat" do not.
LIKELY = 0.5

_WORD = re.compile(r"\w+")
_ASKING = frozenset(required_terms("name called time date day kind type"))  # They name no subject.
_COLUMNS = """n.id, n.at, n.user, n.query, n.rating, n.reason,
    n.hits, iif(n.hits OR n.reason IS NOT NULL, NULL, (
        SELECT details FROM run_details WHERE run = n.pk))"""


class Failure(NamedTuple):
    run_id: str
    at: int
    user: int | None
    query: str
    rating: str | None
    reason: str | None
    is_empty: bool


class Failures(NamedTuple):
    runs: list[Failure]
    complete: bool


@dataclass(frozen=True, slots=True)
class _Wording:
    """Runs that asked in the same words, newest first, and what those mean."""

    runs: list[Failure]
    subject: frozenset[str]
    things: dict[str, str]
    """The terms of the subject that say what is asked about, each with its word."""
    direction: Floats | None
    is_small_talk: bool

    def likeness(self, other: "_Wording") -> float:
        """From 1 up, they are one question."""
        if self.direction is not None and other.direction is not None:
            return float(self.direction @ other.direction) / SAME_COSINE
        shared, either = self.subject & other.subject, self.subject | other.subject
        return len(shared) / (len(either) or 1) / SAME_WORDS

    def swaps(self, other: "_Wording") -> list[tuple[str, str]]:
        """The words that stand in for each other, if that is all that sets the two apart."""
        ours = [word for term, word in self.things.items() if term not in other.things]
        theirs = [word for term, word in other.things.items() if term not in self.things]
        is_swap = len(ours) == len(theirs) <= MOST_SWAPPED
        return list(zip(ours, theirs, strict=True)) if is_swap else []


def read(db: apsw.Connection, since: int) -> Failures:
    """What is tried in the dashboard counts only if voted down, or each replay would add to it."""
    floor = (db.execute("SELECT max(pk) FROM runs").get or 0) - SCANNED
    kinds = (
        "n.rating = 'down'",
        f"n.pk > {floor} AND NOT n.hits AND n.rating IS NOT 'down' AND n.via != 'dashboard'",
    )
    sql = "SELECT at >= ? FROM runs WHERE pk <= ? ORDER BY pk DESC LIMIT 1"
    found, complete = [], not db.execute(sql, (since, floor)).get
    for kind in kinds:
        sql = f"""SELECT {_COLUMNS} FROM runs n WHERE {kind} AND +n.at >= ? AND n.query != ''
            ORDER BY n.pk DESC LIMIT {MOST_RUNS}"""
        some = [_failure(*row) for row in db.execute(sql, (since,))]
        complete &= len(some) < MOST_RUNS
        found += some
    failed = [run for run in found if run.is_empty or run.rating == "down"]
    return Failures(sorted(failed, key=lambda run: -run.at), complete)


def grouped(failed: Failures, embedder: Embedder | None, limit: int) -> FailingQuestions:
    by_words = defaultdict(list)
    for run in failed.runs:
        by_words[tuple(_WORD.findall(run.query.casefold()))].append(run)
    asked = [same for same in by_words.values() if _down_votes(same) or not _is_idle(same)]
    asked.sort(key=lambda same: (not _down_votes(same), -len(same)))
    wordings = [_read(same, embedder) for same in asked[:MOST_READINGS]]
    failing = [one for one in wordings if _down_votes(one.runs) or not one.is_small_talk]
    groups = [_question(group) for group in _groups(failing, _synonyms(embedder))]
    groups.sort(key=lambda group: (group.runs, group.down_voted, group.last_at), reverse=True)
    counted = sum(group.runs for group in groups) + sum(map(len, asked[MOST_READINGS:]))
    complete = failed.complete and len(asked) <= MOST_READINGS
    return FailingQuestions(groups[:limit], len(groups), len(failed.runs) - counted, complete)


def _failure(*row: Any) -> Failure:
    """A chat's recall is `ok` on its profile alone, so only its details say if it found a fact."""
    *columns, hits, details = row
    is_empty = not hits and not (details and runs.unpack(details)["facts"])
    return Failure._make([*columns, is_empty])


def _down_votes(same: list[Failure]) -> int:
    return sum(run.rating == "down" for run in same)


def _is_idle(same: list[Failure]) -> bool:
    return asks_nothing(same[0].query, "") or any(run.rating == "up" for run in same)


def _read(same: list[Failure], embedder: Embedder | None) -> _Wording:
    text = same[0].query[-READ_LENGTH:]
    query = read_query(Question.model_construct(query=text))
    reader = embedder if embedder and can_read(embedder, text) else None
    vector = query_vector(reader, text) if reader else None
    gist = Gist(query, vector, reader.name if reader else None)
    direction = direction_of(vector) if vector is not None and gist.trust == 1 else None
    subject = frozenset(query.terms) - query.light or frozenset(query.terms)
    is_small_talk = gist.chat > LIKELY or (query.vague and gist.personal < LIKELY)
    worded = ((term, word) for word in _WORD.findall(text) for term in required_terms(word))
    things = {term: word.lower() for term, word in worded if term in subject - _ASKING}
    return _Wording(same, subject, things, direction, is_small_talk)


def _synonyms(embedder: Embedder | None) -> Callable[[str, str], bool]:
    @cache
    def meaning(word: str) -> Floats | None:
        if embedder and can_read(embedder, word) and not word.isdigit():
            return direction_of(query_vector(embedder, word))
        return None

    def are_synonyms(one: str, other: str) -> bool:
        ours, theirs = meaning(one), meaning(other)
        return ours is not None and theirs is not None and float(ours @ theirs) >= SYNONYM_COSINE

    return are_synonyms


def _groups(wordings: list[_Wording], synonyms: Callable[[str, str], bool]) -> list[list[_Wording]]:
    """Each joins the group whose first, most common wording it is most like, so none drifts.

    To a model, a question about a dog is much like the same about a cat. So a word that has been
    swapped for another must be its synonym.
    """
    groups: list[list[_Wording]] = []
    for wording in sorted(wordings, key=lambda wording: -len(wording.runs)):
        like = [group for group in groups if wording.likeness(group[0]) >= 1]
        for group in sorted(like, key=lambda group: -wording.likeness(group[0])):
            if all(synonyms(*swap) for swap in wording.swaps(group[0])):
                group.append(wording)
                break
        else:
            groups.append([wording])
    return groups


def _question(group: list[_Wording]) -> FailingQuestion:
    every = [run for wording in group for run in wording.runs]
    return FailingQuestion(
        phrasings=[_phrasing(wording.runs) for wording in group[:SHOWN_PHRASINGS]],
        runs=len(every),
        empty=sum(run.is_empty for run in every),
        nothing_to_search=sum(run.reason == "no_records" for run in every),
        down_voted=_down_votes(every),
        users=len({run.user for run in every}),
        last_at=clock.from_micros(max(run.at for run in every)),
    )


def _phrasing(same: list[Failure]) -> Phrasing:
    """A run that had records to search says most about why it failed."""
    shown = max(same, key=lambda run: (run.rating == "down", run.reason != "no_records", run.at))
    return Phrasing(shown.query, len(same), shown.run_id)
