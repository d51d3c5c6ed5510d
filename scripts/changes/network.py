"""Fit one `Judge` to rivals whose answers are known."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from quoth.engine.recall.index.arrays import Array, Mask
from quoth.engine.recall.ranking.judges import Clues, Judge
from quoth.engine.recall.ranking.rivals import RIVALS
from quoth.engine.statements.classifier import Head

HIDDEN, NETWORKS = 24, 3
STEPS, BATCH, RATE, DECAY = 400, 64, 0.01, 0.7
LINKS, ANSWERS = 1.5, 0.5  # Their shares of the loss, beside that of the first place.
NOISE = 0.003
# In log-odds. A stale answer does more harm than a doubtful one in front of the true one.
BENEFIT_OF_DOUBT = 0.5


class Case(NamedTuple):
    clues: Clues
    values: Mask
    """The rivals that answer the question, now or once. The last of them is current."""


def fit(cases: list[Case]) -> Judge:
    """The mean of several networks, since each is swayed by where it starts."""
    torch.manual_seed(0)
    tensors = _stacked([case for case in cases if (case.values & case.clues.may_answer).any()])
    answers, follows = zip(*(_descend(tensors) for _ in range(NETWORKS)), strict=True)
    return Judge(_mean(answers, 0), _mean(follows, BENEFIT_OF_DOUBT))


def _descend(tensors: list[Tensor]) -> tuple[nn.Module, nn.Module]:
    own, shared = (tensor.shape[-1] for tensor in tensors[:2])
    answers, follows = _layers(own), _layers(2 * own + shared)
    weights = [*answers.parameters(), *follows.parameters()]
    optimizer = torch.optim.AdamW(weights, RATE, weight_decay=DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0, STEPS)
    for batch in torch.randint(len(tensors[0]), (STEPS, BATCH)):
        *clues, values = (tensor[batch] for tensor in tensors)
        optimizer.zero_grad()
        loss = _loss(*_chances(answers, follows, clues), values)
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        schedule.step()
    return answers, follows


def _chances(answers: nn.Module, follows: nn.Module, clues: list[Tensor]) -> tuple[Tensor, Tensor]:
    """As `Judge.chances`, for a batch that is padded with zeros."""
    own, shared, may_follow, may_answer = clues
    earlier, later = torch.broadcast_tensors(  # type: ignore[no-untyped-call]
        own[:, :, None], own[:, None]
    )
    odds = follows(torch.cat([earlier, later, shared], 3))[..., 0].masked_fill(~may_follow, -1e4)
    first = answers(own)[..., 0].masked_fill(~may_answer, -1e4)
    return first.softmax(1), (odds * (1 - torch.eye(RIVALS))).softmax(2)


def _loss(answers: Tensor, follows: Tensor, values: Tensor) -> Tensor:
    """The current value should end up first, and each value should lead to it."""
    current = values & (values.cumsum(1) == values.sum(1, keepdim=True))
    to_current = (follows * current[:, None]).sum(2)
    first = _surprise((answers * to_current).sum(1))
    links = (_surprise(to_current) * values).sum(1) / values.sum(1)
    return (first + LINKS * links + ANSWERS * _surprise((answers * values).sum(1))).mean()


def _surprise(chances: Tensor) -> Tensor:
    """Bounded, since some labels are wrong: a history may hold two topics that are nearly one."""
    return -(chances + NOISE).log()


def _stacked(cases: list[Case]) -> list[Tensor]:
    columns = zip(*((*clues, values) for clues, values in cases), strict=True)
    return [
        torch.tensor(np.array([_padded(array, sides) for array in column]))
        for column, sides in zip(columns, (1, 2, 2, 1, 1), strict=True)
    ]


def _padded(array: Array, sides: int) -> Array:
    return np.pad(array, [(0, RIVALS - len(array))] * sides + [(0, 0)] * (array.ndim - sides))


def _layers(inputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, 1))


def _mean(networks: Sequence[nn.Module], shift: float) -> Head:
    """One layer that holds the hidden units of them all."""
    parts = ([part.detach().numpy() for part in each.parameters()] for each in networks)
    first, first_bias, last, last_bias = zip(*parts, strict=True)
    output, bias = np.hstack(last).T / len(networks), np.mean(last_bias, axis=0) + np.float32(shift)
    return Head(np.vstack(first).T, np.hstack(first_bias), output, bias)
