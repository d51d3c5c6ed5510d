"""Invented histories, in which some topics change and others are only spoken of again."""

import random
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from benchmarks import labelled
from benchmarks.datasets import Corpus, Question, message
from quoth.engine.recall.index.arrays import Floats

from ..classifiers.examples import OTHERS, read
from .topics import Topic, remarks

ROUNDS = 3  # Each topic is in so many histories.
SIZES = ((1, 0), (4, 10), (8, 40), (10, 100), (12, 100), (14, 70))  # Topics, and other messages.
FIRST_TALK = (0, 0, 1, 2)  # Other messages of a new user.
OF_ANOTHER, PADDED, ABOUT_NOW = 0.4, 0.12, 0.15
MESSAGES_PER_SESSION = 5
SAME_TOPIC = 0.6
_FIRST_DAY = datetime(2026, 1, 5, 9, tzinfo=UTC)
_RELATIVES = [who.capitalize() for who in OTHERS if who.startswith("my ")]


class Shares(NamedTuple):
    """Of the topics, those that change, and those that are spoken of with no new value."""

    changed: float
    aside: float


USUAL, FIRST_DAYS = Shares(0.65, 0.5), Shares(0.35, 1)


def histories(topics: list[Topic], cosines: Floats) -> Iterator[Corpus]:
    """`cosines` are between topics. Two that are nearly one would give a person two homes."""
    chance = random.Random(0)
    talk = [(record["text"], record["role"]) for record in labelled.other_talk("fit")]
    talk += [(text, "user") for text in remarks()[::4]]
    asks = [text for text, kind in read("prompts") if kind == "general" and text.startswith("Wh")]
    # Or else a question at the end of a message would give away that it holds a value.
    asides = [text for topic in topics for text in topic.asides]
    talk += [(f"{text} {chance.choice(asks)}", "user") for text in asides[::2]]
    for _ in range(ROUNDS):
        waiting = chance.sample(range(len(topics)), len(topics))
        while waiting:
            count, others = chance.choice(SIZES)
            chosen: list[int] = []
            for number in waiting:
                if len(chosen) < count and (cosines[number, chosen] < SAME_TOPIC).all():
                    chosen.append(number)
            waiting = [number for number in waiting if number not in chosen]
            yield _history(chance, [topics[n] for n in chosen], chance.sample(talk, others), asks)
    yield from _first_days(chance, topics, talk, asks)


def _first_days(
    chance: random.Random, topics: list[Topic], talk: list[tuple[str, str]], asks: list[str]
) -> Iterator[Corpus]:
    """A new user's few messages, among which any remark is the nearest to the topic."""
    for topic in topics:
        for aside in topic.asides:
            others = chance.sample(talk, chance.choice(FIRST_TALK))
            yield _history(chance, [topic._replace(asides=[aside])], others, asks, FIRST_DAYS)


def _history(
    chance: random.Random,
    topics: list[Topic],
    talk: list[tuple[str, str]],
    asks: list[str],
    shares: Shares = USUAL,
) -> Corpus:
    said = [(chance.random(), f"talk{n}", *turn) for n, turn in enumerate(talk)]
    questions = []
    for n, topic in enumerate(topics):
        first, second = sorted([chance.random(), chance.random()])
        told = [(first, f"value{n}", chance.choice(topic.values))]
        if chance.random() < shares.changed:
            told.append((second, f"change{n}", chance.choice(topic.changes)))
        questions.append(_question(chance, topic, told[0][1], told[-1][1]))
        for place, text in enumerate(_asides(chance, topic, shares.aside)):
            told.append((chance.uniform(first, 1), f"aside{n}.{place}", text))
        for time, name, text in told:  # People tell their news on the way to asking something.
            padding = chance.sample(asks, chance.randint(1, 2)) if chance.random() < PADDED else []
            said.append((time, name, " ".join([text, *padding]), "user"))
    records = [
        message(name, text, role, f"s{n // MESSAGES_PER_SESSION}", _FIRST_DAY + timedelta(365 * at))
        for n, (at, name, text, role) in enumerate(sorted(said))
    ]
    return Corpus("en-topics", records, questions)


def _question(chance: random.Random, topic: Topic, first: str, last: str) -> Question:
    text = chance.choice(topic.questions)
    if chance.random() < ABOUT_NOW:
        text = text.replace("?", chance.choice((" now?", " these days?", " at the moment?")))
    return Question(text, "changed", frozenset([last]), _FIRST_DAY + timedelta(400), first)


def _asides(chance: random.Random, topic: Topic, share: float) -> Iterator[str]:
    if topic.asides and chance.random() < share:
        yield chance.choice(topic.asides)
    verb, _, rest = chance.choice(topic.changes).removeprefix("We ").partition(" ")
    if verb.endswith("ed") and chance.random() < OF_ANOTHER:
        yield f"{chance.choice(_RELATIVES)} {verb.lower()} {rest.replace(' my ', ' their ')}"
