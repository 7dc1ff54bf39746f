"""`--optimizer lasyn_adam` and `lasyn_muon`. Both also train plain Transformers."""

import math
from ast import literal_eval
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim import FairseqOptimizer, register_optimizer
from omegaconf import II
from torch import Tensor
from torch.optim.adamw import adamw

from lasyn.errors import InputError

MOMENTUM = 0.95
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al.'s quintic, applied five times
UPDATE_RMS = 0.2  # about Adam's, so that one rate and one decay serve both

HIDDEN = "lasyn_hidden"  # the `param_group` of the matrices that Muon orthogonalises
# Matrices with a row for each piece, position or tag. Muon suits none of them.
NOT_HIDDEN = ("embed", "output_projection", "adaptive_softmax", "fc_out", "latent.")


@dataclass
class AdamConfig(FairseqDataclass):
    """The flags of lasyn_adam."""

    adam_betas: str = field(default="(0.9, 0.98)", metadata={"help": "Adam's betas"})
    adam_eps: float = field(default=1e-8, metadata={"help": "Adam's epsilon"})
    weight_decay: float = field(default=0.0, metadata={"help": "decoupled weight decay"})
    lr: list[float] = II("optimization.lr")


@register_optimizer("lasyn_adam", dataclass=AdamConfig)
class FusedAdam(FairseqOptimizer):
    """torch's fused AdamW, which fairseq's own Adam predates."""

    def __init__(self, cfg: AdamConfig, params: Iterable[Tensor]) -> None:
        super().__init__(cfg)
        self._optimizer = self._build(list(params))

    def _build(self, params: list[Tensor]) -> torch.optim.Optimizer:
        return torch.optim.AdamW(params, fused=True, **self.optimizer_config)

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {
            "lr": self.cfg.lr[0],
            "betas": literal_eval(self.cfg.adam_betas),
            "eps": self.cfg.adam_eps,
            "weight_decay": self.cfg.weight_decay,
        }


@dataclass
class MuonConfig(AdamConfig):
    """The flags of lasyn_muon."""

    muon_bf16: bool = field(default=False, metadata={"help": "orthogonalise in bfloat16"})


@register_optimizer("lasyn_muon", dataclass=MuonConfig)
class FairseqMuon(FusedAdam):
    """`Muon` behind fairseq's interface."""

    @property
    def optimizer_config(self) -> dict[str, Any]:
        return {**super().optimizer_config, "bfloat16": self.cfg.muon_bf16}

    def _build(self, params: list[Tensor]) -> torch.optim.Optimizer:
        if not any(map(is_hidden_matrix, params)):
            raise InputError("--optimizer lasyn_muon finds no matrices in this model")
        return Muon(params, self.optimizer_config)


def mark_hidden_matrices(named_parameters: Iterable[tuple[str, Any]]) -> None:
    """Choose Muon's matrices by name. fairseq passes `param_group` on to its fp32 copies."""
    for name, parameter in named_parameters:
        if parameter.dim() == 2 and not any(part in name for part in NOT_HIDDEN):
            parameter.param_group = HIDDEN


def is_hidden_matrix(parameter: Tensor) -> bool:
    return getattr(parameter, "param_group", None) == HIDDEN


def orthogonalise(x: Tensor) -> Tensor:
    """Move the singular values of each matrix in (n, rows, columns) close to one."""
    if x.size(1) > x.size(2):
        return orthogonalise(x.mT).mT
    a, b, c = NEWTON_SCHULZ
    x = x / torch.linalg.matrix_norm(x, keepdim=True).clamp_min(1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Muon(torch.optim.Optimizer):
    """Orthogonalised momentum for the layers' matrices, and AdamW for the rest.

    torch's own Muon takes matrices one at a time and always in bfloat16, which most CPUs emulate.
    """

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            by_shape: dict[torch.Size | None, list[Tensor]] = defaultdict(list)
            for p in group["params"]:
                if p.grad is not None:
                    by_shape[p.shape if self._orthogonalises(p) else None].append(p)
            for shape, params in by_shape.items():
                (self._muon if shape else self._adam)(params, group)

    def _orthogonalises(self, p: Tensor) -> bool:
        # Release 0.1 chose Muon's parameters by shape, so a resumed one keeps the method that it
        # had. Its state tells which: only Adam's has a step count.
        return "step" not in self.state[p] if self.state[p] else is_hidden_matrix(p)

    def _slots(self, params: list[Tensor], name: str) -> list[Tensor]:
        for p in params:
            if name not in self.state[p]:
                self.state[p][name] = p.new_zeros(() if name == "step" else p.shape)
            # torch loads `step` onto the CPU, but the fused kernel needs it beside the parameter.
            self.state[p][name] = self.state[p][name].to(p.device)
        return [self.state[p][name] for p in params]

    def _muon(self, params: list[Any], group: dict[str, Any]) -> None:
        means = self._slots(params, "exp_avg")
        ahead = [
            p.grad.lerp(mean.lerp_(p.grad, 1 - MOMENTUM), MOMENTUM)  # Nesterov
            for p, mean in zip(params, means, strict=True)
        ]
        rate = group["lr"] * UPDATE_RMS * math.sqrt(max(params[0].shape))
        stacked = torch.stack(ahead)
        updates = orthogonalise(stacked.bfloat16() if group["bfloat16"] else stacked).to(stacked)
        for p, update in zip(params, updates, strict=True):
            p.mul_(1 - group["lr"] * group["weight_decay"]).sub_(update, alpha=rate)

    def _adam(self, params: list[Any], group: dict[str, Any]) -> None:
        adamw(
            params,
            [p.grad for p in params],
            self._slots(params, "exp_avg"),
            self._slots(params, "exp_avg_sq"),
            [],
            self._slots(params, "step"),
            fused=True,
            amsgrad=False,
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            lr=group["lr"],
            weight_decay=group["weight_decay"],
            eps=group["eps"],
            maximize=False,
        )
