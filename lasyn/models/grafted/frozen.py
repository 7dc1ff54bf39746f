"""A frozen encoder-decoder of any supported family, built for fast inference.

B sentences of N positions, or S sentences with W hypotheses each. H heads of width e, width d.
Layers run on the n real places of that grid, end to end.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.backbone import Encoded, Seen
from lasyn.models.caches import Attend, KeyCache
from lasyn.models.grafted.output import OutputLayer
from lasyn.models.linear import Linear
from lasyn.models.packing import Packing
from lasyn.models.source_cache import PackedSource, PaddedSource, source_cache
from lasyn.text.vocabulary import Specials

Function = Callable[[Tensor], Tensor]
LONG = 64  # with more positions at once, torch's products beat the kernel's single queries


@dataclass(frozen=True)
class Attention:
    """An attention block. Its queries come out of `project` scaled for torch's attention."""

    norm: Function
    project: Linear  # to q|k|v, or only to q when attending to the source
    out: Linear
    source: Linear | None = None  # from the source to k|v


@dataclass(frozen=True)
class Layer:
    """An encoder layer, or with `cross` a decoder layer."""

    own: Attention
    cross: Attention | None
    norm: Function
    feed_forward: Function


@dataclass(frozen=True)
class Stack:
    """The encoder or the decoder."""

    embed: Callable[[Tensor, Tensor], Tensor]  # tokens, positions from 0 -> (..., d)
    layers: list[Layer]
    final_norm: Function
    heads: int
    head_width: int
    pre_norm: bool
    # T5's attention bias, from a key's position less the query's: (...) -> (H, ...)
    relative_bias: Function | None = None

    def run(
        self,
        x: Tensor,  # (n, d)
        attend: Attend,  # is given (n, q|k|v, H, e)
        attend_source: Attend | None = None,  # is given (n, H, e)
    ) -> Tensor:
        def own(index: int, block: Attention, x: Tensor) -> Tensor:
            projected = block.project(x).view(-1, 3, self.heads, self.head_width)
            return block.out(attend(index, projected).flatten(1))

        def cross(attend: Attend, index: int, block: Attention, x: Tensor) -> Tensor:
            query = block.project(x).view(-1, self.heads, self.head_width)
            return block.out(attend(index, query).flatten(1))

        for index, layer in enumerate(self.layers):
            x = self._block(x, layer.own.norm, partial(own, index, layer.own))
            if layer.cross and attend_source:
                inner = partial(cross, attend_source, index, layer.cross)
                x = self._block(x, layer.cross.norm, inner)
            x = self._block(x, layer.norm, layer.feed_forward)
        return self.final_norm(x)

    def _block(self, x: Tensor, norm: Function, inner: Function) -> Tensor:
        return inner(norm(x)).add_(x) if self.pre_norm else norm(inner(x).add_(x))

    def attend_all(self, mask: Tensor, real: Packing) -> Attend:
        """Self-attention among all positions, under `mask` (B or 1, 1, T or 1, T)."""
        if self.relative_bias:
            places = torch.arange(mask.size(3), device=mask.device)
            mask = mask + self.relative_bias(places - places[:, None])

        def attend(_: int, projected: Tensor) -> Tensor:
            query, keys, values = real.unpack(projected).permute(2, 0, 3, 1, 4)
            mixed = F.scaled_dot_product_attention(query, keys, values, mask)
            return real.pack(mixed.transpose(1, 2))

        return attend

    def source_cache(self, encoded: Encoded, padded: bool = False) -> PaddedSource | PackedSource:
        projections = [x.cross.source for x in self.layers if x.cross and x.cross.source]
        return source_cache(encoded, projections, self.heads, self.head_width, padded)


@dataclass(frozen=True, eq=False)
class FrozenModel:
    """A `Backbone`, with the output layer that belongs to it. V pieces."""

    encoder: Stack
    decoder: Stack
    logits: OutputLayer
    embeddings: Tensor  # (V, d) the decoder's
    specials: Specials
    max_source: int
    max_target: int

    @property
    def device(self) -> torch.device:
        return self.embeddings.device

    def encode(self, source: Tensor) -> Encoded:
        real = source != self.specials.pad
        x = self.encoder.embed(source, (real.cumsum(1) - 1).clamp_min_(0))
        mask = x.new_zeros(source.shape).masked_fill_(~real, -math.inf)[:, None, None]
        packing = Packing(real)
        states = self.encoder.run(packing.pack(x), self.encoder.attend_all(mask, packing))
        return Encoded(packing.unpack(states), mask)

    def decode(self, previous: Tensor, encoded: Encoded, seen: Seen | None = None) -> Tensor:
        lead = previous.new_tensor(self.specials.lead).expand(len(previous), -1)
        tokens = torch.cat([lead, previous], 1)
        length = tokens.size(1)
        x = self.decoder.embed(tokens, torch.arange(length, device=tokens.device))
        # The first piece is never padding, though some families start with the same id.
        real = (tokens != self.specials.pad).flip(1).cumsum(1).flip(1) > 0
        real[:, : lead.size(1) + 1] = True
        packing, causal = Packing(real), x.new_full((1, 1, length, length), -math.inf).triu_(1)
        source = self.decoder.source_cache(encoded, seen is not None or length > LONG)
        attends = self.decoder.attend_all(causal, packing), source.attention(packing, seen)
        return packing.unpack(self.decoder.run(packing.pack(x), *attends))[:, lead.size(1) :]

    def start(self, encoded: Encoded, beam: int) -> "FrozenStepper":
        stepper = FrozenStepper(self.decoder, encoded, beam)
        rows = torch.arange(len(encoded.states), device=self.device)
        for token in self.specials.lead:
            stepper(torch.full_like(rows, token)[:, None], rows)
        return stepper


class FrozenStepper:
    """The `Stepper` of a frozen model."""

    def __init__(self, decoder: Stack, encoded: Encoded, beam: int) -> None:
        self.decoder, self.position = decoder, 0
        self.source = decoder.source_cache(encoded)
        sizes = len(decoder.layers), decoder.heads, decoder.head_width
        # Room for nearly every output. Memory that is never written costs nothing.
        self.cache = KeyCache(encoded.states, beam, *sizes, 3 * encoded.mask.size(3) // 2 + 8)

    def keep_sentences(self, kept: Tensor) -> None:
        self.source.keep(kept)

    def __call__(self, tokens: Tensor, parents: Tensor) -> Tensor:
        decoder, bias = self.decoder, None
        if decoder.relative_bias:
            bias = decoder.relative_bias(torch.arange(-self.position, 1, device=tokens.device))
        real = self.cache.advance(parents.view_as(tokens), bias)
        x = decoder.embed(real.pack(tokens), tokens.new_tensor(self.position))
        self.position += 1
        states = decoder.run(x, self.cache.attend, self.source.attention(real))
        return real.unpack(states).flatten(0, 1)
