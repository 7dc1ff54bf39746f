"""Putting sentences into batches."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol, TypeVar

import torch
from torch import Tensor

from lasyn.text.vocabulary import Specials

Key = TypeVar("Key")
BUDGET = 7500  # hypotheses times source pieces in one batch, which bounds memory at any beam
GPU_FACTOR = 20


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


def room(beam: int, device: torch.device) -> int:
    """The source pieces in one batch of a search."""
    return BUDGET * (GPU_FACTOR if device.type == "cuda" else 1) // beam


def in_batches(
    sources: Sequence[list[int]], beam: int, model: Placed
) -> Iterator[tuple[list[int], Tensor]]:
    """The places of each batch's sources, and those sources (B, N)."""
    for rows in by_length(dict(enumerate(map(len, sources))), room(beam, model.device)):
        yield rows, padded([sources[row] for row in rows], model)


def padded(rows: Sequence[Sequence[int]], model: Placed) -> Tensor:
    """(B, longest), padded on the right."""
    width, pad = max(map(len, rows)), model.specials.pad
    return torch.tensor([[*row, *[pad] * (width - len(row))] for row in rows], device=model.device)
