"""Keeping calm areas calm: a bound on how far a painter may stray from a plain source.

Critics reward texture everywhere, and so turn a clear sky into cloth. The bound is part of the
generator, in training too, so the generator learns what to paint within it.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imagetrans.data.augment import greatest
from imagetrans.data.datasets import spread
from imagetrans.data.tensors import to_grey, to_unit

BLOCK = 32  # side of the squares in which a domain's calmest deviation is measured
CELL = 4  # the bound is worked out for squares of this side
NOISE = 1.2 / 127.5  # a sensor's and JPEG's activity, which earns no strokes
GRADED = 3.5 / 127.5  # the relief of a clear sky's gradient, which earns none either
SLOPE = 7.0  # how quickly the bound widens with the source's activity


def block_deviations(pictures: Tensor, side: int = BLOCK) -> Tensor:
    """The standard deviation of grey in each square: (N, 3, H, W) -> (N, squares)."""
    return F.unfold(to_grey(pictures), side, stride=side).std(1, correction=0)


def box(x: Tensor, side: int) -> Tensor:
    return F.avg_pool2d(x, side, 1, side // 2, count_include_pad=False)


def least(x: Tensor, side: int) -> Tensor:
    return -greatest(-x, side)


def detail_energy(pictures: Tensor) -> Tensor:
    """The mean square of fine detail around each cell: (N, 1, H/4, W/4). A gradient has none."""
    grey = F.avg_pool2d(to_grey(pictures), 2)
    return box(F.avg_pool2d((grey - box(grey, 5)).square(), 2), 3)


def activity(energy: Tensor) -> Tensor:
    """From `detail_energy`: the strength of detail in the calmest window that holds each cell.

    The calmest window keeps a sky calm right up to a roof.
    """
    return least(energy, 5).sqrt()


def relief(pictures: Tensor) -> Tensor:
    """As `activity`, for pictures' deviation of grey. It also sees soft shapes, such as clouds."""
    grey = F.avg_pool2d(to_grey(pictures), CELL)
    return least(box(grey.square(), 7) - box(grey, 7).square(), 7).relu().sqrt()


class Calm(nn.Module):
    """Scales a painter's change down wherever it exceeds the bound."""

    calmest: Tensor  # (domains,): the deviation in a typical picture's calmest square

    def __init__(self, share: float, domains: int, shapes: float, even_wash: bool) -> None:
        super().__init__()
        self.share, self.shapes, self.even_wash = share, shapes, even_wash
        self.register_buffer("calmest", torch.zeros(domains))

    def fit(self, data: Sequence[Tensor]) -> None:
        for domain, pixels in enumerate(data):
            sample = to_unit(spread(pixels, 100))
            deviations = block_deviations(sample, min(BLOCK, sample.shape[3]))
            self.calmest[domain] = deviations.amin(1).median()

    def wash(self, change: Tensor, energy: Tensor) -> Tensor:
        """The part of a change that is alike over a whole area, and so leaves it calm."""
        coarse = F.avg_pool2d(change, 2 * CELL)
        if self.even_wash:  # plain cells count most, or a dark shape would get a halo
            weight = 1 / (F.avg_pool2d(energy, 2) + 4 * NOISE**2)
            coarse = box(box(weight * coarse, 5), 7) / box(box(weight, 5), 7)
        else:
            coarse = box(box(coarse, 3), 5)
        return F.interpolate(coarse, scale_factor=2 * CELL, mode="bilinear")

    def forward(self, painted: Tensor, source: Tensor, weights: Tensor) -> tuple[Tensor, Tensor]:
        """The bounded pictures, and the mean squared excess that was removed."""
        with torch.autocast(source.device.type, enabled=False):
            floor = self.share * (weights * self.calmest).sum(1)[:, None, None, None]
            energy = detail_energy(source)
            bound = floor + SLOPE * (activity(energy) - NOISE).relu()
            if self.shapes:
                bound = bound + self.shapes * (relief(source) - GRADED).relu()
            change = painted - source
            wash = self.wash(change, energy)
            source, change = source + wash, change - wash
            size = (box(F.avg_pool2d(to_grey(change.square()), CELL), 3) + 1e-6).sqrt()
            gain = F.interpolate((bound / size).clamp(max=1), scale_factor=CELL, mode="bilinear")
            return source + gain * change, (size - bound).relu().square().mean()
