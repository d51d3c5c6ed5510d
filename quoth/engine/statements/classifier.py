"""Small classifiers: two for the sentences of a user, and two for prompts.

Words show person, tense and mood, and the sentence's vector shows meaning. Each classifier has a
head for words alone, and one for each embedding model that it was fitted to by
`python -m scripts.classifiers`.
"""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .features import describe
from .subjects import SUBJECTS

Floats = NDArray[np.float32]
Vector = NDArray[Any]  # Of any length and type: only its direction counts.

WEIGHTS = Path(__file__).parent / "weights"
WORDS = "words"  # The name of the head that needs no vector.
PROMPTS = ("request", "present", "past", "reported", "general", "chat")


class Head(NamedTuple):
    """One hidden layer, over the words' summary followed by the vector."""

    hidden: Floats
    hidden_bias: Floats
    output: Floats
    output_bias: Floats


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
        found, marks, direction, model = sample
        seen = self._sum(found) * len(found) ** -0.5 + self._sum(marks)
        head = self.heads[WORDS]
        if direction is not None and self.knows(model, len(direction)):
            seen, head = np.concatenate([seen, direction]), self.heads[model or WORDS]
        hidden = np.maximum(seen @ head.hidden + head.hidden_bias, 0)
        logits = hidden @ head.output + head.output_bias
        odds: Floats = np.exp(logits - logits.max())
        odds /= odds.sum()
        return odds

    def _sum(self, found: set[str]) -> Floats:
        rows = sorted([row for row in map(self.rows.get, found) if row is not None])
        total: Floats = np.add.reduce(self.table.take(rows, axis=0))
        return total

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
    chances = load("sentences").chances(Sample.of(text, vector, model))
    subjects = chances[: len(SUBJECTS)]
    lasting = min(float(subjects.sum()), 1.0)
    return Reading(lasting, subjects / max(lasting, 1e-30), float(chances[len(SUBJECTS)]))


def read_prompt(prompt: Sample) -> Floats:
    """The chance of each of `PROMPTS`."""
    return load("prompts").chances(prompt)


def read_needs(prompt: Sample) -> Floats:
    """For each of `SUBJECTS`, its share of what one should know of the user to meet a prompt."""
    return load("needs").chances(prompt)


def read_change(text: str) -> float:
    """The chance that it tells of a change, such as a move, a new job or a new value."""
    return float(load("changes").chances(Sample.of(text))[0])
