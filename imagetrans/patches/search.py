"""Finding, for each patch of a picture, a patch of the paintings that can stand for it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imagetrans.patches.grid import SIDE, STRIDE, Array, Grid, Places, cut
from imagetrans.rendering.enlarge import blurred

COMPONENTS = 30
KEYS = 9000  # patches that each query is compared with; the rest are reached from neighbours
MEAN_WEIGHT, CHROMA_WEIGHT = 0.3, 0.5  # beside a patch's pattern of light and dark
FLOOR = 12.0  # in squared levels a pixel: below it, distances say nothing
FAIRNESS = 0.8  # how much a key is handicapped for lying near some query
TOLL = 0.25  # how much a place is handicapped for being in use already
# A patch that stays, or that continues its neighbour's, may fit worse: that keeps strokes whole.
JUMP, FOLLOW = 1.25, 0.9
CHUNK = 48  # queries whose distances fit in the processor's cache


def weighting() -> Array:
    """The linear map that plays down a flattened patch's mean colour and its chroma."""
    less_mean = np.eye(SIDE**2) - (1 - MEAN_WEIGHT) / SIDE**2
    return np.kron(less_mean / SIDE, np.diag([1, CHROMA_WEIGHT, CHROMA_WEIGHT])).astype(np.float32)


def nearest(queries: Array, keys: Array, scales: Array) -> NDArray[np.intp]:
    """For each query, the key with the least squared distance times its scale.

    With two more columns, that product is one dot product.
    """
    own, theirs = (np.square(rows).sum(1, keepdims=True) for rows in (queries, keys))
    left = np.hstack([queries, own, np.ones_like(own)])
    right = (np.hstack([-2 * keys, np.ones_like(theirs), theirs]) * scales[:, None]).T.copy()
    starts = range(0, len(left), CHUNK)
    return np.concatenate([(left[i : i + CHUNK] @ right).argmin(1) for i in starts])


class Sheet:
    """Paintings and their mirror images at one scale, as pages one below the other."""

    def __init__(self, paintings: Sequence[Array]) -> None:
        pages = [page for painting in paintings for page in (painting, painting[:, ::-1])]
        self.sizes = np.array([page.shape[:2] for page in pages])
        self.origins = (self.sizes.cumsum(0) - self.sizes) * [1, 0]
        self.pixels = np.zeros((self.sizes[:, 0].sum(), self.sizes[:, 1].max(), 3), np.float32)
        for (top, _), page in zip(self.origins, pages, strict=True):
            self.pixels[top : top + len(page), : page.shape[1]] = page
        room = self.sizes - SIDE + 1
        drawn = np.arange(min(KEYS, room.prod(1).sum())) % len(pages)
        self.places = np.random.default_rng(0).integers(room[drawn]) + self.origins[drawn]
        patches, weights = cut(self.pixels, self.places), weighting()
        sample = patches[::3].reshape(-1, len(weights)) @ weights
        sample -= sample.mean(0)
        self.basis = weights @ np.linalg.eigh(sample.T @ sample)[1][:, -COMPONENTS:]
        self.keys = self.describe(patches)

    def describe(self, patches: Array) -> Array:
        """(..., SIDE, SIDE, 3) -> (..., COMPONENTS)."""
        rows = patches.reshape(-1, len(self.basis)) @ self.basis
        return rows.reshape(*patches.shape[:-3], COMPONENTS)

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


def tolls(sheet: Sheet, held: Field | None) -> Array:
    """The factor on distances to each cell of the sheet, which grows with its use."""
    use = np.zeros(np.array(sheet.pixels.shape[:2]) // STRIDE + 1, np.float32)
    if held:
        np.add.at(use, tuple(held.places.reshape(-1, 2).T // STRIDE), 1)
        use = blurred(use, 1.0) / use.mean()
    return ((use + 0.5) ** TOLL).astype(np.float32)


def match(sheet: Sheet, grid: Grid, picture: Array, held: Field | None) -> Field:
    """A place for each patch: the nearest key, the one that it `held`, or its neighbour's next."""
    queries, toll = sheet.describe(grid.patches(picture)), tolls(sheet, held)

    def toll_at(places: Places) -> Array:
        return toll[places[..., 0] // STRIDE, places[..., 1] // STRIDE]

    def price(wanted: Array, places: Places) -> Array:
        distance = np.square(sheet.describe(cut(sheet.pixels, places)) - wanted).sum(-1)
        return (distance + FLOOR) * toll_at(places)

    def offer(part: Any, offered: Places, discount: float) -> None:
        asked = price(queries[part], offered)
        better = asked * discount < cost[part]
        places[part][better], cost[part][better] = offered[better], asked[better]

    # Without a handicap for keys that lie near some query, a few smooth ones win everywhere.
    rows = queries.reshape(-1, COMPONENTS)
    some = rows[:: max(1, len(rows) // 1000)]
    closest = some[nearest(sheet.keys, some, np.ones(len(some), np.float32))]
    scales = (np.square(sheet.keys - closest).sum(1) + FLOOR) ** -FAIRNESS * toll_at(sheet.places)
    places = sheet.places[nearest(rows, sheet.keys, scales)].reshape(*queries.shape[:2], 2)
    cost = JUMP * price(queries, places)
    if held:
        offer(np.s_[:], held.places, 1.0)
    for axis, parity, step in product((0, 1), (0, 1), (1, -1)):
        halves = np.s_[parity:-1:2], np.s_[parity + 1 :: 2]
        giver, taker = ((slice(None),) * axis + (half,) for half in halves[::step])
        page, within = sheet.locate(places[giver])
        within[..., axis] += step * STRIDE
        offer(taker, sheet.place(page, within), FOLLOW)
    return Field(sheet, grid, places)
