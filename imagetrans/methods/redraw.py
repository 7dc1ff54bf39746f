"""One-shot translation of shapes: find the pose, redraw as the target would, then paint.

Phase I learns from disguised target pictures alone. Phase II fits the source's own pose.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imagetrans.config import OSTConfig
from imagetrans.datasets import spread
from imagetrans.disguise import disguise
from imagetrans.ink import middle, move_back, outline, paint, to_ink
from imagetrans.layers import Stack, Unit, down, plain, up
from imagetrans.methods.base import Data, Losses, Method
from imagetrans.tensors import to_unit

MODEL_PIXELS = 2**21  # of target pictures kept to paint with: 2,048 at 32x32
NEIGHBOURS = 8


def conv(inputs: int, outputs: int) -> Unit:
    return Unit(nn.Conv2d(inputs, outputs, 3, 1, 1), outputs, 1)


class Redraw(Method):
    config: OSTConfig
    models: Tensor
    outlines: Tensor
    stride = 8
    local = False

    def __init__(self, config: OSTConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        w = config.width
        self.locator = Stack([Unit(down(1, 16), 16, 0)])
        self.locator.extend(Unit(down(c, 2 * c), 2 * c, 1) for c in (16, 32))
        self.locator.append(Unit(nn.Conv2d(64, 96, config.size // 8), 96, 1))
        self.locator.append(plain(nn.Conv2d(96, 6, 1)))
        self.drawer = Stack([Unit(down(1, w), w, 0)])
        for c in (w, 2 * w):
            self.drawer.extend([Unit(down(c, 2 * c), 2 * c, 1), conv(2 * c, 2 * c)])
        self.drawer.extend([plain(nn.Conv2d(4 * w, config.code, 1)), conv(config.code, 4 * w)])
        self.drawer.extend(Unit(up(2 * c, c), c, 0) for c in (2 * w, w))
        self.drawer.append(plain(up(w, 1)))
        shape = (max(1, MODEL_PIXELS // config.size**2), 3, config.size, config.size)
        self.register_buffer("models", torch.zeros(shape, dtype=torch.uint8))
        self.register_buffer("outlines", torch.zeros(shape[0], (config.size // 2) ** 2))

    def objectives(self) -> dict[str, list[str]]:
        return {"generator": self.named("")}

    def prepare(self, data: Data) -> None:
        size, kept = self.config.size, spread(data[0], len(self.models))
        start = (kept.shape[3] - size) // 2
        kept = kept[..., start : start + size, start : start + size]
        self.models.copy_(kept[torch.arange(len(self.models)) % len(kept)])
        self.outlines.copy_(outline(F.avg_pool2d(to_ink(to_unit(self.models)), 2)))

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        # The clearer of two pictures: a crowded one teaches the network to draw crowds.
        pair = torch.stack([to_ink(self.views(data[0])) for _ in range(2)])  # (2, N, 1, H, W)
        inside = (pair.clamp(min=0).square() * middle(pair[0])).sum((2, 3, 4), keepdim=True)
        clarity = inside / (pair.square().sum((2, 3, 4), keepdim=True) + 1e-6)
        # Only a clear gap counts, or a clean domain would lose its wide shapes.
        ink = torch.where(clarity[1] > 1.3 * clarity[0], pair[1], pair[0])
        pose = (torch.rand(len(ink), 6, device=ink.device) * 2 - 1) * self.config.warp
        return ink, pose, disguise(ink, pose, self.config.clutter)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        ink, pose, disguised = batch
        found = self.locate(disguised)
        drawn = self.drawer(move_back(disguised, found.detach()))
        weight = 0.1 + middle(ink)
        error = (weight * (drawn - ink.clamp(min=-0.2)).square()).mean() / weight.mean()
        return {"generator": {"pose": F.mse_loss(found, pose), "drawing": error}}

    def locate(self, ink: Tensor) -> Tensor:
        return self.locator(ink).flatten(1).float()

    def read(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Ink and its pose. Light on dark and dark on light are both tried, and the reading that
        the drawer changes less is kept."""
        ink = to_ink(pictures)
        both = torch.cat([ink, -ink])
        pose = self.locate(both)
        upright = move_back(both, pose)
        positive, negative = (outline(upright) * outline(self.drawer(upright))).sum(1).chunk(2)
        keep = (positive >= negative)[:, None]
        return torch.where(keep[..., None, None], ink, -ink), torch.where(keep, *pose.chunk(2))

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        drawn = self.drawer(move_back(*self.read(pictures))).float()
        drawn = drawn / drawn.amax((2, 3), keepdim=True).clamp(min=1e-3)
        return paint(drawn, to_unit(self.models[self.likeness(drawn).argmax(1)]))

    def likeness(self, drawn: Tensor) -> Tensor:
        """How alike each drawing and each kept target picture are: (N, models)."""
        return outline(F.avg_pool2d(drawn, 2)) @ self.outlines.T


class RedrawAdaptation(Redraw):
    """Phase II. The source owns one small layer: a correction to the pose that is found."""

    def __init__(self, config: OSTConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        self.correction = nn.Parameter(torch.zeros(6))

    def objectives(self) -> dict[str, list[str]]:
        return {"source": ["correction"]}

    def prepare(self, data: Data) -> None:
        """The models are phase I's."""

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        with torch.no_grad():
            return super().read(self.views(data[1]))

    def read(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        ink, pose = super().read(pictures)
        return ink, pose + self.correction

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        ink, pose = batch
        upright = move_back(ink, pose + self.correction)
        nearest = self.likeness(self.drawer(upright)).topk(min(NEIGHBOURS, len(self.models))).values
        terms = {
            "pose": self.locate(upright).square().mean(),  # nothing is left to correct
            "target": 1 - nearest.mean(),  # the drawing is like real target pictures
            "prior": self.correction.square().mean(),
        }
        return {"source": terms}
