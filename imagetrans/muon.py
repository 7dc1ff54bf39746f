"""Muon (Jordan et al. 2024) for convolutions. torch's own takes matrices only, in bf16."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor


def orthogonalise(matrix: Tensor) -> Tensor:
    """Move every singular value near 1, by the authors' Newton-Schulz polynomial."""
    if matrix.shape[0] > matrix.shape[1]:
        return orthogonalise(matrix.T).T
    x = matrix / (matrix.norm() + 1e-12)
    for _ in range(4):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x


class Muon(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], momentum: float, dtype: torch.dtype) -> None:
        self.dtype = dtype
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
                update = orthogonalise(ahead.flatten(1).to(self.dtype))
                weight.mul_(1 - 0.05 * rate).add_(
                    update.view(ahead.shape).movedim(-1, 1), alpha=-rate
                )
