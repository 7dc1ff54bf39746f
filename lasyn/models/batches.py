"""Putting sentences into batches."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Protocol, TypeVar

import torch
from torch import Tensor

from lasyn.supervision import check_in, is_supervised
from lasyn.text.vocabulary import Specials

Key = TypeVar("Key")
BUDGET = 10_000  # hypotheses times source pieces in one batch, which bounds memory at any beam
GPU_FACTOR, USUAL_WIDTH = 20, 512
# Supervised work can be stopped only between two steps, so its batches are smaller. A step's time
# and memory grow with the hypotheses, however short their sources are.
SUPERVISED_PIECES, SUPERVISED_HYPOTHESES = 500, 120


class Placed(Protocol):
    """A model, as far as padding needs to know it."""

    @property
    def specials(self) -> Specials: ...

    @property
    def device(self) -> torch.device: ...


def by_length(lengths: Mapping[Key, int], pieces: int, factor: int = 1) -> Iterator[list[Key]]:
    """Batches of about `pieces` pieces and of like length, so that a batch's rows end together."""
    if is_supervised():
        pieces = min(pieces, SUPERVISED_PIECES * factor)
    keys = sorted(lengths, key=lambda key: -lengths[key])
    while keys:
        check_in()
        size = max(1, pieces // lengths[keys[0]])
        if size < len(keys) < 2 * size:  # a few rows alone would cost nearly a batch's time
            size = (len(keys) + 1) // 2
        yield keys[:size]
        keys = keys[size:]


def room(beam: int, device: torch.device, width: int = USUAL_WIDTH) -> int:
    """The source pieces in one batch of a search."""
    return BUDGET * batch_factor(device, width) // beam


def batch_factor(device: torch.device, width: int = USUAL_WIDTH) -> int:
    """A narrow model's caches leave room for more."""
    return (GPU_FACTOR if device.type == "cuda" else 1) * (1 + (2 * width <= USUAL_WIDTH))


def in_batches(
    sources: Sequence[list[int]], beam: int, model: Placed, width: int = USUAL_WIDTH
) -> Iterator[tuple[list[int], Tensor]]:
    """The places of each batch's sources, and those sources (B, N)."""
    lengths, pieces = list(map(len, sources)), room(beam, model.device, width)
    factor = batch_factor(model.device)
    if is_supervised():
        least = min(pieces // factor, SUPERVISED_PIECES) * beam // SUPERVISED_HYPOTHESES
        lengths = [max(each, least) for each in lengths]
    for rows in by_length(dict(enumerate(lengths)), pieces, factor):
        yield rows, padded([sources[row] for row in rows], model)


def padded(rows: Sequence[Sequence[int]], model: Placed) -> Tensor:
    """(B, longest), padded on the right."""
    width, pad = max(map(len, rows)), model.specials.pad
    return torch.tensor([[*row, *[pad] * (width - len(row))] for row in rows], device=model.device)
