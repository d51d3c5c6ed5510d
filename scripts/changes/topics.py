"""The labelled topics, and the projection under which a topic's sentences are close together."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch.nn import functional

from benchmarks import labelled
from quoth.engine.embeddings.embedders import Embedder
from quoth.engine.statements.classifier import Floats

from ..classifiers import examples
from .regression import regress

DIMENSIONS = 96
STEPS, TOPICS_PER_STEP, REMARKS_PER_STEP = 120, 96, 150
RATE, TEMPERATURE = 0.003, 0.07
PENALTY = 0.02  # Holds it near the model's own space, which knows the topics that are not here.
PROBE_PENALTY = 0.1


class Topic(NamedTuple):
    """One thing that can change, such as a home or a dose."""

    questions: list[str]
    values: list[str]
    changes: list[str]
    asides: list[str]
    """On the topic, with no new value."""


def read() -> list[Topic]:
    """A paragraph of a file is a topic. Its lines are `Topic`'s fields, each after its mark."""
    topics = []
    for path in sorted(Path(__file__).with_name("topics").glob("*.txt")):
        for paragraph in path.read_text(encoding="utf-8").strip().split("\n\n"):
            lines = {line[0]: line[2:].split(" | ") for line in paragraph.splitlines()}
            topics.append(Topic(*(lines.get(mark, []) for mark in "?=>~")))
    return topics


def cases() -> list[Topic]:
    """Other sentences, one of each kind to a topic, but for its asides."""
    with Path(__file__).with_name("cases.tsv").open(encoding="utf-8") as file:
        _, *rows = (line.rstrip("\n").split("\t") for line in file)
    rows += [[*row.values(), ""] for row in labelled.rows("fit", "changes.tsv")]
    return [Topic(*(text.split(" | ") if text else [] for text in row)) for row in rows]


def remarks() -> list[str]:
    """Talk that states nothing lasting."""
    return [text for text, _ in examples.read("remarks") if text.isascii()][::3]


def fit_projection(topics: list[Topic], embedder: Embedder) -> Floats:
    torch.manual_seed(0)
    said = [(text, n) for n, topic in enumerate(topics) for part in topic[:3] for text in part]
    vectors = torch.tensor(embedder.embed_passages([text for text, _ in said]))
    others = torch.tensor(embedder.embed_passages(remarks()))
    labels, identity = torch.tensor([n for _, n in said]), torch.eye(vectors.shape[1])
    change = torch.zeros_like(identity, requires_grad=True)
    optimizer = torch.optim.Adam([change], RATE)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for _ in range(STEPS):
        batch = torch.isin(labels, torch.randperm(len(topics))[:TOPICS_PER_STEP])
        seen = torch.cat([vectors[batch], others[torch.randperm(len(others))[:REMARKS_PER_STEP]]])
        loss = _loss(functional.normalize(seen @ (identity + change)), labels[batch])
        optimizer.zero_grad()
        (loss + PENALTY * change.square().sum()).backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
    full = identity + change.detach()
    *_, axes = torch.linalg.svd(functional.normalize(vectors @ full), full_matrices=False)
    return np.array((full @ axes[:DIMENSIONS].T).numpy())


def _loss(rows: torch.Tensor, labels: torch.Tensor) -> torch.Tensor:
    """Each sentence should be closer to the others of its topic than to any of the rest."""
    closeness = rows[: len(labels)] @ rows.T / TEMPERATURE
    same = functional.pad(labels[:, None] == labels, (0, len(rows) - len(labels)))
    rest = closeness.masked_fill(same, -1e4).logsumexp(1, keepdim=True)
    same = same & ~torch.eye(*same.shape, dtype=torch.bool)
    return ((functional.softplus(rest - closeness) * same).sum(1) / same.sum(1)).mean()


def fit_probes(topics: list[Topic], embedder: Embedder) -> Floats:
    """Two columns: the log-odds that a vector states any value, and that it is a new one."""
    values = [text for topic in topics for text in topic.values]
    changes = [text for topic in topics for text in topic.changes]
    others = [text for topic in topics for text in topic.asides] + remarks()
    vectors = torch.tensor(embedder.embed_passages(values + changes + others))
    targets = torch.tensor(
        [[1.0, 0]] * len(values) + [[1, 1]] * len(changes) + [[0, 0]] * len(others)
    )
    return regress(vectors, targets, PROBE_PENALTY)
