"""Fit the classifiers and write their weights. With `--check`, cross-validate them instead."""

import argparse
import zlib
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.embedding_cache import CachedEmbedder
from quoth.engine.embeddings.embedders import DEFAULT_MODEL, MULTILINGUAL_MODEL, Embedder
from quoth.engine.embeddings.embedding_jobs import load_embedder
from quoth.engine.statements.classifier import PROMPTS, WEIGHTS, Classifier, Sample
from quoth.engine.statements.subjects import SUBJECTS
from quoth.engine.statements.work import KINDS

from . import examples, network
from .examples import Example
from .lexicon import common_words

MODELS = (DEFAULT_MODEL, MULTILINGUAL_MODEL)
FOLDS = 4


@dataclass(frozen=True)
class Task:
    name: str
    labels: Sequence[str]
    known: list[Example]
    asks: list[Example]
    """With these, each example is also fitted in its variants."""
    knows_words: bool = False
    """It starts from the vectors of common words, which its examples are too few to teach."""
    by_grammar: bool = False
    """Each example is also fitted in disguise, with the vector of its true words."""
    by_words: bool = False
    """It is used where there are no vectors, so it gets no head for a model."""

    def fit(self, known: list[Example], embedders: list[Embedder]) -> Classifier:
        if self.asks:
            known = known + [new for one in known for new in examples.variants(one, self.asks)]
            known += examples.frames() + examples.prompts_as_remarks()
        texts, embedders = [one.text for one in known], [] if self.by_words else embedders
        copies = 1 + examples.DISGUISES * self.by_grammar
        return network.fit(
            texts + examples.disguised(texts) if self.by_grammar else texts,
            [self.labels.index(one.label) for one in known] * copies,
            {embedder.name: embedder.embed_passages(texts * copies) for embedder in embedders},
            common_words(CachedEmbedder(load_embedder(DEFAULT_MODEL))) if self.knows_words else {},
            positive=len(SUBJECTS) if self.asks else 0,
            cautious=self.by_grammar,
        )


def tasks() -> list[Task]:
    sentences, prompts = examples.read("statements", "remarks"), examples.read("prompts")
    remarks = sorted({one.label for one in sentences if not one.is_lasting} - {examples.CUE})
    asks = [one for one in prompts if one.label in ("request", "general") and one.text.isascii()]
    # A prompt may need several subjects, and is an example of each.
    needs = [Example(text, one) for text, some in examples.read("needs") for one in some.split()]
    # Most of these are not English. Fitted as remarks too, they would cost English statements.
    more = examples.read("more_prompts")
    every_prompt = sorted(prompts + more, key=lambda one: PROMPTS.index(one.label))
    return [
        Task("sentences", [*SUBJECTS, examples.CUE, *remarks], sentences, asks, knows_words=True),
        Task("prompts", PROMPTS, every_prompt, [], by_grammar=True),
        Task("needs", SUBJECTS, needs, [], knows_words=True),
        Task("work", KINDS, examples.work(), [], knows_words=True, by_grammar=True, by_words=True),
    ]


def check(task: Task, embedders: list[Embedder]) -> None:
    """How often each head gives a held-out example its label, and tells whether it lasts."""
    right: dict[str, list[tuple[bool, bool]]] = {}
    for fold in range(FOLDS):
        held = {one for one in task.known if zlib.crc32(one.text.encode()) % FOLDS == fold}
        fitted = task.fit([one for one in task.known if one not in held], embedders)
        for one in held:
            vectors = {each.name: each.embed_passages([one.text])[0] for each in embedders}
            for head in fitted.heads:
                chances = fitted.chances(Sample.of(one.text, vectors.get(head), head))
                lasts = chances[: len(SUBJECTS)].sum() > 0.5
                outcome = task.labels[int(chances.argmax())] == one.label, lasts == one.is_lasting
                right.setdefault(head, []).append(outcome)
    for head, outcomes in right.items():
        label, lasting = np.mean(outcomes, axis=0)
        whether = f", lasting or not {lasting:.3f}" if task.asks else ""
        print(f"{task.name}, {head}: label {label:.3f}{whether} (n={len(outcomes)})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true")
    parser.add_argument("--models", nargs="+", default=MODELS)
    parser.add_argument("--only", help="one classifier's name")
    options = parser.parse_args()
    embedders: list[Embedder] = [CachedEmbedder(load_embedder(name)) for name in options.models]
    for task in (one for one in tasks() if options.only in (None, one.name)):
        if options.check:
            check(task, embedders)
        else:
            task.fit(task.known, embedders).save(WEIGHTS / f"{task.name}.npz")


if __name__ == "__main__":
    main()
