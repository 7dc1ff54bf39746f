"""How much detail each part of a picture has."""

import numpy as np

from imagetrans.patches.grid import Array
from imagetrans.rendering.enlarge import blurred


def detail(picture: Array, sigma: float) -> Array:
    """The local strength of luma's details of about `sigma` pixels: (H, W)."""
    luma = picture[..., 0]
    return np.sqrt(blurred(np.square(luma - blurred(luma, sigma)), sigma + 0.5))


def salience(photo: Array, sigma: float) -> Array:
    """Detail from 0 to 1, on the photo's own scale, so that a soft photo has edges too."""
    busy = detail(photo, sigma) - 1
    return (busy / float(np.clip(np.quantile(busy, 0.85), 2, 12))).clip(0, 1)


def prominence(painting: Array) -> Array:
    """From 0 in a painting's calmer parts to 1 where its things are: figures, faces, writing."""
    busy = blurred(detail(painting, 1.5), 2.0)
    low, high = np.quantile(busy, (0.4, 0.85)).tolist()
    return ((busy - low) / (high - low + 1)).clip(0, 1)
