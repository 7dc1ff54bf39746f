"""What the `texture` presets of CD-GAN and OST share: settings, crops and content losses."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

from imagetrans.data.tensors import to_grey, to_unit
from imagetrans.methods.base import Data, Method
from imagetrans.networks.palette import AXES, describe, turn
from imagetrans.settings import Training

# The part of a preset that both methods have.
TEXTURE: dict[str, Any] = {
    "network": "texture",
    "tone": 1.5,
    "sharp": True,
    **{"size": 96, "width": 32, "blocks": 2, "batch": 2, "beta2": 0.99, "decay": True},
    **{"critic_width": 64, "critic_lr": 2e-3, "critic_muon": 0.01, "critic_momentum": 0.85},
    # A quicker generator outruns its critics, and paints whatever they last liked.
    **{"lr": 4e-4, "muon": 0.006},
}
PIXEL_CRITIC = {"critic_layers", "critic_norm", "diff_augment"}  # settings of the other critic


@dataclass(frozen=True)
class WithTexture(Training):
    """The settings of a method that has `--network texture`."""

    content: float = 0.12
    """texture: weight of keeping what the picture shows. Lower gives bolder strokes."""
    tone: float = 1.0
    """texture: weight of keeping the input's hues and its broad light and shade."""
    grey: float = 0.85
    """texture: the share of their pictures that the critics see in grey."""

    simplify: float = 0.0
    """texture: wipe out details of about this many pixels before painting."""
    sharp: bool = False
    """texture: by default, keep the strokes sharp when translating enlarges them."""

    def __post_init__(self) -> None:
        super().__post_init__()
        self.require("grey", self.grey <= 1, "at most 1")
        self.require("simplify", self.simplify <= 8, "at most 8")

    def unused(self) -> set[str]:
        if self.textured:
            return super().unused() | PIXEL_CRITIC | {"margin"}
        own = {field.name for field in fields(WithTexture)} - {f.name for f in fields(Training)}
        return super().unused() | own


def random_crops(method: Method, sets: Sequence[Tensor]) -> tuple[Tensor, Tensor]:
    """A crop of a random picture from each set of bytes, and the whole pictures' colours."""
    pixels = torch.stack([pictures[torch.randint(len(pictures), ())] for pictures in sets])
    crops = method.augmented(pixels)
    return crops, describe(turn(to_unit(pixels[..., ::4, ::4].to(crops.device)), AXES))


def calibration_crops(method: Method, data: Data) -> Tensor:
    """Crops from all domains, about half a million pixels in all."""
    each = max(1, min(64, 2**19 // method.config.size**2) // len(data))
    return random_crops(method, list(data) * each)[0]


def keeping_terms(
    config: WithTexture, output: Tensor, source: Tensor, features: tuple[Tensor, Tensor]
) -> dict[str, Tensor]:
    """The losses that tie a translation to its source. `features` are the deepest stage's."""
    deep = F.mse_loss(features[0].float(), features[1].float())
    change = F.avg_pool2d(output - source, 2)
    hues = (change - to_grey(change)).square().mean()
    shade = F.avg_pool2d(change, 8).square().mean()
    return {
        "content": config.content * (deep + 0.3 * edge_mismatch(output, source)),
        "tone": config.tone * (15 * hues + shade),
    }


def edge_mismatch(a: Tensor, b: Tensor) -> Tensor:
    """1 minus the structural similarity of edges, at 1/4 size, where strokes vanish."""
    edges = []
    for pictures in (a, b):
        grey = F.avg_pool2d(to_grey(pictures), 4)
        edges.append(torch.cat([grey.diff(dim=d).flatten(1) for d in (2, 3)], 1))
    first, second = edges
    energy = (first.square() + second.square()).mean(1)
    return (1 - (2 * (first * second).mean(1) + 1e-3) / (energy + 1e-3)).mean()


def lost_edges(output: Tensor, source: Tensor) -> Tensor:
    """The share of the source's edge energy, at 1/2 size, that the output lacks.

    Edges that the output adds cost nothing, so strokes stay free.
    """
    made, given = (
        torch.cat([grey.diff(dim=d).flatten(1) for d in (2, 3)], 1)
        for grey in (F.avg_pool2d(to_grey(pictures), 2) for pictures in (output, source))
    )
    lost = (given * (0.9 * given - made)).relu().mean(1)
    return (lost / (given.square().mean(1) + 2e-3)).mean()
