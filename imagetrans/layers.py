"""Layers that the methods share. None of them mixes the pictures of a batch."""

from collections.abc import Iterable, Sequence
from typing import TypeVar, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

EPS = 1e-5
Part = TypeVar("Part", bound=nn.Module)


class Norm(nn.Module):
    """Group normalisation without weights; one group a channel is instance normalisation.

    Tiling sets `measure` for one pass, so that every tile then uses the same `statistics`.
    """

    def __init__(self, groups: int) -> None:
        super().__init__()
        self.groups = groups
        self.measure = False
        self.statistics: tuple[Tensor, Tensor] | None = None

    def moments(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """The variance and the mean that apply to each channel: (N or 1, C, 1, 1)."""
        moments = self.statistics
        if self.measure or moments is None:
            grouped = x.unflatten(1, (self.groups, -1))  # (N, G, C/G, H, W)
            axes = (0, 2, 3, 4) if self.measure else (2, 3, 4)
            moments = torch.var_mean(grouped, axes, correction=0, keepdim=True)
        if self.measure:
            self.statistics = moments
        variance, mean = (
            m[:, :, 0].repeat_interleave(x.shape[1] // self.groups, 1) for m in moments
        )
        return variance, mean

    def forward(self, x: Tensor) -> Tensor:
        if self.measure or self.statistics is not None:
            variance, mean = self.moments(x)
            return (x - mean) * (variance + EPS).rsqrt()
        if self.groups < x.shape[1] or x.device.type != "cpu":
            return F.group_norm(x, self.groups, eps=EPS)
        # Batch norm over one picture's pixels is instance norm, and the CPU's only quick kernel
        # for it with channels last. As (1, C, H, W), some strides make its gradient wrong.
        pixels = x.permute(0, 2, 3, 1)  # (N, H, W, C)
        rows = pixels.flatten(0, 2).chunk(len(x)) if len(x) > 1 else [pixels.flatten(0, 2)]
        rows = [F.batch_norm(row, None, None, training=True, eps=EPS) for row in rows]
        normed = torch.cat(rows) if len(x) > 1 else rows[0]
        return normed.view(pixels.shape).permute(0, 3, 1, 2)


class Unit(nn.Module):
    """A convolution, a norm (unless `groups` is 0), a modulation and a LeakyReLU.

    A code of `code` numbers shifts each channel and, with `gain`, also scales it.
    """

    def __init__(
        self,
        conv: nn.Module,
        channels: int,
        groups: int,
        slope: float = 0.2,
        code: int = 0,
        gain: bool = True,
    ) -> None:
        super().__init__()
        self.conv, self.slope, self.gain = conv, slope, gain
        self.norm = Norm(groups) if groups else nn.Identity()
        self.modulation = nn.Linear(code, (1 + gain) * channels) if code else None
        if self.modulation is not None:
            nn.init.normal_(self.modulation.weight, std=0.05)
            nn.init.zeros_(self.modulation.bias)

    def forward(self, x: Tensor, code: Tensor | None = None) -> Tensor:
        x = self.norm(self.conv(x))
        if self.modulation is not None:
            shift = self.modulation(code)[..., None, None]  # (N, C or 2C, 1, 1)
            if self.gain:
                gain, shift = shift.chunk(2, 1)
                x = x * (1 + gain)
            x = x + shift
        return x if self.slope == 1 else F.leaky_relu(x, self.slope)


class Residual(nn.Module):
    """Two 3x3 convolutions with instance norm around a skip connection, as in CycleGAN."""

    def __init__(self, channels: int, slope: float, code: int = 0, gain: bool = False) -> None:
        super().__init__()
        self.first = Unit(same(channels, channels), channels, channels, slope, code, gain)
        self.second = Unit(same(channels, channels), channels, channels, 1, code * gain)

    def forward(self, x: Tensor, code: Tensor | None = None) -> Tensor:
        return x + self.second(self.first(x, code), code)


class Stack(nn.ModuleList):
    """Layers in sequence, each given the same code."""

    def forward(self, x: Tensor, code: Tensor | None = None) -> Tensor:
        for layer in self:
            x = layer(x, code)
        return x


def listed(parts: Iterable[Part]) -> Sequence[Part]:
    """A ModuleList whose items keep their type."""
    return cast(Sequence[Part], nn.ModuleList(parts))


def plain(conv: nn.Module) -> Unit:
    """A bare convolution that can stand in a Stack."""
    return Unit(conv, 0, 0, slope=1)


def same(inputs: int, outputs: int, kernel: int = 3) -> nn.Conv2d:
    # Zero padding paints a frame on pictures larger than the training ones.
    return nn.Conv2d(inputs, outputs, kernel, 1, kernel // 2, padding_mode="replicate")


def down(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 4, 2, 1)


def up(inputs: int, outputs: int, resize: bool = False) -> nn.Module:
    """Double the size by a fractionally strided convolution, or by a convolution and a resize."""
    if resize:
        return nn.Sequential(same(inputs, outputs), nn.Upsample(scale_factor=2, mode="bilinear"))
    return nn.ConvTranspose2d(inputs, outputs, 4, 2, 1)
