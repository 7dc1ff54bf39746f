"""Cutting a picture into overlapping patches, and blending patches back into a picture."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Array = NDArray[np.float32]
Places = NDArray[np.intp]  # (..., 2): the row and column of a patch's top left corner

SIDE, STRIDE = 8, 4
# Under a flatter window, unlike patches average to a blur. Under a steeper one, they show as tiles.
HANN = (np.sin(np.pi * (np.arange(SIDE) + 0.5) / SIDE) ** 2.5).reshape(-1, STRIDE)
WINDOW = np.outer(HANN / HANN.sum(0), HANN / HANN.sum(0)).astype(np.float32)


def cut(picture: Array, places: Places) -> Array:
    """(H, W, C) -> (..., SIDE, SIDE, C)."""
    windows = sliding_window_view(picture, (SIDE, SIDE, picture.shape[2]))
    return windows[places[..., 0], places[..., 1], 0]


@dataclass(frozen=True)
class Grid:
    """Patches at every STRIDE pixels, which cover each pixel of a picture four times."""

    height: int
    width: int
    shift: int = 0  # below STRIDE

    @property
    def margin(self) -> int:
        """How far the first patch begins before the picture."""
        return SIDE - STRIDE + self.shift

    @property
    def corners(self) -> Places:
        """(rows, columns, 2)."""
        axes = (np.arange(-self.margin, n, STRIDE) for n in (self.height, self.width))
        return np.stack(np.meshgrid(*axes, indexing="ij"), -1)

    def patches(self, picture: Array) -> Array:
        padded = np.pad(picture, [(SIDE, SIDE), (SIDE, SIDE), (0, 0)], "symmetric")
        return cut(padded, self.corners + SIDE)

    def blend(self, patches: Array) -> Array:
        """(rows, columns, SIDE, SIDE, C) -> (H, W, C)."""
        rows, columns, *_, channels = patches.shape
        quarters = (patches * WINDOW[..., None]).reshape(rows, columns, 2, STRIDE, 2, STRIDE, -1)
        cells = np.zeros((rows + 1, STRIDE, columns + 1, STRIDE, channels), np.float32)
        for i, j in np.ndindex(2, 2):
            cells[i : i + rows, :, j : j + columns] += quarters[:, :, i, :, j].swapaxes(1, 2)
        picture = cells.reshape((rows + 1) * STRIDE, -1, channels)[self.margin :, self.margin :]
        return picture[: self.height, : self.width]
