"""Fit the classifier of sentences that tell of a change: python -m scripts.classifiers.changes

It is a logistic regression over words. With so few examples, a network is too sure of itself.
"""

import re
from collections import Counter

import numpy as np
import torch

from benchmarks import labelled
from quoth.engine.statements.classifier import WEIGHTS, WORDS, Classifier, Head
from quoth.engine.statements.features import features

from . import examples

PENALTY = 0.12
EVERY = 4  # Of the other classifiers' sentences, one in so many is an example of no change,
_MAY_CHANGE = re.compile(  # unless it has one of these.
    r"(?i)\b(?:now|new|again|any ?more|no longer|these days|instead|used to|mov|switch|chang|quit"
    r"|left|gave up|given up|stopp|start|sold|swap|went|gone|got|just|finally|back|since|recently)"
)


def known() -> dict[str, bool]:
    """Whether each sentence tells of a change."""
    others = [text for text, _ in examples.read("statements", "remarks")[::EVERY]]
    others += [record["text"] for record in labelled.other_talk("fit") if record["role"] == "user"]
    labels = dict.fromkeys((text for text in others if not _MAY_CHANGE.search(text)), False)
    for row in labelled.rows("fit", "changes.tsv"):
        labels |= {row["earlier"]: False, row["later"]: True}
    return labels | {text: label == "change" for text, label in examples.read("changes")}


def fit(labels: dict[str, bool]) -> Classifier:
    found = [features(text) for text in labels]
    counts = Counter(feature for each in found for feature in each)
    rows = {name: row for row, name in enumerate(sorted(f for f in counts if counts[f] > 1))}
    seen = torch.zeros(len(found), len(rows))
    for number, each in enumerate(found):
        seen[number, [rows[name] for name in each if name in rows]] = len(each) ** -0.5
    targets = torch.tensor(list(labels.values())).float()
    balance = (1 - targets.mean()) / targets.mean()
    loss = torch.nn.BCEWithLogitsLoss(reduction="sum", pos_weight=balance)
    layer = torch.nn.Linear(len(rows), 1)
    optimizer = torch.optim.LBFGS(layer.parameters(), max_iter=60, line_search_fn="strong_wolfe")

    def step() -> torch.Tensor:
        optimizer.zero_grad()
        total: torch.Tensor = loss(layer(seen)[:, 0], targets)
        total = total + PENALTY * layer.weight.square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimizer.step(step)  # type: ignore[no-untyped-call]
    table, bias = (part.detach().numpy() for part in layer.parameters())
    # One hidden unit carries the odds for, and the other the odds against.
    sides = np.array([[1, -1]], np.float32)
    head = Head(sides, bias * sides[0], np.eye(2, dtype=np.float32), np.zeros(2, np.float32))
    return Classifier(rows, table.T, {WORDS: head})


if __name__ == "__main__":
    torch.manual_seed(0)
    fit(known()).save(WEIGHTS / "changes.npz")
