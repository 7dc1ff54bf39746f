"""The M-step's loss. N positions, in P passes with different dropout: one, or two to compare."""

from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from lasyn.models.latent.fused_loss import VocabularySums
from lasyn.models.latent.head import Head, row_chunks

NO_TAG = -100  # a position whose gold tag is not known


@dataclass(frozen=True)
class Objective:
    """The weights of the loss's terms."""

    smoothing: float = 0.0  # ε
    tag_weight: float = 0.0  # λ
    gold_share: float = 0.0  # how much of each responsibility is moved to the gold tag
    consistency_weight: float = 0.0  # of the mean of both KL divergences between two passes


class Loss(NamedTuple):
    """A batch's loss, with what the logs and later M-steps need."""

    total: Tensor  # summed over positions, and a mean over passes
    terms: dict[str, Tensor]  # its parts, without gradient
    responsibilities: Tensor  # γ: (P, N, Z)
    log_joint: Tensor  # (N, Z) at the true word, in the first pass
    log_prior: Tensor  # (N, Z)


def one_hot(gold: Tensor, like: Tensor) -> Tensor:
    """(N,) -> (N, Z), all zero where the tag is not known"""
    return (gold[:, None] == torch.arange(like.size(-1), device=gold.device)).to(like)


def e_step(log_joint: Tensor, gold: Tensor, gold_share: float) -> Tensor:
    posterior = log_joint.softmax(-1)
    if not gold_share:
        return posterior
    share = (gold != NO_TAG)[:, None].to(posterior) * gold_share
    return posterior.lerp(one_hot(gold, posterior), share)


def em_loss(
    head: Head,
    h: Tensor,  # (P, N, d), padding left out
    words: Tensor,  # (N,)
    gold: Tensor,  # (N,) tag ids or NO_TAG
    objective: Objective,
    frozen: Tensor | None = None,  # γ of an earlier E-step; without it, one is made here
) -> Loss:
    h, passes = h.to(head.dtype), len(h)
    tags, pieces = head.b.shape
    prior_logits, word_logits = head.prior_logits(h), head.word_logits(h, words)
    tag_targets = objective.tag_weight * one_hot(gold, prior_logits)
    epsilon = objective.smoothing
    # Smoothing spreads mass evenly over words, and each word's share over its own tags.
    spread = torch.full_like(head.b, 1 / tags) if head.table is None else head.table.exp()
    spread_tags = spread.mean(1)  # (Z,)
    gamma = torch.empty_like(prior_logits) if frozen is None else frozen

    def weigh(rows: slice, ratio: Tensor) -> Tensor:
        if frozen is None:
            gamma[:, rows] = e_step(word_logits[:, rows] + ratio, gold[rows], objective.gold_share)
        return (1 - epsilon) * gamma[:, rows] + epsilon * spread_tags

    kl_weight, with_grad = objective.consistency_weight, torch.is_grad_enabled()
    sums, divergence, log_s, unsafe = VocabularySums.apply(
        h, head.output, head.b, prior_logits, head, weigh, tag_targets, kl_weight, with_grad
    )
    log_prior = head.log_prior(prior_logits, log_s)
    unnormalised = log_prior + word_logits  # log P(y, z) + log S
    word = sums - divergence - (1 - epsilon) * (gamma * unnormalised).sum()
    if epsilon:
        word = word - epsilon * (
            log_prior.sum((0, 1)) @ spread_tags
            + h.sum((0, 1)) @ (spread.sum(0) @ head.output) / pieces
            + passes * len(words) * (spread * head.b).sum() / pieces
        )
    if kl_weight:
        rows = unsafe.nonzero()[:, 0]
        for part in row_chunks(len(rows), head.b.numel(), h.device):
            dense = checkpoint(_dense_divergence, head, h[:, rows[part]], use_reentrant=False)
            divergence = divergence + kl_weight * dense
    terms = {"word": word, "tag": -(tag_targets * log_prior).sum(), "consistency": divergence}
    return Loss(
        torch.stack(list(terms.values())).sum() / passes,
        {name: term.detach() / passes for name, term in terms.items()},
        gamma,
        unnormalised[0].detach() - log_s[0],
        log_prior[0].detach(),
    )


def _dense_divergence(head: Head, h: Tensor) -> Tensor:
    """KL(P₁‖P₂) + KL(P₂‖P₁) in log space, for the rare rows that underflow: h is (2, U, d)"""
    one, two = map(head.dense_joint, h)
    return ((one.exp() - two.exp()) * (one - two)).sum()
