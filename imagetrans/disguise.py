"""Random changes that take a picture out of its domain and keep what it shows.

A network that learns to undo them can read domains that it has never seen.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from imagetrans.augment import chance, coordinates, resample, uniform
from imagetrans.ink import move, to_ink


def field(like: Tensor, cells: int, channels: int = 1) -> Tensor:
    """Smooth Gaussian noise with `cells` bumps along a side: (N, channels, H, W)."""
    coarse = torch.randn(len(like), channels, cells, cells, device=like.device)
    return F.interpolate(coarse, like.shape[2:], mode="bilinear", align_corners=True)


def blur(pictures: Tensor, sigma: Tensor) -> Tensor:
    """Gaussian blur, with a width in pixels for each picture: sigma is (N, 1, 1, 1)."""
    matrices = []
    for size in pictures.shape[2:]:
        at = torch.arange(size, device=pictures.device)
        exponent = -0.5 * ((at[:, None] - at) / (sigma + 1e-3)) ** 2
        # The floor keeps denormal numbers, which are slow on a CPU, out of the products.
        matrices.append(exponent.clamp(min=-20).softmax(-1))  # (N, 1, size, size)
    return matrices[0] @ pictures @ matrices[1].mT


def crowd(ink: Tensor, amount: float) -> Tensor:
    """Clear the sides, or put other pictures of the batch beside the subject."""
    x, y = coordinates(ink)
    clear = chance(ink, 0.4 * amount)
    result = ink * (1 - clear * torch.sigmoid(20 * (x.abs() - uniform(ink, 0.45, 0.8))))
    for side in (-1, 1):
        beside = resample(ink.roll(side, 0), x + side * uniform(ink, 0.8, 1.4), y, "zeros")
        room = torch.sigmoid(20 * (x.abs() - 0.4))
        result = result + beside * room * chance(ink, 0.5 * amount)
    return result.clamp(-1, 1)


def disguise(ink: Tensor, pose: Tensor, clutter: float) -> Tensor:
    """For shapes: the same ink in another pose, weight, sharpness, light and company."""
    pixel = ink.shape[3] / 32
    ink = move(crowd(ink, clutter), pose, field(ink, 4, 2) * 0.05)
    redrawn = torch.sigmoid(14 * (blur(ink, uniform(ink, 0, pixel)) - uniform(ink, 0.15, 0.7)))
    ink = torch.lerp(ink, redrawn, chance(ink, 0.5))
    x, y = coordinates(ink)
    for along, across in ((x, y), (y, x)):  # the rim of a plate, a page or a frame
        distance = along * (1 - 2 * chance(ink, 0.5)) + across * uniform(ink, -0.15, 0.15)
        beyond = torch.sigmoid(30 * (distance - uniform(ink, 0.6, 1.0)))
        ink = torch.lerp(ink, uniform(ink, -1.2, 1.2), beyond * chance(ink, 0.2 * clutter))
    ink = blur(ink, uniform(ink, 0, 1) ** 1.5 * 2.0 * pixel)
    light, texture = field(ink, 2) * uniform(ink, 0, 0.15), field(ink, 10) * uniform(ink, 0, 0.06)
    grain = torch.randn(ink.shape, device=ink.device) * uniform(ink, 0, 0.04)
    return to_ink(ink + (light + texture + grain) * chance(ink, 0.7))


def retouch(pictures: Tensor) -> Tensor:
    """For scenes: change tone, saturation and hue, and smooth or sharpen the surface."""
    soft = blur(pictures, uniform(pictures, 0.5, 1.5))
    detail = F.softshrink((pictures - soft) / uniform(pictures, 0.01, 0.15), 1.0)
    pictures = soft + detail * uniform(pictures, 0.02, 0.2)
    grey = pictures.mean(1, keepdim=True)
    chroma = (pictures - grey) * uniform(pictures, -0.9, 0.9).exp()
    chroma = chroma + chroma.roll(1, 1) * uniform(pictures, -0.3, 0.3)
    tone = ((grey + 1) / 2).clamp(1e-3, 1) ** uniform(pictures, -0.7, 0.7).exp()
    return 2 * tone - 1 + chroma
