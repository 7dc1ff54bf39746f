"""Enlarging a painted picture so that its strokes stay sharp.

Resizing spreads every edge over many pixels. Here each pixel is read from a little further away
from the nearest edge, which makes the edge steep again. It is also dragged along the stroke by
fine streaks, as bristles drag paint. The streaks are synthetic, and no painter's own.
"""

from functools import cache
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

Array = NDArray[np.float32]
TILE = 512  # also the period of the streaks
ANGLES = 16
PUSH, DRAG = 0.55, 0.55  # in pixels of the small picture
RELIEF = 0.3  # the streaks' light and shade, as a share of the contrast around them


def blurred(values: NDArray, sigma: float) -> NDArray:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def slopes(values: NDArray) -> NDArray:
    """(H, W) -> (H, W, 2): the change for each pixel across and down."""
    return np.dstack([cv2.Scharr(values, cv2.CV_32F, *d, scale=1 / 32) for d in ((1, 0), (0, 1))])


def edge_direction(slope: NDArray, sigma: float) -> NDArray:
    """From `slopes`: the way that edges run, as a vector at twice its angle. (H, W, 2)."""
    x, y = slope[..., 0], slope[..., 1]
    return blurred(np.dstack([y * y - x * x, -2 * x * y]), sigma)


@cache
def streaks(scale: int) -> Array:
    """Tiling noise of deviation 1, drawn out along each angle: (ANGLES, TILE, TILE)."""
    spectrum = np.fft.rfft2(np.random.default_rng(0).standard_normal((TILE, TILE)))
    down, across = np.fft.fftfreq(TILE)[:, None], np.fft.rfftfreq(TILE)
    length, width, bank = 1.5 * scale, max(0.7, scale / 7), []
    for angle in np.arange(ANGLES) * np.pi / ANGLES:
        along = across * np.cos(angle) + down * np.sin(angle)
        aside = down * np.cos(angle) - across * np.sin(angle)
        gain = np.exp(-2 * np.pi**2 * ((along * length) ** 2 + (aside * width) ** 2))
        noise = np.fft.irfft2(spectrum * gain)
        bank.append(noise / noise.std())
    return np.array(bank, np.float32)


def stroke_fields(pixels: NDArray) -> tuple[Array, Array]:
    """The push away from edges (H, W, 2), and the strokes (H, W, 3).

    The strokes are their direction as a vector at twice its angle, and their relief.
    """
    slope = slopes(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32))
    steepness = blurred(np.hypot(slope[..., 0], slope[..., 1]), 0.6)
    push = -slopes(np.log(steepness + 1.5))
    push *= 2 * PUSH / np.maximum(1, 2 * np.linalg.norm(push, axis=2, keepdims=True))
    direction = edge_direction(slope, 2.0)
    return push, np.dstack([direction, RELIEF * np.minimum(blurred(steepness, 2.0), 12)])


def enlarged(image: Image.Image, size: tuple[int, int], bristles: bool = True) -> Image.Image:
    """`image` at the larger `size`. Bristles are fixed to the screen, so a clip goes without."""
    pixels, result = np.asarray(image), Image.new("RGB", size)
    push, strokes = stroke_fields(pixels)
    ratio = np.divide(image.size, size).astype(np.float32)
    bank = streaks(min(round(1 / ratio.min()), 32))
    for top, left in product(range(0, size[1], TILE), range(0, size[0], TILE)):
        rows, columns = np.indices((min(TILE, size[1] - top), min(TILE, size[0] - left)))
        at = (np.dstack([columns + left, rows + top]).astype(np.float32) + 0.5) * ratio - 0.5
        shift, shade = sample(push, at), None
        if bristles:
            x, y, relief = cv2.split(sample(strokes, at))
            angle = cv2.phase(x, y) / 2
            streak = bank[np.rint(angle * (ANGLES / np.pi)).astype(int) % ANGLES, rows, columns]
            shift += np.dstack(cv2.polarToCart(DRAG * streak, angle))
            shade = cv2.merge([relief * streak] * 3)
        tile = sample(pixels, at + shift, cv2.INTER_CUBIC)
        tile = tile if shade is None else cv2.add(tile, shade, dtype=cv2.CV_8U)
        result.paste(Image.fromarray(tile), (left, top))
    return result


def places(picture: NDArray) -> Array:
    """Each pixel's own (x, y): (H, W, 2)."""
    return np.indices(picture.shape[:2], np.float32)[::-1].transpose(1, 2, 0)


def sample(values: NDArray, at: NDArray, method: int = cv2.INTER_LINEAR) -> NDArray:
    """Read `values` at the (x, y) places in `at`."""
    return cv2.remap(values, at, None, method, borderMode=cv2.BORDER_REPLICATE)  # type: ignore[call-overload]
