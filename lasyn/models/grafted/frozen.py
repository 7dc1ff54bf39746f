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
from lasyn.models.caches import KeyCache, SourceKeys
from lasyn.models.grafted.output import OutputLayer
from lasyn.models.linear import Linear
from lasyn.models.packing import Packing
from lasyn.text.vocabulary import Specials

Function = Callable[[Tensor], Tensor]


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
        x: Tensor,  # (B, T, d); in a search, T counts hypotheses, which share the source's keys
        real: Packing,
        attend: Callable[[int, Tensor], Tensor],  # layer, (n, q|k|v, H, e) -> (n, H, e)
        source_keys: list[SourceKeys] | None = None,  # for each layer
        source_mask: Tensor | None = None,
        seen: Seen | None = None,
    ) -> Tensor:
        def own(index: int, block: Attention, x: Tensor) -> Tensor:
            projected = block.project(x).view(-1, 3, self.heads, self.head_width)
            return block.out(attend(index, projected).flatten(1))

        def cross(block: Attention, source: SourceKeys, x: Tensor) -> Tensor:
            query = real.unpack(block.project(x).view(-1, self.heads, self.head_width))
            query = query.transpose(1, 2)
            if seen is not None:
                seen.append((query, source.keys))
            mixed = source.attend(query, source_mask)
            return block.out(real.pack(mixed.transpose(1, 2)).flatten(1))

        x = real.pack(x)
        for index, layer in enumerate(self.layers):
            x = self._block(x, layer.own.norm, partial(own, index, layer.own))
            if layer.cross and source_keys:
                inner = partial(cross, layer.cross, source_keys[index])
                x = self._block(x, layer.cross.norm, inner)
            x = self._block(x, layer.norm, layer.feed_forward)
        return real.unpack(self.final_norm(x))

    def _block(self, x: Tensor, norm: Function, inner: Function) -> Tensor:
        return inner(norm(x)).add_(x) if self.pre_norm else norm(inner(x).add_(x))

    def attend_all(self, mask: Tensor, real: Packing) -> Callable[[int, Tensor], Tensor]:
        """Self-attention among all positions, under `mask` (B or 1, 1, T or 1, T)."""
        if self.relative_bias:
            places = torch.arange(mask.size(3), device=mask.device)
            mask = mask + self.relative_bias(places - places[:, None])

        def attend(_: int, projected: Tensor) -> Tensor:
            query, keys, values = real.unpack(projected).permute(2, 0, 3, 1, 4)
            mixed = F.scaled_dot_product_attention(query, keys, values, mask)
            return real.pack(mixed.transpose(1, 2))

        return attend

    def source_keys(self, encoded: Encoded) -> list[SourceKeys]:
        projections = [each.cross.source for each in self.layers if each.cross]
        real = Packing(encoded.mask[:, 0, 0] == 0)
        states = real.pack(encoded.states)
        return [
            SourceKeys.of(real.unpack(project(states)).unflatten(2, (2, self.heads, -1)))
            for project in projections
            if project
        ]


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
        return Encoded(self.encoder.run(x, packing, self.encoder.attend_all(mask, packing)), mask)

    def decode(self, previous: Tensor, encoded: Encoded, seen: Seen | None = None) -> Tensor:
        lead = previous.new_tensor(self.specials.lead).expand(len(previous), -1)
        tokens = torch.cat([lead, previous], 1)
        length = tokens.size(1)
        x = self.decoder.embed(tokens, torch.arange(length, device=tokens.device))
        # The first piece is never padding, though some families start with the same id.
        real = (tokens != self.specials.pad).flip(1).cumsum(1).flip(1) > 0
        real[:, : lead.size(1) + 1] = True
        packing, causal = Packing(real), x.new_full((1, 1, length, length), -math.inf).triu_(1)
        attend, keys = self.decoder.attend_all(causal, packing), self.decoder.source_keys(encoded)
        states = self.decoder.run(x, packing, attend, keys, encoded.mask, seen)
        return states[:, lead.size(1) :]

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
        self.source_keys, self.source_mask = decoder.source_keys(encoded), encoded.mask
        sizes = len(decoder.layers), decoder.heads, decoder.head_width
        # Room for nearly every output. Memory that is never written costs nothing.
        self.cache = KeyCache(encoded.states, beam, *sizes, 3 * encoded.mask.size(3) // 2 + 8)

    def keep_sentences(self, kept: Tensor) -> None:
        self.source_mask = self.source_mask[kept]
        self.source_keys = [each.keep(kept) for each in self.source_keys]

    def __call__(self, tokens: Tensor, parents: Tensor) -> Tensor:
        decoder, bias = self.decoder, None
        if decoder.relative_bias:
            bias = decoder.relative_bias(torch.arange(-self.position, 1, device=tokens.device))
        real = self.cache.advance(parents.view_as(tokens), bias)
        x = decoder.embed(tokens, tokens.new_tensor(self.position))
        self.position += 1
        states = decoder.run(x, real, self.cache.attend, self.source_keys, self.source_mask)
        return states.flatten(0, 1)
