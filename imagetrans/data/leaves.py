"""Synthetic stand-ins for photos: shapes of all sizes that cover one another ("dead leaves").

Clean shapes would pass for a drawing, and teach a painter to change little. So these are ragged,
shaded and grainy, as things in photos are.
"""

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from torch import Tensor

from imagetrans.data.tensors import to_bytes


def dead_leaves(count: int, side: int, seed: int = 0) -> Tensor:
    """Bytes (count, 3, side, side), each with a graded sky, busy parts and soft parts."""
    random = np.random.default_rng(seed)
    return torch.stack([to_bytes(scene(random, side)) for _ in range(count)])


def colour(random: np.random.Generator, around: NDArray | float, spread: float) -> NDArray:
    return (around + random.normal(0, spread) + random.normal(0, spread / 4, 3)).clip(0, 255)


def fractal(random: np.random.Generator, side: int, slope: float, wide: float = 1.0) -> NDArray:
    """(side, side, 1) noise of deviation 1. A higher `slope` is smoother; `wide` stretches it."""
    down, across = np.fft.fftfreq(side, 1 / side), np.fft.rfftfreq(side, 1 / side)
    spectrum = (np.hypot(down[:, None], wide * across) + 2) ** -slope
    noise = np.fft.irfft2(
        spectrum * np.exp(2j * np.pi * random.random(spectrum.shape)), (side,) * 2
    )
    return ((noise - noise.mean()) / noise.std()).astype(np.float32)[..., None]


def scene(random: np.random.Generator, side: int) -> Image.Image:
    top = colour(random, 160, 50)
    picture = np.linspace(top, colour(random, top, 30), side)[:, None].repeat(side, 1)
    clouds = fractal(random, side, random.uniform(1.6, 2.2), random.uniform(1, 4))
    picture += random.normal(10, 35) * np.tanh((clouds - random.uniform(-1, 1.5)).clip(0))
    for _ in range(random.integers(3, 7)):
        layer = heap(random, side)
        grain = fractal(random, side, random.uniform(0.6, 1.8), np.exp(random.normal(0.3, 0.6)))
        patchy = np.exp(0.5 * fractal(random, side, 2.0))
        shaded = layer[..., :3] * np.exp(random.uniform(0.03, 0.35) * grain * patchy).clip(max=3)
        picture += shaded - layer[..., 3:] / 255 * picture
    return Image.fromarray(picture.clip(0, 255).astype(np.uint8))


def heap(random: np.random.Generator, side: int) -> NDArray:
    """Shapes of like colour around one place, as premultiplied RGBA: (side, side, 4).

    Their sizes follow a power law, as in photos.
    """
    large = 2 * side  # drawn large, then shrunk, for smooth edges
    draw = ImageDraw.Draw(image := Image.new("RGBA", (large, large)))
    centre, tone = random.uniform([0, 0.45], 1) * large, colour(random, 95, 45)
    reach, contrast = random.uniform(0.2, 0.5) * large, random.uniform(4, 35)
    stretch, count = np.exp(random.normal([0.3, -0.4], 0.4)), int(np.exp(random.uniform(1.5, 6.5)))
    half = reach * stretch * 0.7
    draw.ellipse([*(centre - half), *(centre + half)], tuple(tone.astype(int)))
    for radius in reach / np.sqrt(np.linspace(4, 8 * count, count)):
        at = centre + random.normal(0, half / 2)
        corners = at + radius * stretch * random.normal(0, 1, (random.integers(3, 6), 2))
        draw.polygon(corners.ravel().tolist(), tuple(colour(random, tone, contrast).astype(int)))
    pixels = cv2.resize(np.asarray(image, np.float32), (side, side), interpolation=cv2.INTER_AREA)
    ragged = np.dstack([fractal(random, side, 1.5) for _ in range(2)]) * random.uniform(-3, 9)
    places = np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0) + ragged
    return cv2.remap(pixels, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT)  # type: ignore[call-overload]
