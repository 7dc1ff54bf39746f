"""A frozen model's output layer, whole or over a shortlist. R rows, width d, V pieces."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.nn.functional as F
from torch import Tensor

from lasyn.models.kernels.products import FloatProduct, beats_torch
from lasyn.models.linear import Linear, Precision, make_linear
from lasyn.text.vocabulary import Vocabulary


@dataclass(frozen=True, eq=False)
class OutputLayer:
    """(..., d) -> (..., V). It is packed at its first use, which a shortlist may spare."""

    weight: Tensor  # (V, d) as stored
    bias: Tensor | None
    scale: float  # multiplies the input
    precision: Precision
    device: torch.device

    def __call__(self, x: Tensor) -> Tensor:
        return self._whole(x)

    @cached_property
    def _whole(self) -> Linear:
        return self.packed(slice(None))

    def packed(self, pieces: list[int] | slice) -> Linear:
        """The layer for these pieces alone."""
        weight, bias = self.weight[pieces], None if self.bias is None else self.bias[pieces]
        factor: Tensor | float = self.scale
        if self.precision == "int8":
            # A few columns have tiny weights and huge inputs, which use up the input's 8 bits.
            # Equal column sizes cut T5's error in this layer to a thirtieth.
            sizes = weight.float().square().sum(0).sqrt_().clamp_min_(1e-6)
            weight, factor = weight / sizes, sizes * self.scale
        linear = make_linear(weight, bias, self.precision, self.device)
        return lambda x: linear(x * factor)

    def plain(self, pieces: list[int]) -> Linear:
        """The same in fp32, for a few pieces that only one batch needs."""
        weight = self.weight[pieces].to(self.device, torch.float32) * self.scale
        bias = None if self.bias is None else self.bias[pieces].to(weight)
        if pieces and beats_torch(weight):
            return FloatProduct(weight, bias)
        return lambda x: F.linear(x, weight, bias)


def piece_letters(vocabulary: Vocabulary, size: int) -> list[str]:
    """What a piece shares with its other spellings: with a space or a capital, or without."""
    return [vocabulary.spelling(piece).strip().lower() for piece in range(size)]


class Shortlist:
    """The pieces of the target language. A sentence may also write those of its own source."""

    def __init__(self, pieces: Sequence[int], layer: OutputLayer, vocabulary: Vocabulary) -> None:
        specials = vocabulary.specials
        self.pieces = sorted({*pieces, specials.eos, specials.unk, *specials.never})
        self.listed, self.layer, self.vocabulary = set(self.pieces), layer, vocabulary

    @cached_property
    def logits(self) -> Linear:
        return self.layer.packed(self.pieces)

    @cached_property
    def _letters(self) -> list[str]:
        return piece_letters(self.vocabulary, len(self.layer.weight))

    @cached_property
    def _others(self) -> dict[str, list[int]]:
        found = dict[str, list[int]]()
        for piece, letters in enumerate(self._letters):
            if letters and piece not in self.listed:
                found.setdefault(letters, []).append(piece)
        return found

    def copied(self, source: Sequence[int]) -> set[int]:
        """The source's pieces in each of their spellings, as far as the list lacks them."""
        return {piece for each in source for piece in self._others.get(self._letters[each], ())}


class BatchShortlist:
    """The output layer for S sentences. It has C columns: the list, then all that they copy."""

    def __init__(
        self,
        shortlist: Shortlist,
        sources: Sequence[Sequence[int]],
        targets: Sequence[Sequence[int]] = (),  # given translations, whose pieces are needed too
    ) -> None:
        own, layer = list(map(shortlist.copied, sources)), shortlist.layer
        for pieces, target in zip(own, targets, strict=False):
            pieces |= set(target) - shortlist.listed
        copied = sorted(set().union(*own))
        self.pieces = torch.tensor(shortlist.pieces + copied, device=layer.device)  # (C,)
        self.listed, self.copied = shortlist.logits, layer.plain(copied)
        # A neighbour's pieces are ruled out, so that no sentence depends on its batch.
        foreign = [[piece not in each for piece in copied] for each in own]
        self.foreign = torch.tensor(foreign, dtype=torch.bool, device=layer.device)

    def __call__(self, states: Tensor, sentences: Tensor) -> Tensor:
        """(R, d), and each row's sentence (R,) -> (R, C)"""
        copied = self.copied(states).masked_fill_(self.foreign[sentences], -torch.inf)
        return torch.cat([self.listed(states), copied], 1)

    def columns(self, pieces: Tensor) -> Tensor:
        order = self.pieces.argsort()
        return order[torch.searchsorted(self.pieces[order], pieces)]
