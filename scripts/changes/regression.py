"""Logistic regression."""

import torch
from torch import Tensor

from quoth.engine.statements.classifier import Floats


def regress(seen: Tensor, targets: Tensor, penalty: float, *, balanced: bool = False) -> Floats:
    """A column of weights for each column of targets."""
    balance = (1 - targets.mean(0)) / targets.mean(0) if balanced else None
    loss = torch.nn.BCEWithLogitsLoss(reduction="sum", pos_weight=balance)
    weights = torch.zeros(seen.shape[1], targets.shape[1], requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=60, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimizer.zero_grad()
        total: Tensor = loss(seen @ weights, targets) + penalty * weights.square().sum()
        total.backward()  # type: ignore[no-untyped-call]
        return total

    optimizer.step(step)  # type: ignore[no-untyped-call]
    return weights.detach().numpy()
