"""The texture generator: a small U-Net with noise, whose layers a label scales and shifts.

It has no normalisation, so it treats a training crop, a whole picture and a tile alike. No layer
works at full resolution, which keeps it quick. Its outer layers and its inner ones are separate
modules, because OST gives each domain its own outer ones.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from imagetrans.networks.layers import Noise, Stack

STRIDE = 8
BORDER = 8  # pixels mirrored around a picture; the zero padding inside would paint a frame
LABEL_SCALE = 8.0  # makes the label's few weights learn as quickly as the convolutions


class Layer(nn.Module):
    """A convolution, each domain's scale and shift, and a LeakyReLU."""

    def __init__(
        self, inputs: int, outputs: int, domains: int, kernel: int = 3, stride: int = 1
    ) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, kernel, stride, 1, bias=False)
        self.modulation = nn.Linear(domains, 2 * outputs, bias=False)
        nn.init.kaiming_normal_(self.conv.weight, 0.2)
        nn.init.normal_(self.modulation.weight, std=0.02)

    def forward(self, x: Tensor, label: Tensor) -> Tensor:
        gain, shift = self.modulation(LABEL_SCALE * label)[..., None, None].chunk(2, 1)
        return F.leaky_relu(torch.addcmul(shift, self.conv(x), 1 + gain), 0.2)


class Block(nn.Module):
    """A residual block."""

    def __init__(self, channels: int, domains: int) -> None:
        super().__init__()
        self.first = Layer(channels, channels, domains)
        self.second = nn.Conv2d(channels, channels, 3, 1, 1, bias=False)

    def forward(self, x: Tensor, label: Tensor) -> Tensor:
        return torch.add(x, self.second(self.first(x, label)), alpha=0.5)


class NoiseInput(nn.Module):
    """Projects the noise of each `side` x `side` square of pixels to channels."""

    def __init__(self, side: int, channels: int, gain: float) -> None:
        super().__init__()
        self.side, self.gain = side, gain
        self.projection = nn.Linear(side * side, channels, bias=False)

    def forward(self, noise: Tensor) -> Tensor:
        squares = F.pixel_unshuffle(noise, self.side).permute(0, 2, 3, 1)
        return self.gain * self.projection(squares).permute(0, 3, 1, 2)


class Outer(nn.Module):
    """The layers near the pixels, at 1/2 and 1/4 of the picture's size."""

    def __init__(self, w: int, domains: int) -> None:
        super().__init__()
        self.noise = Noise()
        self.stem = Layer(4, w, domains, 4, 2)
        self.down = Stack([Layer(w, 2 * w, domains, 4, 2), Block(2 * w, domains)])
        self.up = Layer(2 * w, w, domains)
        self.finish = Stack(Layer(w, w, domains) for _ in range(2))
        self.pixels = nn.Conv2d(w, 3 * 4, 3, 1, 1)
        self.pixels.weight.data *= 0.1  # start near the input


class Inner(nn.Module):
    """The layers near the code, at 1/8 and 1/4 of the picture's size."""

    def __init__(self, w: int, blocks: int, domains: int) -> None:
        super().__init__()
        self.down = Layer(2 * w, 4 * w, domains, 3, 2)
        self.coarse_noise, self.fine_noise = NoiseInput(8, 4 * w, 0.15), NoiseInput(4, 2 * w, 0.5)
        self.coarse = Stack(Block(4 * w, domains) for _ in range(blocks))
        self.up = Layer(4 * w, 2 * w, domains)
        self.fine = Stack(Block(2 * w, domains) for _ in range(blocks))

    def forward(self, x: Tensor, noise: Tensor, label: Tensor) -> Tensor:
        code = self.coarse(self.down(x, label) + self.coarse_noise(noise), label)
        return self.fine(x + doubled(self.up(code, label)) + self.fine_noise(noise), label)


def doubled(x: Tensor) -> Tensor:
    return F.interpolate(x, scale_factor=2.0)


def paint(source: Outer, inner: Inner, target: Outer, pictures: Tensor, label: Tensor) -> Tensor:
    """Encode with the source's layers and decode with the target's.

    Pictures are (N, 3, H, W) with sides that are multiples of 8, and `label` is (N, domains).
    """
    if not source.training:
        pictures = F.pad(pictures, (BORDER,) * 4, mode="reflect")
    noise = source.noise(pictures)
    inputs = torch.cat([2 * pictures, 0.3 * noise], 1).contiguous(memory_format=torch.channels_last)
    half = source.stem(inputs, label)  # (N, w, H/2, W/2)
    quarter = inner(source.down(half, label), noise, label)  # (N, 2w, H/4, W/4)
    half = target.finish(half + doubled(target.up(quarter, label)), label)
    change = F.pixel_shuffle(target.pixels(half), 2).float()
    output = (F.avg_pool2d(pictures, 3, 1, 1, count_include_pad=False) + change / 2).tanh()
    return output if source.training else output[..., BORDER:-BORDER, BORDER:-BORDER]
