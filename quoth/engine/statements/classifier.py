"""Small classifiers: two for the sentences of a user, two for prompts, and one for work.

Words show person, tense and mood, and the sentence's vector shows meaning. Each classifier has a
head for words alone, and one for each embedding model that it was fitted to by
`python -m scripts.classifiers`. That of changes has only the first, from `scripts.changes`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import waits
from .features import describe
from .subjects import SUBJECTS

Floats = NDArray[np.float32]
Vector = NDArray[Any]  # Of any length and type: only its direction counts.

WEIGHTS = Path(__file__).parent / "weights"
WORDS = "words"  # The name of the head that needs no vector.
READ_AT_ONCE = 32  # For more, BLAS would start threads.
PROMPTS = ("request", "present", "past", "reported", "general", "chat")


class Head(NamedTuple):
    """One hidden layer, over the words' summary followed by the vector."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats

    def chances(self, seen: Floats) -> Floats:
        """For one sample, or for a row of each."""
        hidden = np.maximum(seen.dot(self.hidden) + self.hidden_bias, 0)
        logits = hidden.dot(self.output) + self.output_bias
        odds: Floats = np.exp(logits - np.maximum.reduce(logits, axis=-1, keepdims=True))
        odds /= np.add.reduce(odds, axis=-1, keepdims=True)
        return odds


class Sample(NamedTuple):
    """What any classifier sees of a text, so that several can share the work."""

    features: set[str]
    outline: set[str]
    direction: Floats | None
    model: str | None

    @classmethod
    def of(cls, text: str, vector: Vector | None = None, model: str | None = None) -> "Sample":
        direction = None
        if vector is not None:
            direction = vector.astype(np.float32)
            direction /= max(float(direction @ direction) ** 0.5, 1e-12)
        return cls(*describe(text), direction, model)


@dataclass(frozen=True, slots=True)
class Classifier:
    rows: dict[str, int]
    table: Floats
    """A row for each feature."""
    heads: dict[str, Head]

    def chances(self, sample: Sample) -> Floats:
        seen, direction = self.summary(sample), sample.direction
        if direction is not None and self.knows(sample.model, len(direction)):
            return self.heads[sample.model or WORDS].chances(np.concatenate([seen, direction]))
        return self.heads[WORDS].chances(seen)

    def summary(self, sample: Sample) -> Floats:
        """Its features' rows, scaled by their number, and its outline's."""
        features, outline = self._rows_of(sample.features), self._rows_of(sample.outline)
        weights = np.empty(len(features) + len(outline), np.float32)
        weights[: len(features)], weights[len(features) :] = len(sample.features) ** -0.5, 1
        summed: Floats = weights.dot(self.table.take(features + outline, axis=0))
        return summed

    def _rows_of(self, names: set[str]) -> list[int]:
        """Sorted, so that their sum is rounded alike in every process."""
        return sorted([row for row in map(self.rows.get, names) if row is not None])

    def knows(self, model: str | None, dimensions: int) -> bool:
        head = self.heads.get(model or "")
        return head is not None and len(head.hidden) == self.table.shape[1] + dimensions

    def save(self, path: Path) -> None:
        step = np.abs(self.table).max() / 127
        arrays: dict[str, Any] = {
            f"{part}{n}": weights.astype(np.float16)
            for n, head in enumerate(self.heads.values())
            for part, weights in head._asdict().items()
        }
        names = np.frombuffer("\n".join(self.rows).encode(), np.uint8)
        table = np.rint(self.table / step).astype(np.int8)
        np.savez_compressed(
            path, features=names, table=table, step=step, heads=list(self.heads), **arrays
        )


@cache
def load(name: str) -> Classifier:
    with np.load(WEIGHTS / f"{name}.npz") as saved:
        names = saved["features"].tobytes().decode().split("\n")
        heads = {
            str(model): Head(*(saved[f"{part}{n}"].astype(np.float32) for part in Head._fields))
            for n, model in enumerate(saved["heads"])
        }
        table = saved["table"].astype(np.float32) * saved["step"]
    return Classifier({name: row for row, name in enumerate(names)}, table, heads)


class Reading(NamedTuple):
    lasting: float
    """The chance that the speaker says something lasting of themselves, or a standing wish."""
    subjects: Floats
    """If so, the chance of each of `SUBJECTS`."""
    cue: float
    """The chance that what follows is not the speaker's own, as after "My aunt wrote this"."""

    @property
    def subject(self) -> int:
        return int(self.subjects.argmax())


def read_sentence(text: str, vector: Vector | None = None, model: str | None = None) -> Reading:
    return _readings(load("sentences").chances(Sample.of(text, vector, model))[None])[0]


def read_sentences(texts: Sequence[str]) -> list[Reading]:
    """By their words. It is far quicker to read many together."""
    readings: list[Reading] = []
    for at in range(0, len(texts), READ_AT_ONCE):
        waits.give_way()
        known = load("sentences")
        seen = [known.summary(Sample.of(text)) for text in texts[at : at + READ_AT_ONCE]]
        readings += _readings(known.heads[WORDS].chances(np.array(seen)))
    return readings


def _readings(chances: Floats) -> list[Reading]:
    subjects, cues = chances[:, : len(SUBJECTS)], chances[:, len(SUBJECTS)].tolist()
    lasting = np.minimum(np.add.reduce(subjects, axis=1), 1)
    return [*map(Reading, lasting.tolist(), subjects / np.maximum(lasting, 1e-30)[:, None], cues)]


def read_prompt(prompt: Sample) -> Floats:
    """The chance of each of `PROMPTS`."""
    return load("prompts").chances(prompt)


def read_needs(prompt: Sample) -> Floats:
    """For each of `SUBJECTS`, its share of what one should know of the user to meet a prompt."""
    return load("needs").chances(prompt)
