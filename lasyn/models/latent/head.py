"""The latent head in factored form. N positions, Z tags, V pieces, width d.

    log P(y|z) = a[y] + B[z, y] - log S[z]     a = h Wᵀ,  B = E Wᵀ + table,  S = exp(a) exp(B)ᵀ
    π = softmax(U h + c + anchor log S)

so no N×Z×V tensor is ever built. The head computes in at least fp32, except that
training may ask for the N×V tensors in bfloat16, which has fp32's range.
"""

import math
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.kernels.rows import LOG2_E, TopProducts, shifted_exp2_
from lasyn.models.products import Product

ANCHOR = "decoder.latent.anchor"  # stored weights may lack it, which means 0


def row_chunks(rows: int, width: int, device: torch.device, least: int = 1) -> Iterator[slice]:
    """Slices of rows that stay in a CPU's cache, or that are enough to fill a GPU."""
    size = max(least, (2**26 if device.type == "cuda" else 2**20) // width)
    return (slice(start, start + size) for start in range(0, rows, size))


def cutoff(dtype: torch.dtype) -> float:
    """Factors below this count as zero, as subnormal products are very slow on Intel's cores."""
    return torch.finfo(dtype).tiny ** 0.7


def cut_exp(x: Tensor) -> Tensor:
    """exp, in place, with zero for results below the cutoff."""
    return torch.threshold_(x.exp_(), cutoff(x.dtype), 0)


class Normalised(NamedTuple):
    """The exponentiated logits and each tag's normaliser. Tensors carry no gradient."""

    exp_a: Tensor  # (N, V) exp(a - shift)
    shift: Tensor  # (N, 1) each row's largest a
    log_s: Tensor  # (N, Z) exact, also in unsafe rows
    unsafe: Tensor  # (U,) rows where a product of exponentials underflows


class Head:
    """The prior over tags and the output layer, which together give P(y, z)."""

    def __init__(
        self,
        output: Tensor,  # W: (V, d)
        tag_vectors: Tensor,  # E: (Z, d)
        prior_weight: Tensor,  # (Z, d)
        prior_bias: Tensor,  # (Z,)
        table: Tensor | None = None,  # (Z, V) fixed log P̂(z|y), which ties tags to words
        anchor: float = 0.0,  # weight of log S in π; 1 when fine-tuned from a plain Transformer
        bfloat16: bool = False,
    ) -> None:
        self.anchor = anchor
        self.dtype = torch.promote_types(output.dtype, torch.float32)
        self.narrow = torch.bfloat16 if bfloat16 else self.dtype  # of N×V tensors
        self.output = output.to(self.dtype)
        self.prior_weight, self.prior_bias = prior_weight.to(self.dtype), prior_bias.to(self.dtype)
        self.table = None if table is None else table.to(self.dtype)
        self.b = tag_vectors.to(self.dtype) @ self.output.T  # (Z, V)
        if self.table is not None:
            self.b = self.b + self.table
        self.b_shift = self.b.detach().amax(1)  # (Z,)
        # Below this, a sum of exponentials may have lost terms that matter.
        self.floor = cutoff(self.dtype) * sum(self.b.shape) / torch.finfo(self.dtype).eps

    @classmethod
    def from_weights(cls, weights: Mapping[str, Tensor], bfloat16: bool = False) -> "Head":
        """A plain Transformer's weights give a head with one tag, which is a softmax."""
        output = weights["decoder.output_projection.weight"]
        if "decoder.latent.tag_vectors" not in weights:
            zero = output.new_zeros(1, output.size(1))
            return cls(output, zero, zero, zero[:, 0], bfloat16=bfloat16)
        stored = weights["decoder.latent.tag_vectors"]
        return cls(
            output,
            stored * math.sqrt(stored.size(1)),  # scaled like any fairseq embedding
            weights["decoder.latent.prior.weight"],
            weights["decoder.latent.prior.bias"],
            weights.get("decoder.latent.table"),
            float(weights.get(ANCHOR, 0)),
            bfloat16,
        )

    @cached_property
    def exp_b(self) -> Tensor:
        """(Z, V), each row scaled to a maximum of one; carries no gradient."""
        return cut_exp(self.b.detach() - self.b_shift[:, None]).to(self.narrow)

    @cached_property
    def exp_b_by_word(self) -> Tensor:
        return self.exp_b.T.contiguous()  # (V, Z)

    @cached_property
    def narrow_output(self) -> Tensor:
        return self.output.detach().to(self.narrow)

    @cached_property
    def to_words(self) -> Product:
        """(N, d) -> (N, V)"""
        return Product(self.narrow_output)

    @cached_property
    def sum_over_words(self) -> Product:
        """(N, V) -> (N, Z), weighted by `exp_b`."""
        return Product(self.exp_b_by_word.T)

    @cached_property
    def sum_over_tags(self) -> Product:
        """(N, Z) -> (N, V), weighted by `exp_b`."""
        return Product(self.exp_b_by_word)

    @cached_property
    def top_over_tags(self) -> TopProducts:
        return TopProducts(self.exp_b_by_word)

    @cached_property
    def b_by_word(self) -> Tensor:
        return self.b.T.contiguous()  # (V, Z)

    def prior_logits(self, h: Tensor) -> Tensor:
        """U h + c: (N, d) -> (N, Z)"""
        return F.linear(h, self.prior_weight, self.prior_bias)

    def log_prior(self, prior_logits: Tensor, log_s: Tensor) -> Tensor:
        return prior_logits.add(log_s, alpha=self.anchor).log_softmax(-1)

    def word_logits(self, h: Tensor, words: Tensor) -> Tensor:
        """a[y] + B[z, y] for one word at each position: (N, d), (N,) -> (N, Z)"""
        a = (h * F.embedding(words, self.output)).sum(-1, keepdim=True)
        return a + F.embedding(words, self.b_by_word)

    @torch.no_grad()
    def normalise(self, h: Tensor) -> Normalised:
        # Logits are taken in base 2, since exp2 is twice as fast as exp.
        exp_a = self.to_words((h * LOG2_E).to(self.narrow))
        shift = shifted_exp2_(exp_a).to(self.dtype) / LOG2_E
        s = self.sum_over_words(exp_a).to(self.dtype)
        log_s = s.log() + shift + self.b_shift
        unsafe = (s.amin(1) < self.floor).nonzero()[:, 0]
        for part in row_chunks(len(unsafe), self.b.numel(), h.device):
            log_s[unsafe[part]] = self.dense_logits(h[unsafe[part]]).logsumexp(-1)
        return Normalised(exp_a, shift, log_s, unsafe)

    def dense_logits(self, h: Tensor) -> Tensor:
        """(U, Z, V), for the rare rows that underflow."""
        return (h @ self.output.T)[:, None] + self.b

    def dense_joint(self, h: Tensor) -> Tensor:
        """log P(y, z) of rows that underflow, differentiable: (U, Z, V)"""
        logits = self.dense_logits(h)
        log_s = logits.logsumexp(-1)
        return logits + (self.log_prior(self.prior_logits(h), log_s) - log_s)[..., None]

    @torch.no_grad()
    def log_joint(self, h: Tensor, words: Tensor) -> tuple[Tensor, Tensor]:
        """log P(y, z) of one word at each position, and log π(z), without gradient: (N, Z) each"""
        h = h.to(self.dtype)
        parts = row_chunks(len(h), len(self.output), h.device, least=256)
        log_s = torch.cat([self.normalise(h[part]).log_s for part in parts])
        log_prior = self.log_prior(self.prior_logits(h), log_s)
        return log_prior + self.word_logits(h, words) - log_s, log_prior

    def log_marginal(self, h: Tensor) -> Tensor:
        """log P(y) of every word, differentiable: (N, V)"""
        h = h.to(self.dtype)
        a = h @ self.output.T
        exp_b = (self.b - self.b_shift[:, None]).exp() if self.b.requires_grad else self.exp_b
        shift = a.detach().amax(1, keepdim=True)
        s = (a - shift).exp() @ exp_b.T
        shifted = s.clamp_min(self.floor).log()  # log S, less both shifts
        log_prior = self.log_prior(self.prior_logits(h), shifted + self.b_shift)
        mix = log_prior - shifted - shift  # (N, Z)
        mix_shift = mix.detach().amax(1, keepdim=True)
        total = (mix - mix_shift).exp() @ exp_b  # (N, V)
        words = a + total.clamp_min(self.floor).log() + mix_shift
        unsafe = (torch.minimum(s.amin(1), total.amin(1)) < self.floor).nonzero()[:, 0]
        for part in row_chunks(len(unsafe), self.b.numel(), h.device):
            rows = unsafe[part]
            words = words.index_put((rows,), self.dense_joint(h[rows]).logsumexp(1))
        return words
