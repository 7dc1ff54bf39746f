"""One-shot translation of shapes: find the pose, redraw as the target would, then paint.

Phase I learns from disguised target pictures alone. Phase II fits the source's own pose.
"""

from collections.abc import Sequence

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imagetrans.augment import chance
from imagetrans.config import OSTConfig
from imagetrans.datasets import spread
from imagetrans.disguise import blur, disguise
from imagetrans.ink import middle, move_back, outline, paint, to_ink
from imagetrans.layers import Unit, down, up
from imagetrans.methods.base import Data, Losses, Method
from imagetrans.tensors import to_unit


def conv(inputs: int, outputs: int) -> Unit:
    return Unit(nn.Conv2d(inputs, outputs, 3, 1, 1), outputs, 1)


def peaked(ink: Tensor) -> Tensor:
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
    config: OSTConfig
    models: Tensor
    outlines: Tensor
    typical: Tensor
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
        ink = to_ink(to_unit(self.models))
        self.outlines.copy_(outline(F.avg_pool2d(ink, 2)))
        self.typical.copy_(ink.mean((0, 1)))

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        # The clearer of two pictures: a crowded one teaches the network to draw crowds.
        pair = torch.stack([to_ink(self.views(data[0])) for _ in range(2)])  # (2, N, 1, H, W)
        inside = (pair.clamp(min=0).square() * middle(pair[0])).sum((2, 3, 4), keepdim=True)
        clarity = inside / (pair.square().sum((2, 3, 4), keepdim=True) + 1e-6)
        # Only a clear gap counts, or a clean domain would lose its wide shapes.
        ink = torch.where(clarity[1] > 1.3 * clarity[0], pair[1], pair[0])
        pose = (torch.rand(len(ink), 6, device=ink.device) * 2 - 1) * self.config.warp
        sign = 1 - 2 * chance(ink, 0.3)
        return ink, pose, sign, disguise(ink, pose, self.config.clutter)

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        ink, pose, sign, disguised = batch
        found, positive = self.locate(sign * disguised)
        # Half of the locator's error is left in: all of it would teach the drawer to blur.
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
        # Where it is unsure, the drawer hedges towards the domain's mean shape. Take some of that
        # away, and put back the input's own strokes near those that were drawn.
        near = peaked(blur(drawn, drawn.new_full((1, 1, 1, 1), 1.5 * drawn.shape[3] / 32)).relu())
        drawn = peaked(drawn + near * upright - 0.25 * self.typical)
        likeness = outline(F.avg_pool2d(drawn, 2)) @ self.outlines.T  # (N, models)
        return paint(drawn, to_unit(self.models[likeness.argmax(1)]))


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
        terms = {
            "pose": self.locate(upright)[0].square().mean(),  # nothing is left to correct
            "prior": 0.3 * self.correction.square().mean(),
        }
        return {"source": terms}
