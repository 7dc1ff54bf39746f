"""Scoring given translations in one pass, without a search."""

from collections.abc import Sequence

import torch
from torch import Tensor

from lasyn.models.backbone import Finished
from lasyn.models.latent.network import Network
from lasyn.models.latent.scores import log_mean
from lasyn.options import SearchOptions


@torch.no_grad()
def rescore(
    networks: Sequence[Network],
    source: Tensor,  # (B, S)
    target: Tensor,  # (B, T), padded on the right
    options: SearchOptions,
    gold: Tensor | None = None,  # (B, T) tags, to score by P(y|z)
) -> tuple[list[Finished], Tensor]:
    """What a free or gold search would report for `target`, and its posteriors (B, T, Z)."""
    joints, priors = zip(*(network.log_joint(source, target) for network in networks), strict=True)
    joint = log_mean(list(joints))
    scores, tags = joint.max(-1)
    if gold is not None:
        tags = gold.clamp_min(0)
        scores = (joint - log_mean(list(priors))).take_along_dim(tags[..., None], -1)[..., 0]
    elif options.latent_score != "joint":
        scores = joint.logsumexp(-1)
    lengths = (target != networks[0].backbone.specials.pad).sum(1)
    columns = [each.tolist() for each in (lengths, target, tags, scores)]
    found = [
        Finished(pieces[:n], row[:n], steps[:n], sum(steps[:n]) / n**options.lenpen)
        for n, pieces, row, steps in zip(*columns, strict=True)
    ]
    return found, joint.softmax(-1)
