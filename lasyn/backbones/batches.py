"""Putting sentences into batches."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol, TypeVar

import torch
from torch import Tensor

from lasyn.text.vocabulary import Specials

Key = TypeVar("Key")


class Placed(Protocol):
    """A model, as far as padding needs to know it."""

    @property
    def specials(self) -> Specials: ...

    @property
    def device(self) -> torch.device: ...


def by_length(lengths: Mapping[Key, int], pieces: int) -> Iterator[list[Key]]:
    """Batches of about `pieces` pieces and of like length, so that a batch's rows end together."""
    keys = sorted(lengths, key=lambda key: -lengths[key])
    while keys:
        size = max(1, pieces // lengths[keys[0]])
        yield keys[:size]
        keys = keys[size:]


def padded(rows: Sequence[Sequence[int]], model: Placed) -> Tensor:
    """(B, longest), padded on the right."""
    width, pad = max(map(len, rows)), model.specials.pad
    return torch.tensor([[*row, *[pad] * (width - len(row))] for row in rows], device=model.device)
