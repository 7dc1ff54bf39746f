"""Rebuilding a photo from patches of paintings, coarse to fine (after Granot et al. 2022)."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from imagetrans.patches.colours import from_rgb, in_palette, to_rgb
from imagetrans.patches.detail import salience
from imagetrans.patches.fusion import as_crisp_as, fused
from imagetrans.patches.grid import SIDE, STRIDE, Array, Grid, cut
from imagetrans.patches.recipe import Recipe
from imagetrans.patches.search import Field, Sheet, match
from imagetrans.rendering.enlarge import blurred

BASE = 256  # the side of a picture for which sizes in pixels are given
ROUNDS = 3  # at each scale; the finest, which costs the most, has one less
OWN_MEAN = 0.5  # the share of its own mean colour that a found patch keeps
# The photo's share in what a search looks for: of its broad shading, and of its detail at the
# coarsest and the finest scale. A plain area has a tenth of the latter.
SHADING, COARSE, FINE = 0.8, 1.0, 0.25


def scaled(picture: Array, scale: float) -> NDArray:
    size = [max(SIDE, round(n * scale)) for n in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def means(patches: Array) -> Array:
    """(rows, columns, SIDE, SIDE, 3) -> (rows, columns, 1, 1, 3)."""
    weights = np.full(SIDE**2, SIDE**-2, np.float32)
    return (weights @ patches.reshape(*patches.shape[:2], SIDE**2, 3))[:, :, None, None]


def rebuilt(field: Field, like: Array) -> Array:
    """A field's patches as a picture, each moved towards the mean colour of `like` there."""
    grid, patches = field.grid, cut(field.sheet.pixels, field.places)
    own = means(patches)
    patches -= own
    pattern = grid.blend(patches)
    # Unlike patches cancel where they overlap, so their contrast is put back.
    had = blurred(grid.blend(np.square(patches[..., :1]))[..., 0], 2.0)
    left = blurred(np.square(pattern[..., 0]), 2.0)
    pattern = pattern * np.sqrt((had + 1) / (left + 1)).clip(1, 1.6)[..., None]
    mean = OWN_MEAN * own + (1 - OWN_MEAN) * means(grid.patches(like))
    return pattern + grid.blend(np.broadcast_to(mean, patches.shape))


def patchwork(target: Array, paintings: Sequence[Array], octaves: float, loyalty: float) -> Array:
    """`target` in nothing but patches, from `octaves` below its size up."""
    smallest = min(min(p.shape[:2]) for p in (target, *paintings))
    octaves = min(octaves, max(0.0, np.log2(smallest / (2 * SIDE))))
    steps, canvas = max(1, round(octaves)), scaled(target, 2**-octaves)
    field: Field | None = None
    for step in range(steps + 1):
        scale = 2 ** (octaves * (step / steps - 1))
        guide, sheet = scaled(target, scale), Sheet([scaled(p, scale) for p in paintings])
        if field:
            field = field.carried(sheet, Grid(*guide.shape[:2]), 2 ** (octaves / steps))
            canvas = rebuilt(field, cv2.resize(canvas, guide.shape[1::-1]))  # type: ignore[arg-type]
        busy = salience(guide, 1.5)
        share = (COARSE + (FINE - COARSE) * step / steps) * (0.1 + 0.9 * busy)
        for turn in range(1, ROUNDS + (step < steps)):
            wanted = canvas + SHADING * blurred(guide - canvas, 3.0)
            wanted += share[..., None] * (guide - wanted)
            grid = Grid(len(guide), guide.shape[1], 2 * turn % STRIDE)  # a fixed grid would show
            held = field.carried(sheet, grid) if field else None
            field = match(sheet, grid, wanted, busy, held, loyalty)
            canvas = rebuilt(field, wanted)
    return canvas


def synthesise(photo: NDArray, paintings: Sequence[NDArray], recipe: Recipe) -> NDArray:
    """RGB bytes (H, W, 3), at least SIDE along each side -> the same, painted."""
    photo, *paintings = map(from_rgb, (photo, *paintings))
    target, zoom = in_palette(photo, paintings), float(np.clip(min(photo.shape[:2]) / BASE, 1, 2))
    canvas = patchwork(target, paintings, recipe.octaves + np.log2(zoom), recipe.loyalty)
    canvas = fused(canvas, target, paintings, recipe, zoom)
    canvas[..., 0] += recipe.tones * (as_crisp_as(canvas, paintings, zoom) - canvas[..., 0])
    back = 1 - np.array([recipe.tones, recipe.hues, recipe.hues], np.float32)
    return to_rgb(canvas + back * blurred(photo - target, 1.0))
