"""Synthetic stand-ins for photos: shapes of all sizes that cover one another ("dead leaves")."""

import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter
from torch import Tensor

from imagetrans.data.tensors import to_bytes


def dead_leaves(count: int, side: int, seed: int = 0) -> Tensor:
    """Bytes (count, 3, side, side), each with a plain graded sky, busy parts and soft parts."""
    random = np.random.default_rng(seed)
    return torch.stack([to_bytes(scene(random, side)) for _ in range(count)])


def colour(random: np.random.Generator, around: NDArray | float, spread: float) -> NDArray:
    return (around + random.normal(0, spread) + random.normal(0, spread / 4, 3)).clip(0, 255)


def scene(random: np.random.Generator, side: int) -> Image.Image:
    large, sky = 2 * side, colour(random, 160, 60)  # drawn large, then shrunk, for smooth edges
    ramp = np.linspace(sky, colour(random, sky, 30), large).astype(np.uint8)
    image = Image.fromarray(ramp[:, None].repeat(large, 1))
    for blur in (random.uniform(1, 6), 0.8):  # far things, then near ones
        for _ in range(random.integers(3, 7)):
            draw_heap(random, ImageDraw.Draw(image), large)
        image = image.filter(ImageFilter.GaussianBlur(blur))
    return image.resize((side, side), Image.Resampling.LANCZOS)


def draw_heap(random: np.random.Generator, draw: ImageDraw.ImageDraw, side: int) -> None:
    """Shapes of like colour around one place. Their sizes follow a power law, as in photos."""
    centre, tone = random.uniform([0, 0.35], 1) * side, colour(random, 110, 55)
    reach, contrast = random.uniform(0.12, 0.35) * side, random.uniform(6, 35)
    stretch, count = np.exp(random.normal(0, 0.4, 2)), int(np.exp(random.uniform(2, 6.5)))
    draw.ellipse(
        [*(centre - reach * stretch / 2), *(centre + reach * stretch / 2)], tuple(tone.astype(int))
    )
    for radius in reach / np.sqrt(np.linspace(2, 3 * count, count)):
        at = centre + random.normal(0, reach / 2, 2)
        corners = at + radius * stretch * random.normal(0, 1, (random.integers(3, 6), 2))
        draw.polygon(corners.ravel().tolist(), tuple(colour(random, tone, contrast).astype(int)))
