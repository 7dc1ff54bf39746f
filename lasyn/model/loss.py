"""The M-step's loss, with a hand-written backward that keeps no N×V tensor."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from lasyn.model.head import Head, row_chunks

NO_TAG = -100  # a position whose gold tag is not known


@dataclass(frozen=True)
class Objective:
    smoothing: float = 0.0  # ε
    tag_weight: float = 0.0  # λ
    gold_share: float = 0.0  # how much of each responsibility is moved to the gold tag


class Loss(NamedTuple):
    words: Tensor  # the smoothed expected -log P(y, z), summed over positions
    tags: Tensor  # λ times the prior's cross-entropy, summed
    responsibilities: Tensor  # γ: (N, Z)
    log_joint: Tensor  # (N, Z) at the true word
    log_prior: Tensor  # (N, Z)


def e_step(log_joint: Tensor, gold: Tensor, gold_share: float) -> Tensor:
    posterior = log_joint.softmax(-1)
    if not gold_share:
        return posterior
    one_hot = F.one_hot(gold.clamp_min(0), posterior.size(1)).to(posterior)
    return posterior.lerp(one_hot, (gold != NO_TAG)[:, None].to(posterior) * gold_share)


def em_loss(
    head: Head,
    h: Tensor,  # (N, d), padding left out
    words: Tensor,  # (N,)
    gold: Tensor,  # (N,) tag ids or NO_TAG
    objective: Objective,
    frozen: Tensor | None = None,  # γ of an earlier E-step; without it, one is made here
) -> Loss:
    h = h.to(head.dtype)
    tags, pieces = head.b.shape
    log_prior = head.log_prior(h)
    unnormalised = log_prior + head.word_logits(h, words)  # log P(y, z) + log S
    epsilon = objective.smoothing
    # Smoothing spreads mass evenly over words, and each word's share over its own tags.
    spread = torch.full_like(head.b, 1 / tags) if head.table is None else head.table.exp()
    spread_tags = spread.mean(1)  # (Z,)
    gamma = torch.empty_like(log_prior) if frozen is None else frozen

    def weigh(rows: slice, log_s: Tensor) -> Tensor:
        if frozen is None:
            gamma[rows] = e_step(unnormalised[rows] - log_s, gold[rows], objective.gold_share)
        return (1 - epsilon) * gamma[rows] + epsilon * spread_tags

    loss, log_s = _WeightedNormalisers.apply(
        h, head.output, head.b, head, weigh, torch.is_grad_enabled()
    )
    loss = loss - (1 - epsilon) * (gamma * unnormalised).sum()
    if epsilon:
        loss = loss - epsilon * (
            log_prior.sum(0) @ spread_tags
            + h.sum(0) @ (spread.sum(0) @ head.output) / pieces
            + len(h) * (spread * head.b).sum() / pieces
        )
    tag_loss = F.nll_loss(log_prior, gold, ignore_index=NO_TAG, reduction="sum")
    log_joint = unnormalised.detach() - log_s
    return Loss(loss, objective.tag_weight * tag_loss, gamma, log_joint, log_prior.detach())


class _WeightedNormalisers(torch.autograd.Function):
    """Σ w[n, z] log S[n, z], where `weigh` gives the constants w once it has seen log S.

    Gradients are taken in the forward pass, while a chunk's exp(a) is still in cache.
    """

    @staticmethod
    def forward(
        ctx: Any,
        h: Tensor,
        output: Tensor,
        b: Tensor,
        head: Head,
        weigh: Callable[[slice, Tensor], Tensor],
        with_grad: bool,
    ) -> tuple[Tensor, Tensor]:
        total, log_s = h.new_zeros(()), h.new_empty(len(h), len(b))
        d_h, d_output = torch.empty_like(h), torch.zeros_like(output)
        d_exp_b, d_b = torch.zeros_like(b), torch.zeros_like(b)
        for rows in row_chunks(len(h), len(output), h.device, least=256):
            exp_a, shift, log_s[rows], unsafe = head.normalise(h[rows])
            w = weigh(rows, log_s[rows])
            total += (w * log_s[rows]).sum()
            if not with_grad:
                continue
            ratio = w * (shift + head.b_shift - log_s[rows]).exp_()  # w / S: (n, Z)
            ratio[unsafe] = 0
            d_exp_b.addmm_(ratio.T, exp_a)
            d_a = (ratio @ head.exp_b).mul_(exp_a)  # Σ_z w P(y|z): (n, V)
            for part in row_chunks(len(unsafe), b.numel(), h.device):
                some = unsafe[part]
                d_logits = head.dense_logits(h[rows][some]).softmax(-1) * w[some, :, None]
                d_a[some] = d_logits.sum(1)
                d_b += d_logits.sum(0)
            torch.mm(d_a, output, out=d_h[rows])
            d_output.addmm_(d_a.T, h[rows])
        ctx.save_for_backward(d_h, d_output, d_b.addcmul_(d_exp_b, head.exp_b))
        ctx.mark_non_differentiable(log_s)
        return total, log_s

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        return (*(saved * grads[0] for saved in ctx.saved_tensors), None, None, None)


def consistency(head: Head, first: Tensor, second: Tensor) -> Tensor:
    """The mean of both KL divergences between two passes' P(y, z), summed over positions.

    B cancels in log P₁ - log P₂, which leaves one sum over words and one over tags.
    """

    def chunk(one: Tensor, two: Tensor) -> Tensor:
        (words_1, weights_1), (words_2, weights_2) = head.log_marginal(one), head.log_marginal(two)
        over_words = ((words_1.exp() - words_2.exp()) @ head.output) * (one - two)
        over_tags = (head.log_prior(one).exp() - head.log_prior(two).exp()) * (
            weights_1 - weights_2
        )
        return (over_words.sum() + over_tags.sum()) / 2

    first, second = first.to(head.dtype), second.to(head.dtype)
    parts = row_chunks(len(first), len(head.output), first.device, least=256)
    terms = [checkpoint(chunk, first[rows], second[rows], use_reentrant=False) for rows in parts]
    return torch.stack(terms).sum()
