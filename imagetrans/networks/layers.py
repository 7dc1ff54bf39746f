"""Layers that the methods share. None of them mixes the pictures of a batch."""

from collections.abc import Iterable, Sequence
from typing import TypeVar, cast

import torch
import torch.nn.functional as F
from torch import Tensor, nn

EPS = 1e-5
PRIME = 2**31 - 1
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
        # With channels last, the CPU's quick kernel is batch norm, which over the pixels of one
        # picture is instance norm. It gets (H * W, C) rows: for (1, C, H, W) tensors with some
        # strides, torch computes a wrong gradient.
        pixels = x.permute(0, 2, 3, 1)  # (N, H, W, C)
        rows = pixels.flatten(0, 2).chunk(len(x)) if len(x) > 1 else [pixels.flatten(0, 2)]
        rows = [F.batch_norm(row, None, None, training=True, eps=EPS) for row in rows]
        normed = torch.cat(rows) if len(x) > 1 else rows[0]
        return normed.view(pixels.shape).permute(0, 3, 1, 2)


class Noise(nn.Module):
    """Uniform noise in [-1, 1] for each pixel of a batch: (N, 1, H, W).

    In training it is random. Otherwise it is a hash of the pixel's place, counted from `origin`,
    so that a picture always gets the same strokes: whole or in tiles, in torch or in ONNX.
    """

    def __init__(self) -> None:
        super().__init__()
        self.origin = 0, 0  # the row and column of a tile's corner

    def forward(self, pictures: Tensor) -> Tensor:
        count, _, height, width = pictures.shape
        if self.training:
            return torch.rand(count, 1, height, width, device=pictures.device) * 2 - 1
        y = torch.arange(height, device=pictures.device)[:, None] + self.origin[0]
        x = torch.arange(width, device=pictures.device) + self.origin[1]
        # Squaring modulo a prime scrambles; below 2**31, a square fits in 64 bits.
        value = (y * 1_540_483_477 + x * 668_265_263 + 374_761_393) % PRIME
        for _ in range(2):
            value = (value * value + 12_345) % PRIME
        return (value.float() * (2 / PRIME) - 1).expand(count, 1, -1, -1)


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
