"""The loss's sums over the vocabulary, with a hand-written backward that keeps no N×V tensor.

P passes, N positions of which a chunk has n, Z tags, V pieces. A prime marks the other pass.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from lasyn.models.latent.head import Head, row_chunks


class VocabularySums(torch.autograd.Function):
    """Σ w[n, z] log S[n, z] + k Σ KL(P‖P′), where `weigh` gives the constants w.

    Also gives, without gradient, the second term, log S, and the positions that underflow in
    either pass, whose KL is left to the caller. Gradients are taken in the forward pass, while a
    chunk's exp(a) is still in cache.

    B cancels in log P - log P′ = δ[y] + u[z], with δ = a - a′ and u = log(π/S) - log(π′/S′).
    With m[z] the mean of δ under P(y|z), KL = Σ π (u + m), and the logit (z, y) gets the gradient
    P(y|z) (w + k π′ + k π (δ - m)) - k P′(y, z).

    An anchored π depends on log S too. Its caller takes log S as a constant, so the gradient of the
    whole loss's -Σ (w + tag_targets) log π, and of the KL, is added to w here.
    """

    @staticmethod
    def forward(
        ctx: Any,
        h: Tensor,  # (P, N, d)
        output: Tensor,
        b: Tensor,
        prior_logits: Tensor,  # (P, N, Z)
        head: Head,
        weigh: Callable[[slice, Tensor], Tensor],  # from log (π / S) of some positions
        tag_targets: Tensor,  # (N, Z) λ at the gold tag
        k: float,
        with_grad: bool,
    ) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        passes, narrow, exp_b = len(h), head.narrow, head.exp_b
        total, divergence, log_s = h.new_zeros(()), h.new_zeros(()), torch.empty_like(prior_logits)
        skipped = h.new_zeros(h.shape[:2], dtype=torch.bool)
        d_h, d_output, d_prior = map(torch.zeros_like, (h, output, prior_logits))
        d_exp_b, d_b = torch.zeros_like(b), torch.zeros_like(b)

        def add_product(into: Tensor, left: Tensor, right: Tensor) -> None:
            """into += leftᵀ right, summed over passes and positions in the wide type"""
            left, right = left.flatten(0, 1).to(narrow).T, right.flatten(0, 1).to(narrow)
            into.addmm_(left, right) if into.dtype == narrow else into.add_(left @ right)

        least = (256 if narrow == h.dtype else 512) // passes
        for rows in row_chunks(h.size(1), passes * len(output), h.device, least):
            states = h[:, rows].flatten(0, 1)
            *parts, unsafe = head.normalise(states)
            exp_a, shift, log_s[:, rows] = (x.unflatten(0, (passes, -1)) for x in parts)
            log_prior = head.log_prior(prior_logits[:, rows], log_s[:, rows])
            u = log_prior - log_s[:, rows]
            w = weigh(rows, u)
            total += (w * log_s[:, rows]).sum()
            inverse = (shift + head.b_shift - log_s[:, rows]).exp_()  # 1 / S: (P, n, Z)
            inverse.flatten(0, 1)[unsafe] = 0
            for_a = for_b = w
            if k:
                skipped[:, rows][unsafe // w.size(1), unsafe % w.size(1)] = True
                prior = k * log_prior.exp() * ~skipped[:, rows].any(0)[:, None]  # k π
                apart = (h[0, rows] - h[1, rows]).to(narrow) @ head.narrow_output.T  # δ: (n, V)
                tilted = exp_a * apart  # δ has the opposite sign in the second pass: see `sign`
                sign = h.new_tensor([1, -1])[:, None, None]
                mean = (tilted @ exp_b.T) * inverse * sign
                each = prior * (u - u.flip(0) + mean)
                divergence += each.sum()
                d_prior[:, rows] = _through_softmax(each + prior - prior.flip(0), log_prior)
                for_a = w + prior.flip(0) - prior * mean
                for_b = for_a - prior
            if not with_grad:
                continue
            if head.anchor:
                pull = _through_softmax(w + tag_targets[rows], log_prior)
                w, for_a, for_b = (
                    x.add(d_prior[:, rows] - pull, alpha=head.anchor) for x in (w, for_a, for_b)
                )
            add_product(d_exp_b, for_b * inverse, exp_a)
            d_a = ((for_a * inverse).to(narrow) @ exp_b).mul_(exp_a)  # (P, n, V)
            if k:
                add_product(d_exp_b, prior * inverse * sign, tilted)
                mix = (prior * inverse).to(narrow) @ exp_b  # k P(y) / exp(a)
                for this, other, direction in ((0, 1, 1), (1, 0, -1)):
                    d_a[this].addcmul_(tilted[this], mix[this], value=direction)
                    d_a[this].addcmul_(exp_a[other], mix[other], value=-1)
            for part in row_chunks(len(unsafe), b.numel(), h.device):
                some = unsafe[part]
                shares = w.flatten(0, 1)[some, :, None]
                d_logits = head.dense_logits(states[some]).softmax(-1) * shares
                d_a.flatten(0, 1)[some] = d_logits.sum(1).to(narrow)
                d_b += d_logits.sum(0)
            d_h[:, rows] = d_a @ head.narrow_output
            add_product(d_output, d_a, h[:, rows])
        ctx.save_for_backward(d_h, d_output, d_b.addcmul_(d_exp_b, exp_b), d_prior)
        others = divergence, log_s, skipped.any(0)
        ctx.mark_non_differentiable(*others)
        return total + divergence, *others

    @staticmethod
    def backward(ctx: Any, *grads: Tensor) -> tuple[Tensor | None, ...]:
        return (*(saved * grads[0] for saved in ctx.saved_tensors), *[None] * 5)


def _through_softmax(gradient: Tensor, log_prior: Tensor) -> Tensor:
    """From a gradient of log π to that of its logits."""
    return gradient - log_prior.exp() * gradient.sum(-1, keepdim=True)
