"""Finding, for each patch of a picture, a patch of the paintings that can stand for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imagetrans.patches.detail import prominence
from imagetrans.patches.grid import SIDE, STRIDE, Array, Grid, Places, cut
from imagetrans.patches.transport import nearest, potentials, rebates, squares

COMPONENTS = 27
PATTERN = np.s_[..., :COMPONENTS]  # of a description; its mean colour and its position follow
KEYS = 5000  # patches that each query is compared with; the rest are reached from neighbours
SAMPLED_QUERIES, SAMPLED_KEYS = 600, 1500  # on which the transport is solved
MEAN_WEIGHT, CHROMA_WEIGHT = 0.3, 0.4  # beside a patch's pattern of light and dark
# In levels, for a picture's height and width: a sky should come from the painting's sky.
POSITION_WEIGHTS = np.array([30, 10], np.float32)
COMPRESSION = 0.3  # strong patterns are played down, or they would decide the whole transport
# Distances, over the variance of the paintings' patterns:
BLUR = 0.08  # what counts as a tie
FOLLOW = 0.15  # what a patch may lose in fit if it continues its neighbour's
INTRUSION = 2.0  # what a prominent patch costs in a plain area, where it would show as a ghost


def projection(patches: Array) -> Array:
    """From a flattened patch to its pattern's principal components, and to its mean colour."""
    channels, area = np.diag([1, CHROMA_WEIGHT, CHROMA_WEIGHT]), SIDE**2
    less_mean = np.kron((np.eye(area) - 1 / area) / SIDE, channels).astype(np.float32)
    sample = patches.reshape(len(patches), -1) @ less_mean
    pattern = less_mean @ np.linalg.eigh(sample.T @ sample)[1][:, -COMPONENTS:]
    mean = np.kron(np.full((area, 1), MEAN_WEIGHT / area), channels)
    return np.hstack([pattern, mean], dtype=np.float32)


class Sheet:
    """Paintings at one scale, as pages one below the other."""

    def __init__(self, pages: Sequence[Array]) -> None:
        self.sizes = np.array([page.shape[:2] for page in pages])
        self.origins = (self.sizes.cumsum(0) - self.sizes) * [1, 0]
        self.pixels = np.zeros((self.sizes[:, 0].sum(), self.sizes[:, 1].max(), 3), np.float32)
        self.prominence = np.zeros_like(self.pixels[..., 0])
        for (top, _), page in zip(self.origins, pages, strict=True):
            self.prominence[top : top + len(page), : page.shape[1]] = prominence(page)
            self.pixels[top : top + len(page), : page.shape[1]] = page
        room = self.sizes - SIDE + 1
        drawn = np.arange(min(KEYS, room.prod(1).sum())) % len(pages)
        self.places = np.random.default_rng(0).integers(room[drawn]) + self.origins[drawn]
        self.basis = projection(cut(self.pixels, self.places[:SAMPLED_KEYS]))
        self.keys = self.keys_at(self.places)

    def describe(self, patches: Array, corners: Places, sizes: NDArray) -> Array:
        """(..., SIDE, SIDE, 3) at `corners` of pictures of `sizes` -> (..., COMPONENTS + 5)."""
        rows = patches.reshape(-1, len(self.basis)) @ self.basis
        rows[PATTERN] *= ((np.sqrt(squares(rows[PATTERN])) + 6) / 18)[:, None] ** -COMPRESSION
        position = POSITION_WEIGHTS * (corners + SIDE / 2) / sizes
        rows = rows.reshape(*corners.shape[:-1], rows.shape[1])
        return np.concatenate([rows, position], -1, dtype=np.float32)

    def keys_at(self, places: Places) -> Array:
        page, within = self.locate(places)
        return self.describe(cut(self.pixels, places), within, self.sizes[page])

    def prominence_at(self, places: Places) -> Array:
        return self.prominence[places[..., 0] + SIDE // 2, places[..., 1] + SIDE // 2]

    def locate(self, places: Places) -> tuple[NDArray[np.intp], Places]:
        """Each place's page, and where it lies on that page."""
        page = np.searchsorted(self.origins[:, 0], places[..., 0], "right") - 1
        return page, places - self.origins[page]

    def place(self, page: NDArray[np.intp], within: NDArray) -> Places:
        """The inverse of `locate`, rounded to the nearest places that hold a whole patch."""
        return np.rint(within).clip(0, self.sizes[page] - SIDE).astype(np.intp) + self.origins[page]


@dataclass(frozen=True)
class Field:
    """Where on a sheet each patch of a grid comes from."""

    sheet: Sheet
    grid: Grid
    places: Places  # (rows, columns, 2)

    def carried(self, sheet: Sheet, grid: Grid, zoom: float = 1.0) -> "Field":
        """The same pieces of the paintings, for another grid that is `zoom` times as large."""
        old = self.grid.corners
        corners = (grid.corners + SIDE / 2) / zoom - SIDE / 2
        index = np.rint((corners - old[0, 0]) / STRIDE).astype(np.intp)
        at = tuple(np.moveaxis(index.clip(0, np.array(old.shape[:2]) - 1), -1, 0))
        page, within = self.sheet.locate(self.places[at])
        within = (within + corners - old[at] + SIDE / 2) * zoom - SIDE / 2
        return Field(sheet, grid, sheet.place(page, within))


def match(
    sheet: Sheet, grid: Grid, picture: Array, busy: Array, held: Field | None, loyalty: float
) -> Field:
    """A place for each patch: the nearest key, the one that it `held`, or its neighbour's next.

    `busy` is the photo's salience.
    """
    queries = sheet.describe(grid.patches(picture), grid.corners, np.array(picture.shape[:2]))
    rows, unit = queries.reshape(-1, queries.shape[2]), float(sheet.keys[PATTERN].var(0).sum()) + 1
    some = rows[np.random.default_rng(1).permutation(len(rows))[:SAMPLED_QUERIES]]
    paid = potentials(some, sheet.keys[:SAMPLED_KEYS], BLUR * unit)
    tolls = INTRUSION * unit * (1 - grid.patches(busy[..., None]).mean((2, 3, 4))) ** 2

    def offer(part: Any, offered: Places, discount: float) -> None:
        keys = sheet.keys_at(offered)
        rebate = rebates(keys.reshape(-1, rows.shape[1]), some, paid).reshape(keys.shape[:2])
        asked = squares(keys - queries[part]) - rebate + tolls[part] * sheet.prominence_at(offered)
        better = asked - discount * unit < cost[part]
        places[part][better], cost[part][better] = offered[better], asked[better]

    toll = tolls.ravel(), sheet.prominence_at(sheet.places)
    found, cost = nearest(rows, sheet.keys, -rebates(sheet.keys, some, paid), toll)
    places = sheet.places[found.reshape(queries.shape[:2])]
    cost = cost.reshape(queries.shape[:2]) + loyalty * unit
    if held:
        offer(np.s_[:], held.places, 0.0)
    for axis, parity, step in product((0, 1), (0, 1), (1, -1)):
        halves = np.s_[parity:-1:2], np.s_[parity + 1 :: 2]
        giver, taker = ((slice(None),) * axis + (half,) for half in halves[::step])
        page, within = sheet.locate(places[giver])
        within[..., axis] += step * STRIDE
        offer(taker, sheet.place(page, within), FOLLOW)
    return Field(sheet, grid, places)
