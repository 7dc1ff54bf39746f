"""Moving a photo's tones and colours to those of paintings.

Pictures are (H, W, 3) floats in levels: luma, then two axes of chroma.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from imagetrans.patches.grid import Array

AXES = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], np.float32)
QUANTILES = np.linspace(0.005, 0.995, 12)
SLOPES = 0.6, 2.2  # of the tone curve: a flatter one wipes out a face, a steeper one shows noise
NOISE = 16.0  # in squared levels; a smaller variance is not magnified


def from_rgb(pixels: NDArray) -> Array:
    return pixels.astype(np.float32) @ AXES.T


def to_rgb(picture: Array) -> NDArray[np.uint8]:
    return (picture @ np.linalg.inv(AXES).T).round().clip(0, 255).astype(np.uint8)


def power(matrix: NDArray, exponent: float) -> NDArray:
    values, vectors = np.linalg.eigh(matrix)
    return vectors * values**exponent @ vectors.T


def least_change(own: NDArray, theirs: NDArray) -> NDArray:
    """The linear map that gives rows the covariance of other rows, and moves them least."""
    start, end = (np.cov(rows.T, bias=True) + NOISE * np.eye(3) for rows in (own, theirs))
    root, inverse = power(start, 0.5), power(start, -0.5)
    return inverse @ power(root @ end @ root, 0.5) @ inverse


def toned(luma: Array, theirs: NDArray) -> NDArray:
    """`luma` under a curve that brings its histogram near that of `theirs`."""
    knots, wanted = np.quantile(luma[::2, ::2], QUANTILES), np.quantile(theirs, QUANTILES)
    steps = np.diff(knots)
    even = steps * np.ptp(wanted) / (np.ptp(knots) + 1)  # halfway to a straight line
    curve = np.r_[0, ((even + np.diff(wanted)) / 2).clip(*np.outer(SLOPES, steps)).cumsum()]
    curve *= min(1, 245 / (curve[-1] + 1))
    curve += np.clip(wanted.mean() - curve.mean(), 0, 250 - curve[-1])
    return luma + np.interp(luma, knots, curve - knots)


def in_palette(photo: Array, paintings: Sequence[Array]) -> Array:
    """The photo in the paintings' tones and colours, so that their patches fit it."""
    own = photo.reshape(-1, 3)[::5].astype(np.float64)
    theirs = np.concatenate([p.reshape(-1, 3)[::7] for p in paintings], dtype=np.float64)
    moved = (photo - own.mean(0)) @ least_change(own, theirs) + theirs.mean(0)
    moved[..., 0] = toned(photo[..., 0], theirs[:, 0])
    return moved.astype(np.float32)
