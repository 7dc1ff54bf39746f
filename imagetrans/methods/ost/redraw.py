"""One-shot translation of shapes: find the pose, redraw as the target would, then paint.

Phase I learns from disguised target pictures alone. Phase II fits the source's own pose.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imagetrans.data.augment import chance
from imagetrans.data.datasets import spread
from imagetrans.data.tensors import to_unit
from imagetrans.methods.base import Data, Losses, Method
from imagetrans.methods.ost.config import OSTConfig
from imagetrans.methods.ost.disguise import blur, disguise
from imagetrans.methods.ost.ink import middle, move_back, outline, paint, to_ink
from imagetrans.networks.layers import Unit, down, up


def conv(inputs: int, outputs: int) -> Unit:
    return Unit(nn.Conv2d(inputs, outputs, 3, 1, 1), outputs, 1)


def peaked(ink: Tensor) -> Tensor:
    """Scale each picture's ink to a maximum of 1."""
    return ink / ink.amax((2, 3), keepdim=True).clamp(min=1e-3)


class Drawer(nn.Module):
    """Disguised ink to clean ink: a code for the whole shape, and a skip for its details."""

    def __init__(self, w: int, side: int, code: int) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.PixelUnshuffle(4), conv(16, w), conv(w, w))
        self.whole = nn.Sequential(
            *(Unit(down(w, 2 * w), 2 * w, 1), Unit(nn.Conv2d(2 * w, 4 * w, side), 4 * w, 1)),
            *(nn.Conv2d(4 * w, code, 1), Unit(nn.Conv2d(code, 4 * w, 1), 4 * w, 1)),
            *(Unit(nn.ConvTranspose2d(4 * w, w, side), w, 1), Unit(up(w, w), w, 0)),
        )
        self.last = nn.Sequential(conv(w, w), nn.Conv2d(w, 16, 3, 1, 1), nn.PixelShuffle(4))

    def forward(self, ink: Tensor) -> Tensor:
        details = self.first(ink)  # (N, w, H/4, W/4)
        return self.last(self.whole(details) + details)


class Redraw(Method):
    """Phase I: a locator that finds a shape's pose, and a drawer that restores it."""

    config: OSTConfig
    models: Tensor  # the exemplars as bytes, (M, 3, H, W); the name is a stored key
    outlines: Tensor  # (M, D): each exemplar's outline
    typical: Tensor  # (H, W): the exemplars' mean ink
    stride = 8
    local = False

    def __init__(self, config: OSTConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        w = config.width
        # Folding 4x4 pixels into channels is several times quicker than convolving one channel.
        side = config.size // 8
        self.locator = nn.Sequential(
            *(nn.PixelUnshuffle(4), conv(16, w // 2), Unit(down(w // 2, w), w, 1)),
            *(Unit(nn.Conv2d(w, 2 * w, side), 2 * w, 1), nn.Conv2d(2 * w, 7, 1)),
        )
        self.drawer = Drawer(w, side, config.code)
        shape = (config.exemplars, 3, config.size, config.size)
        self.register_buffer("models", torch.zeros(shape, dtype=torch.uint8))
        self.register_buffer("outlines", torch.zeros(shape[0], (config.size // 2) ** 2))
        self.register_buffer("typical", torch.zeros(shape[2:]))

    def objectives(self) -> dict[str, list[str]]:
        return {"generator": self.named("")}

    def prepare(self, data: Data) -> None:
        size, kept = self.config.size, spread(data[0], len(self.models))
        start = (kept.shape[3] - size) // 2
        kept = kept[..., start : start + size, start : start + size]
        self.models.copy_(kept[torch.arange(len(self.models)) % len(kept)])
        ink = torch.cat([to_ink(to_unit(part)) for part in self.models.split(256)])
        self.outlines.copy_(outline(F.avg_pool2d(ink, 2)))
        self.typical.copy_(ink.mean((0, 1)))

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        # Of two pictures, take the one with less clutter, or the network learns to draw clutter.
        pair = torch.stack([to_ink(self.views(data[0])) for _ in range(2)])  # (2, N, 1, H, W)
        inside = (pair.clamp(min=0).square() * middle(pair[0])).sum((2, 3, 4), keepdim=True)
        clarity = inside / (pair.square().sum((2, 3, 4), keepdim=True) + 1e-6)
        # Switch only for a large difference: wide shapes also score as cluttered.
        ink = torch.where(clarity[1] > 1.3 * clarity[0], pair[1], pair[0])
        pose = (torch.rand(len(ink), 6, device=ink.device) * 2 - 1) * self.config.warp
        sign = 1 - 2 * chance(ink, 0.3)
        return ink, pose, sign, disguise(ink, pose, self.config.clutter)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        ink, pose, sign, disguised = batch
        found, positive = self.locate(sign * disguised)
        # The drawer trains with half of the locator's error. With all of it, it learns to blur.
        drawn = self.drawer(move_back(disguised, (found.detach() + pose) / 2))
        weight = 0.1 + middle(ink)
        error = (weight * (drawn - ink.clamp(min=-0.2)).square()).mean() / weight.mean()
        polarity = 0.2 * F.softplus(-sign.flatten() * positive).mean()
        terms = {"pose": F.mse_loss(found, pose), "polarity": polarity, "drawing": error}
        return {"generator": terms}

    def locate(self, ink: Tensor) -> tuple[Tensor, Tensor]:
        """The pose (N, 6), and the logit (N,) that the subject is the positive ink."""
        found = self.locator(ink).flatten(1).float()
        return found[:, :6], found[:, 6]

    def read(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        """Ink and its pose. Light on dark and dark on light are both tried."""
        ink = to_ink(pictures)
        pose, positive = self.locate(torch.cat([ink, -ink]))
        keep = torch.ge(*positive.chunk(2))[:, None]
        as_given, negated = pose.chunk(2)
        return torch.where(keep[..., None, None], ink, -ink), torch.where(keep, as_given, negated)

    def translate(self, pictures: Tensor, weights: Tensor) -> Tensor:
        upright = move_back(*self.read(pictures))
        drawn = self.drawer(upright).float()
        # Where it is unsure, the drawer outputs the domain's mean shape. Subtract some of that,
        # and add the input's own strokes where they lie near the drawn ones.
        near = peaked(blur(drawn, drawn.new_full((1, 1, 1, 1), 1.5 * drawn.shape[3] / 32)).relu())
        drawn = peaked(drawn + near * upright - 0.25 * self.typical)
        likeness = outline(F.avg_pool2d(drawn, 2)) @ self.outlines.T  # (N, exemplars)
        return paint(drawn, to_unit(self.models[likeness.argmax(1)]))


class RedrawAdaptation(Redraw):
    """Phase II. The source owns one small layer: a correction to the pose that is found."""

    def __init__(self, config: OSTConfig, domains: Sequence[str]) -> None:
        super().__init__(config, domains)
        self.correction = nn.Parameter(torch.zeros(6))

    def objectives(self) -> dict[str, list[str]]:
        return {"source": ["correction"]}

    def prepare(self, data: Data) -> None:
        """The exemplars are phase I's."""

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        with torch.no_grad():
            return super().read(self.views(data[1]))

    def read(self, pictures: Tensor) -> tuple[Tensor, Tensor]:
        ink, pose = super().read(pictures)
        return ink, pose + self.correction

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        ink, pose = batch
        upright = move_back(ink, pose + self.correction)
        terms = {
            "pose": self.locate(upright)[0].square().mean(),  # an upright shape has pose 0
            "prior": 0.3 * self.correction.square().mean(),
        }
        return {"source": terms}
