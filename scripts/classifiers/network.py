"""Fit one `Classifier`. Only fitting needs PyTorch."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import nn

from quoth.engine.statements.classifier import WORDS, Classifier, Floats, Head
from quoth.engine.statements.features import features

SUMMARY, HIDDEN = 48, 192
STEPS, BATCH, RATE, DECAY = 600, 128, 0.006, 0.4
WORD_DROPOUT, DROPOUT = 0.7, 0.35
VECTOR_SCALE = 8.0


def fit(
    texts: Sequence[str],
    labels: Sequence[int],
    vectors: Mapping[str, Floats],
    *,
    positive: int = 0,
) -> Classifier:
    """`vectors` are by model. Telling the first `positive` labels from the rest counts double."""
    torch.manual_seed(0)
    found = [features(text) for text in texts]
    counts = Counter(feature for each in found for feature in each)
    rows = {name: row for row, name in enumerate(sorted(f for f in counts if counts[f] > 1))}
    bags = [torch.tensor(sorted(rows[f] for f in each if f in rows)) for each in found]
    scales = torch.tensor([len(each) ** -0.5 for each in found])
    targets = torch.tensor(labels)
    inputs = {WORDS: torch.zeros(len(texts), 0)}
    inputs |= {model: torch.tensor(each) * VECTOR_SCALE for model, each in vectors.items()}
    table = nn.EmbeddingBag(len(rows), SUMMARY, mode="sum")
    nn.init.normal_(table.weight, std=0.02)
    heads = {name: _head(SUMMARY + each.shape[1], max(labels) + 1) for name, each in inputs.items()}
    weights = nn.ModuleList([table, *heads.values()]).parameters()
    optimizer = torch.optim.AdamW(weights, RATE, weight_decay=DECAY, fused=True)
    batches = -(-len(texts) // BATCH)
    epochs = -(-STEPS // batches)
    steps = epochs * batches
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, RATE, steps, pct_start=0.1)
    for _ in range(epochs):
        for batch in torch.randperm(len(texts)).split(BATCH):
            summary = _summarize(table, [bags[n] for n in batch.tolist()]) * scales[batch, None]
            optimizer.zero_grad()
            seen = {name: torch.cat([summary, inputs[name][batch]], 1) for name in heads}
            losses = [_loss(heads[name](seen[name]), targets[batch], positive) for name in heads]
            torch.stack(losses).sum().backward()  # type: ignore[no-untyped-call]
            optimizer.step()
            schedule.step()
    return Classifier(rows, _array(table.weight), {n: _export(head) for n, head in heads.items()})


def _head(inputs: int, outputs: int) -> nn.Sequential:
    first, last = nn.Linear(inputs, HIDDEN), nn.Linear(HIDDEN, outputs)
    return nn.Sequential(nn.Dropout(DROPOUT), first, nn.ReLU(), nn.Dropout(DROPOUT), last)


def _summarize(table: nn.EmbeddingBag, bags: list[torch.Tensor]) -> torch.Tensor:
    """Features are dropped at random, or a rare one would learn its sentence by heart."""
    rows = torch.cat(bags).long()
    starts = torch.tensor([0, *map(len, bags[:-1])]).cumsum(0)
    kept = nn.functional.dropout(torch.ones(len(rows)), WORD_DROPOUT)
    summary: torch.Tensor = table(rows, starts, per_sample_weights=kept)
    return summary


def _loss(logits: torch.Tensor, targets: torch.Tensor, positive: int) -> torch.Tensor:
    loss = nn.functional.cross_entropy(logits, targets)
    if not positive:
        return loss
    odds = logits[:, :positive].logsumexp(1) - logits[:, positive:].logsumexp(1)
    return loss + nn.functional.binary_cross_entropy_with_logits(odds, (targets < positive).float())


def _export(head: nn.Sequential) -> Head:
    first, first_bias, last, last_bias = map(_array, head.parameters())
    first[:, SUMMARY:] *= VECTOR_SCALE
    return Head(first.T, first_bias, last.T, last_bias)


def _array(weights: torch.Tensor) -> Floats:
    return np.array(weights.detach().numpy())
