"""Random changes that take a picture out of its domain and keep what it shows.

A network that learns to undo them can read domains that it has never seen.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from imagetrans.data.augment import chance, coordinates, resample, uniform
from imagetrans.methods.ost.ink import levelled, middle, move

BEND = 0.12  # of half the picture's side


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


def half_width(ink: Tensor) -> Tensor:
    """How far the subject reaches to each side: (N, 1, 1, 1)."""
    x, _ = coordinates(ink)
    mass = (ink.clamp(min=0).square() * middle(ink)).sum(2, keepdim=True) + 1e-6
    return 2.1 * ((mass * x.square()).sum(3, keepdim=True) / mass.sum(3, keepdim=True)).sqrt()


def crowd(ink: Tensor, amount: float) -> Tensor:
    """Clear the sides, or put other pictures of the batch beside the subject."""
    x, y = coordinates(ink)
    clear, reach = chance(ink, 0.4 * amount), half_width(ink)
    result = ink * (1 - clear * torch.sigmoid(20 * (x.abs() - uniform(ink, 0.45, 0.8))))
    for side in (-1, 1):
        distance = reach + reach.roll(side, 0) + uniform(ink, 0.05, 0.5)
        beside = resample(ink.roll(side, 0), x + side * distance, y, "zeros")
        room = torch.sigmoid(20 * (-side * x - reach))
        result = result + beside * room * chance(ink, 0.55 * amount)
    return result.clamp(-1, 1)


def disguise(ink: Tensor, pose: Tensor, clutter: float) -> Tensor:
    """For shapes: the same ink in another pose, weight, sharpness, light and company."""
    pixel = ink.shape[3] / 32
    ink = move(crowd(ink, clutter), pose, field(ink, 4, 2) * BEND)
    redrawn = torch.sigmoid(14 * (blur(ink, uniform(ink, 0, pixel)) - uniform(ink, 0.1, 0.7)))
    ink = torch.lerp(ink, redrawn, chance(ink, 0.5))
    x, y = coordinates(ink)
    wall, framed = uniform(ink, -1.5, 1.5), chance(ink, 0.45 * clutter)
    tilt = uniform(ink, -0.2, 0.2)
    for distance, nearest in ((x + tilt * y, 0.4), (y - tilt * x, 0.7)):
        for side in (-1, 1):  # the rim of a plate, a page or a frame
            beyond = torch.sigmoid(30 * (side * distance - uniform(ink, nearest, 1.3)))
            ink = torch.lerp(ink, wall, beyond * framed)
    ink = blur(ink, uniform(ink, 0, 1) ** 1.5 * 2.4 * pixel)
    light, texture = field(ink, 2) * uniform(ink, 0, 0.15), field(ink, 10) * uniform(ink, 0, 0.08)
    grain = torch.randn(ink.shape, device=ink.device) * uniform(ink, 0, 0.03)
    blotches = field(ink, 5) * uniform(ink, 0, 0.4) * chance(ink, 0.2 * clutter)
    return levelled(ink + blotches + (light + texture + grain) * chance(ink, 0.7))


def retouch(pictures: Tensor) -> Tensor:
    """For scenes: wipe out faint texture, and soften or harden the edges that remain."""
    soft = blur(pictures, uniform(pictures, 0.7, 2.0))
    faint = uniform(pictures, 0.0, 0.15)
    detail = pictures - soft
    return soft + (detail - detail.clamp(-faint, faint)) * uniform(pictures, 0.7, 2.5)
