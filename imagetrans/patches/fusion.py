"""Bringing back what a rebuilt picture lost of its photo, one band of detail at a time.

A cross-fade would halve the strokes. Here each band of the rebuilt picture is split into the part
that follows the photo and the rest, which is the strokes. The first is topped up, and the second
is bounded.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from imagetrans.patches.colours import toned
from imagetrans.patches.detail import salience
from imagetrans.patches.grid import Array
from imagetrans.patches.recipe import Recipe
from imagetrans.patches.transport import squares
from imagetrans.rendering.enlarge import blurred, edge_direction, places, sample, slopes

SIGMAS = 0.8, 1.6, 3.2, 6.4  # where the bands end, in pixels of a picture with a side of 256
DRAG = 0.9  # how far the photo is smoothed along its edges, in such pixels
CALM = 0.4  # the quantile of a painting's energy in a band that counts as its calm texture
LOUDEST = 9.0  # in levels: the most that counts so, for a painting with no calm part
FOLLOWING = 0.85  # strokes may grow by this share of the photo's own detail
PLAIN = 0.5  # the share of a lost detail that returns where the photo is plain
BRISK = 1.25  # the most by which weak strokes are strengthened
GAINS = 0.6, 1.6  # the least and the most for a whole band
CHANNELS = np.array([1, 0.7, 0.7], np.float32)  # the strokes' share of their luma and chroma


def brushed(picture: Array, zoom: float) -> Array:
    """Smoothed along its edges, so that the detail which returns is in strokes too."""
    twice = edge_direction(slopes(blurred(picture[..., 0], 0.6 * zoom)), 1.5 * zoom)
    angle = np.arctan2(twice[..., 1], twice[..., 0]) / 2
    step = DRAG * zoom * np.dstack([np.cos(angle), np.sin(angle)])
    at = places(picture)
    for share in (1, 0.5):
        ahead, behind = (sample(picture, at + side * share * step) for side in (1, -1))
        picture = (behind + picture + ahead) / 3
    return picture


def bands(picture: Array, zoom: float) -> Iterator[Array]:
    """From the finest to the coarsest, and then what is left. They add up to the picture."""
    for sigma in SIGMAS:
        smooth = blurred(picture, sigma * zoom)
        yield picture - smooth
        picture = smooth
    yield picture


def fused(
    canvas: Array, target: Array, paintings: Sequence[Array], recipe: Recipe, zoom: float
) -> Array:
    """`target` is the photo in the paintings' colours. `zoom` is their side over 256."""
    busy = blurred(salience(target, 2 * zoom), 3 * zoom)
    made, given = bands(canvas, zoom), bands(brushed(target, zoom), zoom)
    theirs = [bands(painting[..., 0], zoom) for painting in paintings]
    result = np.zeros_like(canvas)
    for index, sigma in enumerate(SIGMAS):
        painted, photo, reach = next(made), next(given), (1.5 * sigma + 1) * zoom
        energy = blurred(np.square(photo[..., 0]), reach)
        kept = (blurred(photo[..., 0] * painted[..., 0], reach) / (energy + 1)).clip(0, 1.5)
        strokes = CHANNELS * (painted - kept[..., None] * photo)
        wanted, quiet = (recipe.detail, recipe.quiet) if index else (recipe.grain, recipe.quiet / 2)
        kept += (PLAIN + (1 - PLAIN) * busy) * (wanted - kept).clip(0)
        energies = [blurred(np.square(next(own)), reach)[::4, ::4].ravel() for own in theirs]
        calm = float(np.quantile(np.concatenate(energies), CALM))
        bound = recipe.daring**2 / (1 / (calm + 1) + LOUDEST**-2) + FOLLOWING**2 * energy
        size = blurred(squares(strokes), 0.7 * reach) + 1e-3
        gain = np.minimum(BRISK, np.sqrt(bound / size)) * (1 - quiet * busy)
        result += kept[..., None] * photo + gain[..., None] * strokes
    return result + (1 - recipe.shading) * next(made) + recipe.shading * next(given)


def as_crisp_as(canvas: Array, paintings: Sequence[Array], zoom: float) -> Array:
    """The luma of `canvas`, with each band about as strong as the paintings', and their tones."""
    *own, luma = bands(canvas[..., 0], zoom)
    theirs = [bands(painting[..., 0], zoom) for painting in paintings]
    for band in own:
        wanted = np.mean([next(painted).var() for painted in theirs])
        luma = luma + band * np.clip(np.sqrt((wanted + 1) / (band.var() + 1)), *GAINS)
    return toned(luma, np.concatenate([p[::3, ::3, 0].ravel() for p in paintings]))
