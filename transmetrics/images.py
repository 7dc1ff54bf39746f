"""Content distance, style distance and KID, from a named pretrained network.

Figures from different networks or picture sizes cannot be compared.
"""

from dataclasses import dataclass

import timm
import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torchmetrics.image.kid import poly_kernel

from transmetrics.intervals import Estimate

DEFAULT_NETWORK = "resnet18.a1_in1k"


@dataclass(frozen=True)
class Features:
    """One row for each picture."""

    content: Tensor  # (N, C, h, w): the third stage, of unit length at each place
    style: Tensor  # (N, D): Gram matrices of the first three stages, each of unit length
    pooled: Tensor  # (N, C): the last stage

    def __getitem__(self, rows: Tensor | slice) -> "Features":
        return Features(self.content[rows], self.style[rows], self.pooled[rows])


class Extractor:
    """Features of (N, 3, H, W) pictures in [-1, 1], from a convolutional network in timm."""

    def __init__(self, name: str = DEFAULT_NETWORK, pretrained: bool = True) -> None:
        self.network: nn.Module = timm.create_model(name, pretrained, features_only=True).eval()
        settings = timm.data.resolve_model_data_config(self.network)
        self.mean, self.std = (torch.tensor(settings[k])[:, None, None] for k in ("mean", "std"))

    @torch.no_grad()
    def __call__(self, pictures: Tensor) -> Features:
        # The network halves five times, so small pictures are doubled first.
        side = min(max(2 * pictures.shape[3], 64), 224)
        content, style, pooled = [], [], []
        for batch in pictures.split(32):
            batch = F.interpolate(batch, (side, side), mode="bilinear", antialias=True)
            batch = ((batch + 1) / 2 - self.mean) / self.std
            stages = self.network(batch.contiguous(memory_format=torch.channels_last))
            content.append(F.normalize(stages[2], dim=1))
            grams = [(s.flatten(2) @ s.flatten(2).mT).flatten(1) for s in stages[:3]]
            style.append(torch.cat([F.normalize(gram, dim=1) for gram in grams], 1))
            pooled.append(stages[-1].mean((2, 3)))
        return Features(torch.cat(content), torch.cat(style), torch.cat(pooled))


def content_distance(outputs: Features, inputs: Features) -> Tensor:
    """How far each output is from its own input, from 0 to 4: (N,)."""
    return (outputs.content - inputs.content).square().sum(1).mean((1, 2))


def style_distance(outputs: Features, target: Features) -> Tensor:
    """How far each output's Gram matrices are from the target domain's mean ones: (N,)."""
    return (outputs.style - target.style.mean(0)).square().sum(1)


def kid(pairs: list[tuple[Tensor, Tensor]], resamples: int = 200, seed: int = 0) -> Estimate:
    """Kernel Inception distance, averaged over (generated, real) sets of pooled features.

    The 95% interval comes from the spread over random halves of the pictures, which has the same
    variance as the full estimate. A bootstrap would repeat pictures, and so bias the kernel.
    """
    random = torch.Generator().manual_seed(seed)
    draws = torch.zeros(1 + resamples, dtype=torch.float64)
    for fake, real in pairs:
        if min(len(fake), len(real)) < 4:
            raise ValueError("KID needs at least 4 generated and 4 real pictures")
        fake, real = fake.double(), real.double()
        xx, xy, yy = poly_kernel(fake, fake), poly_kernel(fake, real), poly_kernel(real, real)
        # Each column says which pictures take part; the first has them all.
        x, y = (halves(len(rows), resamples, random) for rows in (fake, real))
        between = (x * (xy @ y)).sum(0) / (x.sum(0) * y.sum(0))
        draws += (within(xx, x) + within(yy, y) - 2 * between) / len(pairs)
    value, margin = float(draws[0]), 1.96 * float(draws[1:].std())
    return Estimate(value, value - margin, value + margin)


def halves(count: int, resamples: int, random: torch.Generator) -> Tensor:
    ranks = torch.rand(count, resamples, generator=random).argsort(0)
    return torch.cat([torch.ones(count, 1), ranks < count // 2], 1).double()


def within(kernel: Tensor, members: Tensor) -> Tensor:
    """The mean kernel value between different members, for each column of `members`."""
    count = members.sum(0)
    total = (members * (kernel @ members)).sum(0) - kernel.diagonal() @ members
    return total / (count * (count - 1))
