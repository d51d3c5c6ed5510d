"""The classifier of wording that tells of a change.

It is a logistic regression over words. With so few examples, a network is too sure of itself.
"""

import re
from collections import Counter

import numpy as np
import torch

from benchmarks import labelled
from quoth.engine.statements.classifier import WORDS, Classifier, Head
from quoth.engine.statements.features import features

from ..classifiers import examples
from .regression import regress
from .topics import Topic

PENALTY = 0.12
EVERY = 4  # Of the other classifiers' sentences, one in so many is an example of no change,
_MAY_CHANGE = re.compile(  # unless it has one of these.
    r"(?i)\b(?:now|new|again|any ?more|no longer|these days|instead|used to|mov|switch|chang|quit"
    r"|left|gave up|given up|stopp|start|sold|swap|went|gone|got|just|finally|back|since|recently)"
)


def known(topics: list[Topic]) -> dict[str, bool]:
    """Whether each sentence tells of a change."""
    others = [text for text, _ in examples.read("statements", "remarks")[::EVERY]]
    others += [record["text"] for record in labelled.other_talk("fit") if record["role"] == "user"]
    labels = dict.fromkeys((text for text in others if not _MAY_CHANGE.search(text)), False)
    for topic in topics:
        labels |= dict.fromkeys(topic.values + topic.asides, False)
        labels |= dict.fromkeys(topic.changes, True)
    return labels | {text: label == "change" for text, label in examples.read("changes")}


def fit(labels: dict[str, bool]) -> Classifier:
    found = [features(text) for text in labels]
    counts = Counter(feature for each in found for feature in each)
    rows = {name: row for row, name in enumerate(sorted(f for f in counts if counts[f] > 1))}
    seen = torch.zeros(len(found), len(rows) + 1)
    for number, each in enumerate(found):
        seen[number, [rows[name] for name in each if name in rows]] = len(each) ** -0.5
    seen[:, -1] = 1  # For the bias.
    targets = torch.tensor([[float(label)] for label in labels.values()])
    weights = regress(seen.to_sparse(), targets, PENALTY, balanced=True)
    # One hidden unit carries the odds for, and the other the odds against.
    sides = np.array([[1, -1]], np.float32)
    head = Head(sides, weights[-1] * sides[0], np.eye(2, dtype=np.float32), np.zeros(2, np.float32))
    return Classifier(rows, weights[:-1], {WORDS: head})
