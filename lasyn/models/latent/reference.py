"""The head as the paper writes it, with an N×Z×V tensor. For tests and benchmarks only."""

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.latent.loss import NO_TAG, Objective


def log_joint(
    h: Tensor,
    output: Tensor,
    tag_vectors: Tensor,
    prior_weight: Tensor,
    prior_bias: Tensor,
    table: Tensor | None = None,
    anchor: float = 0.0,
) -> Tensor:
    """log P(y, z): (N, Z, V)"""
    logits = (h[:, None] + tag_vectors) @ output.T
    if table is not None:
        logits = logits + table
    prior = F.linear(h, prior_weight, prior_bias)
    if anchor:
        prior = prior + anchor * logits.logsumexp(-1)
    return prior.log_softmax(-1)[..., None] + logits.log_softmax(-1)


def em_loss(
    joint: Tensor,
    words: Tensor,
    gold: Tensor,
    objective: Objective,
    table: Tensor | None = None,
    frozen: Tensor | None = None,
) -> Tensor:
    rows, tags, pieces = joint.shape
    true = joint[torch.arange(rows), :, words]
    known = (gold != NO_TAG).nonzero()[:, 0]
    gamma = frozen
    if gamma is None:
        gamma = true.detach().softmax(-1)
        gamma[known] *= 1 - objective.gold_share
        gamma[known, gold[known]] += objective.gold_share
    spread = (1 / tags if table is None else table.exp()) / pieces
    loss = -(1 - objective.smoothing) * (gamma * true).sum()
    loss = loss - objective.smoothing * (spread * joint).sum()
    return loss - objective.tag_weight * joint[known, gold[known]].logsumexp(-1).sum()
