"""Random changes that keep a picture in its domain, for a whole batch at once.

Batches are (N, 3, H, W) in [-1, 1]. Draws come from torch's global generator, which the
trainer seeds at every step.
"""

import math
from functools import reduce

import torch
import torch.nn.functional as F
from torch import Tensor

from imagetrans.data.tensors import to_grey


def uniform(like: Tensor, low: float, high: float, channels: int = 1) -> Tensor:
    """One draw for each picture: (N, channels, 1, 1)."""
    return torch.rand(len(like), channels, 1, 1, device=like.device) * (high - low) + low


def chance(like: Tensor, probability: float) -> Tensor:
    """1 or 0 for each picture: (N, 1, 1, 1)."""
    return (uniform(like, 0, 1) < probability).float()


def coordinates(like: Tensor) -> tuple[Tensor, Tensor]:
    """Pixel centres in (-1, 1): x as (1, 1, 1, W) and y as (1, 1, H, 1)."""
    y, x = ((2 * torch.arange(n, device=like.device) + 1) / n - 1 for n in like.shape[2:])
    return x.view(1, 1, 1, -1), y.view(1, 1, -1, 1)


def resample(pictures: Tensor, x: Tensor, y: Tensor, padding: str = "border") -> Tensor:
    """Read the pictures at coordinates that broadcast to (N, 1, H, W)."""
    grid = torch.stack(torch.broadcast_tensors(x, y), -1)[:, 0]
    return F.grid_sample(pictures.float(), grid, padding_mode=padding, align_corners=False)


def random_view(pictures: Tensor, size: int, degrees: float, shift: float, flip: bool) -> Tensor:
    """Crop to `size`, rotate, shift sideways by a share of the width, and mirror.

    Offsets are whole pixels, so only a rotation interpolates.
    """
    side = pictures.shape[3]
    if side == size and not (degrees or shift or flip):
        return pictures
    x, y = (axis * size / side for axis in coordinates(pictures[..., :size, :size]))
    x = x * (1 - 2 * chance(pictures, 0.5 * flip))
    angle = uniform(pictures, -1, 1) * math.radians(degrees)
    cos, sin = angle.cos(), angle.sin()
    corner = uniform(pictures, 0, side - size + 1, 2).floor() - (side - size) / 2
    dx = (corner[:, :1] + (uniform(pictures, -shift, shift) * size).round()) * 2 / side
    dy = corner[:, 1:] * 2 / side
    return resample(pictures, cos * x - sin * y + dx, sin * x + cos * y + dy, "reflection")


def for_critic(pictures: Tensor) -> Tensor:
    """Differentiable augmentation (Zhao et al. 2020): flips, shifts and a cutout.

    Colours are left alone, because they are much of what tells two domains apart.
    """
    x, y = coordinates(pictures)
    moved = []
    for axis, size in ((x, pictures.shape[3]), (y, pictures.shape[2])):
        # Whole pixels only: interpolation would hide blur from the critic.
        pixels = (uniform(pictures, -1, 1) * size / 8).round()
        moved.append(axis * (1 - 2 * chance(pictures, 0.5)) + 2 * pixels / size)
    hole = ((x - uniform(pictures, -1, 1)).abs() < 0.3) & (
        (y - uniform(pictures, -1, 1)).abs() < 0.3
    )
    return resample(pictures, moved[0], moved[1], "reflection") * ~hole


def greatest(x: Tensor, side: int) -> Tensor:
    """The maximum around each pixel of (N, C, H, W). On few channels, pooling is far slower."""
    height, width = x.shape[2:]
    x = F.pad(x, (side // 2,) * 4, value=-math.inf)
    x = reduce(torch.maximum, (x[:, :, i : i + height] for i in range(side)))
    return reduce(torch.maximum, (x[..., i : i + width] for i in range(side)))


def simplified(pictures: Tensor, sigma: float) -> Tensor:
    """Flat patches with crisp edges: details under about `sigma` pixels are wiped out."""
    if not sigma:
        return pictures
    radius = math.ceil(2.5 * sigma)
    at = torch.arange(-radius, radius + 1, device=pictures.device)
    kernel = (-0.5 * (at / sigma) ** 2).softmax(0).expand(3, 1, 1, -1)
    with torch.autocast(pictures.device.type, enabled=False):
        padded = F.pad(pictures, (radius,) * 4, mode="replicate")
        soft = F.conv2d(F.conv2d(padded, kernel, groups=3), kernel.mT, groups=3)
    soft = soft.contiguous(memory_format=torch.channels_last)
    high, low = greatest(soft, 5), -greatest(-soft, 5)
    # Each pixel moves towards the nearer extreme around it, which turns a slope into a step.
    side = to_grey(2 * soft - high - low) / (to_grey(high - low) + 1e-2)
    return soft.lerp(low.lerp(high, (12 * side).sigmoid()), 0.8)
