"""Rebuilding a photo from patches of paintings, coarse to fine (after Granot et al. 2022).

Pictures are (H, W, 3) floats in levels: luma, then two axes of chroma.
"""

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from imagetrans.patches.grid import SIDE, STRIDE, Array, Grid, cut
from imagetrans.patches.search import Field, Sheet, match
from imagetrans.rendering.enlarge import blurred

AXES = np.array([[0.299, 0.587, 0.114], [-0.169, -0.331, 0.5], [0.5, -0.419, -0.081]], np.float32)
ROUNDS = 3  # at each scale; the finest, which costs the most, has one less
OWN_MEAN = 0.5  # the share of its own mean colour that a found patch keeps
CRISP = 0.12  # blending softens, so each search looks for this much more contrast


@dataclass(frozen=True)
class Recipe:
    """How far the paintings may take over. All but the first two are shares from 0 to 1."""

    octaves: float  # below the full size, where the synthesis starts
    daring: float  # the strokes' greatest strength in a plain area, over that in a calm painted one
    shading: float  # of the photo's broad light and colour, mixed back in throughout
    coarse_edges: float  # of the photo where it has detail, likewise, at the coarsest scale
    fine_edges: float  # and at the finest
    outlines: float  # of the photo's strongest edges, restored at the end
    palette: float  # of the way to the paintings' colours

    @classmethod
    def at(cls, strength: float) -> "Recipe":
        """From 0, a light touch, to 2, a bold sketch."""
        fields = zip(*map(astuple, (LIGHT, USUAL, BOLD)), strict=True)
        return cls(*(float(np.interp(strength, (0, 1, 2), values)) for values in fields))


LIGHT = Recipe(1.0, 0.5, 0.9, 0.9, 0.7, 0.9, 0.0)
USUAL = Recipe(3.0, 1.6, 0.6, 0.8, 0.45, 0.68, 0.45)
BOLD = Recipe(3.6, 4.0, 0.4, 0.6, 0.1, 0.15, 0.8)


def scaled(picture: Array, scale: float) -> NDArray:
    size = [max(SIDE, round(n * scale)) for n in picture.shape[1::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def detail(picture: Array, sigma: float) -> Array:
    """The local strength of luma's details of about `sigma` pixels: (H, W, 1)."""
    luma = picture[..., 0]
    return np.sqrt(blurred(np.square(luma - blurred(luma, sigma)), sigma + 0.5))[..., None]


def salience(picture: Array, sigma: float) -> Array:
    """Detail from 0 to 1, on the picture's own scale, so that a soft photo has edges too."""
    busy = detail(picture, sigma) - 1
    return (busy / float(np.clip(np.quantile(busy, 0.85), 2, 12))).clip(0, 1)


def in_palette(photo: Array, paintings: Sequence[Array]) -> Array:
    """The photo with the paintings' mean and spread on each axis, so that their patches fit it."""
    own = photo.reshape(-1, 3)[::5].astype(np.float64)
    theirs = np.concatenate([p.reshape(-1, 3)[::7] for p in paintings], dtype=np.float64)
    ratio = ((theirs.std(0) + 4) / (own.std(0) + 4)).clip([0.7, 0.3, 0.3], [1.5, 2, 2])
    return ((photo - own.mean(0)) * ratio + theirs.mean(0)).astype(np.float32)


def rebuilt(field: Field, like: Array) -> Array:
    """A field's patches as a picture, each moved towards the mean colour of `like` there."""
    patches = cut(field.sheet.pixels, field.places)
    gap = (field.grid.patches(like) - patches).reshape(*patches.shape[:2], SIDE**2, 3)
    mean = np.full(SIDE**2, SIDE**-2, np.float32) @ gap
    patches += (1 - OWN_MEAN) * mean[:, :, None, None]
    return field.grid.blend(patches)


def refined(
    canvas: Array,
    guide: Array,
    sheet: Sheet,
    field: Field | None,
    held_to: Array,
    shading: float,
    rounds: int,
) -> tuple[Array, Field]:
    """Rounds of search at one scale. `held_to` is the guide's share at each pixel."""
    for turn in range(1, rounds + 1):
        wanted = canvas + shading * blurred(guide - canvas, 3.0)
        wanted += held_to * (guide - wanted)
        wanted += CRISP * (wanted - blurred(wanted, 3.0))
        grid = Grid(len(guide), guide.shape[1], 2 * turn % STRIDE)  # a fixed grid would show
        field = match(sheet, grid, wanted, field and field.carried(sheet, grid))
        canvas = rebuilt(field, wanted)
    assert field
    return canvas, field


def calmed(canvas: Array, target: Array, paintings: Sequence[Array], recipe: Recipe) -> Array:
    """Bring back some of the photo's shading, and weaken strong strokes where it is plain."""
    calm = np.quantile(np.concatenate([detail(p, 4.0).ravel()[::7] for p in paintings]), 0.25)
    strokes = canvas - target
    wash = blurred(strokes, 4.0)
    strokes -= wash
    energy = np.square(strokes) @ np.array([1, 0.5, 0.5], np.float32)
    size = np.sqrt(blurred(energy, 4.0) + 1e-3)[..., None]
    bound = recipe.daring * (float(calm) + 1 + 2 * detail(target, 3.0))
    return target + (1 - recipe.shading) * wash + np.minimum(1, bound / size) * strokes


def synthesise(photo: NDArray, paintings: Sequence[NDArray], recipe: Recipe) -> NDArray:
    """RGB bytes (H, W, 3), at least SIDE along each side -> the same, painted."""
    photo, *paintings = (pixels.astype(np.float32) @ AXES.T for pixels in (photo, *paintings))
    target, field = in_palette(photo, paintings), None
    smallest = min(min(p.shape[:2]) for p in (photo, *paintings))
    octaves = min(recipe.octaves, max(0.0, np.log2(smallest / (2 * SIDE))))
    steps = max(1, round(octaves))
    canvas = scaled(target, 2**-octaves)
    for step in range(steps + 1):
        progress = step / steps
        scale = 2 ** (octaves * (progress - 1))
        guide, sheet = scaled(target, scale), Sheet([scaled(p, scale) for p in paintings])
        if field:
            field = field.carried(sheet, Grid(*guide.shape[:2]), 2 ** (octaves / steps))
            canvas = rebuilt(field, cv2.resize(canvas, guide.shape[1::-1]))  # type: ignore[arg-type]
        edges = recipe.coarse_edges + progress * (recipe.fine_edges - recipe.coarse_edges)
        held_to = edges * salience(guide, 1.5)
        rounds = ROUNDS - (step == steps)
        canvas, field = refined(canvas, guide, sheet, field, held_to, recipe.shading, rounds)
    canvas = calmed(canvas, target, paintings, recipe)
    # A painting may have no patch for an eye or a roof's edge.
    canvas = canvas + recipe.outlines * salience(photo, 2.0) * blurred(target - canvas, 0.8)
    canvas += (1 - recipe.palette) * blurred(photo - target, 1.0)
    return (canvas @ np.linalg.inv(AXES).T).round().clip(0, 255).astype(np.uint8)
