"""Muon (Jordan et al. 2024) for convolutions. torch's own takes matrices only, in bf16."""

from collections.abc import Iterable
from functools import reduce
from typing import Any

import torch
from torch import Tensor

ITERATIONS = 4


def orthogonalise(matrix: Tensor) -> Tensor:
    """Move every singular value near 1, by the authors' Newton-Schulz polynomial."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    # Each iteration multiplies x by a polynomial in x @ x.T. Collecting those small square
    # factors, and applying them once, halves the work for a convolution's wide matrix.
    gram = x @ x.T
    factors: list[Tensor] = []
    for _ in range(ITERATIONS):
        if factors:
            gram = factors[-1] @ gram @ factors[-1]
        factors.append(torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315))
        factors[-1].diagonal().add_(3.4445)
    return reduce(torch.mm, reversed(factors)) @ x


class Muon(torch.optim.Optimizer):
    """Nesterov momentum whose update is orthogonalised, with a weight decay of 0.05."""

    def __init__(self, parameters: Iterable[Tensor], momentum: float) -> None:
        super().__init__([{"params": list(parameters)}], {"lr": 0.0, "momentum": momentum})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            rate, beta = group["lr"], group["momentum"]
            for weight in group["params"]:
                if weight.grad is None:
                    continue
                state = self.state[weight]
                if not state:
                    state["momentum"] = torch.zeros_like(weight)
                state["momentum"].lerp_(weight.grad, 1 - beta)
                # Channels last, as the weights lie in memory.
                ahead = weight.grad.lerp(state["momentum"], beta).movedim(1, -1)
                update = orthogonalise(ahead.flatten(1))
                weight.mul_(1 - 0.05 * rate).add_(
                    update.view(ahead.shape).movedim(-1, 1), alpha=-rate
                )
