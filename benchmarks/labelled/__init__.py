"""Quoth's own question sets, which are model-written and model-labelled.

Weights are fitted on `fit`. `check` is only scored.
"""

import csv
import random
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Literal

from ..datasets import Corpus, Dataset, Question, load, message

Part = Literal["fit", "check"]

CHANGES = "Changed facts"
CHANGES_PER_HISTORY = 8
SESSIONS = 24
_FOLDER = Path(__file__).parent
_FIRST_DAY = datetime(2026, 1, 5, 9, tzinfo=UTC)


def everyday(part: Part) -> Dataset:
    """Short histories. Each name begins with its language."""
    return load(_FOLDER / part / "everyday.json")


def off_topic(part: Part) -> list[tuple[str, str]]:
    """Small talk and general questions, each after its language."""
    return [(row["language"], row["prompt"]) for row in rows(part, "off_topic.tsv")]


def tasks() -> list[tuple[str, str]]:
    """As `off_topic`, in English, with coding and other tasks. The thresholds were set on these."""
    lines = (_FOLDER / "fit" / "tasks.txt").read_text(encoding="utf-8").splitlines()
    return [("en", line) for line in lines if line and not line.startswith("#")]


def changes(part: Part, *, tuned: bool = False) -> Dataset:
    """Statements and their corrections, scattered through other talk and other changes.

    The `tuned` set was not fitted on, but the method was chosen by its scores.
    """
    pairs, talk = rows(part, "changes_tuned.tsv" if tuned else "changes.tsv"), other_talk(part)
    # The file runs by subject, so dealing it out keeps one person from having five homes.
    count = len(pairs) // CHANGES_PER_HISTORY
    corpora = [_history(n, pairs[n::count], talk) for n in range(count)]
    return Dataset(f"{CHANGES}, tuned on" if tuned else CHANGES, corpora, k=1)


def unchanged(changed: Dataset) -> Dataset:
    """The same histories without every other correction, so that its first statement stands."""
    corpora = []
    for corpus in changed.corpora:
        asked = corpus.questions[::2]
        gone = frozenset().union(*(question.evidence for question in asked))
        records = [record for record in corpus.records if record["external_id"] not in gone]
        questions = [
            Question(q.text, "unchanged", frozenset([q.outdated or ""]), q.now) for q in asked
        ]
        corpora.append(Corpus(corpus.name, records, questions))
    return Dataset(changed.name.replace("Changed", "Unchanged"), corpora, k=1)


def _history(number: int, pairs: list[dict[str, str]], talk: list[dict[str, Any]]) -> Corpus:
    chance = random.Random(number)
    said = [(f"t{n}", record["text"], record["role"]) for n, record in enumerate(talk)]
    starts = [n for n, (*_, role) in enumerate(said) if role == "user"]
    turns = [said[start:end] for start, end in zip(starts, [*starts[1:], None], strict=True)]
    sessions = [
        turns[n * len(turns) // SESSIONS : (n + 1) * len(turns) // SESSIONS]
        for n in range(SESSIONS)
    ]
    chance.shuffle(sessions)
    now, questions = _FIRST_DAY + timedelta(weeks=2 * SESSIONS), []
    for n, row in enumerate(pairs):
        places = sorted(chance.sample(range(SESSIONS), 2))
        for which, place in zip(("earlier", "later"), places, strict=True):
            turn = [(f"{which}{n}", row[which], "user")]
            sessions[place].insert(chance.randint(0, len(sessions[place])), turn)
        evidence = frozenset([f"later{n}"])
        questions.append(Question(row["question"], "changed", evidence, now, f"earlier{n}"))
    records = [
        message(name, text, role, f"s{n}", _FIRST_DAY + timedelta(weeks=2 * n, minutes=minute))
        for n, session in enumerate(sessions)
        for minute, turn in enumerate(session)
        for name, text, role in turn
    ]
    return Corpus(f"en-changes-{number}", records, questions)


def other_talk(part: Part) -> list[dict[str, Any]]:
    """The English histories without their evidence, which might contradict a change."""
    return [
        record
        for corpus in everyday(part).corpora
        if corpus.name.startswith("en-")
        for record in corpus.records
        if not any(record["external_id"] in question.evidence for question in corpus.questions)
    ]


def rows(part: Part, name: str) -> list[dict[str, str]]:
    with (_FOLDER / part / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
