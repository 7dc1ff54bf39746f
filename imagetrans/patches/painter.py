"""Painting pictures and clips like given paintings, with no training and no download."""

import logging
import math
from collections.abc import Iterable
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imagetrans.data.pictures import StrPath, as_shown, find_pictures, read_picture
from imagetrans.errors import ImagetransError
from imagetrans.output.naming import Outcome, without_outputs
from imagetrans.output.ownership import Writer
from imagetrans.patches.recipe import Recipe
from imagetrans.patches.synthesis import BASE, synthesise
from imagetrans.rendering.batch import render_files, suffix_of
from imagetrans.rendering.style import Options, Size, Style, read_mask, with_shorter_side

SMALLEST, USUAL = 32, 512  # shorter sides at which a picture is painted by default
MOST_PIXELS = 2**22  # at which it may be painted
MOST_PAINTINGS, CHOSEN = 256, 4  # read from a folder, and used for one picture


def fitted(image: Image.Image, side: int, most: float = 1.0) -> Image.Image:
    """At a shorter side of `side`, or less if it is very long, but enlarged by `most` at most."""
    scale = side / max(min(image.size), math.sqrt(image.width * image.height / 2))
    size = tuple(max(1, round(n * min(most, scale))) for n in image.size)
    return image.resize(size, Image.Resampling.LANCZOS)  # type: ignore[arg-type]


def read_painting(path: Path) -> Image.Image:
    image = fitted(read_picture(path), USUAL)
    if min(image.size) < SMALLEST:
        raise ImagetransError(f"{path}: too small or too narrow to take strokes from")
    return image


def read_paintings(paths: list[Path]) -> list[Image.Image]:
    """An even sample of the files. Among several, a bad one is named and passed over."""
    paintings = []
    for path in paths[:: math.ceil(len(paths) / MOST_PAINTINGS)]:
        try:
            paintings.append(read_painting(path))
        except ImagetransError as error:
            if len(paths) == 1:
                raise
            logging.getLogger("imagetrans").warning("skipped %s", error)
    if not paintings:
        raise ImagetransError(f"{paths[0].parent}: none of {len(paths)} paintings can be used")
    return paintings


def colours(image: Image.Image) -> NDArray:
    """Each channel's darker, middle and lighter level."""
    return np.quantile(np.asarray(image.resize((32, 32))), (0.1, 0.5, 0.9), (0, 1)).ravel()


def working_size(image: Image.Image, options: Options) -> Size:
    room = math.sqrt(0.9 * MOST_PIXELS * min(image.size) / max(image.size))
    usual = min(max(min(image.size), SMALLEST), USUAL, room)
    width, height = with_shorter_side(image.size, max(8, options.side(image.size) or usual))
    if width * height > MOST_PIXELS:
        raise ImagetransError(
            f"paint works on up to {MOST_PIXELS:,} pixels, not {width}x{height}; "
            "pass a smaller --size or a larger --stroke-scale"
        )
    return width, height


class Painter:
    """A painting or a folder of them, read once and called on one picture at a time."""

    def __init__(self, like: StrPath | Iterable[StrPath]) -> None:
        self._paintings = read_paintings(list(find_pictures(like)))
        self._colours = np.array([colours(painting) for painting in self._paintings])

    def _brush(self, copy: Image.Image, recipe: Recipe) -> Image.Image:
        order = np.square(self._colours - colours(copy)).sum(1).argsort(kind="stable")
        # A stroke is as large in the picture as it is in its painting.
        side = min(max(BASE, min(copy.size)), USUAL)
        chosen = [np.asarray(fitted(self._paintings[i], side, side / BASE)) for i in order[:CHOSEN]]
        return Image.fromarray(synthesise(np.asarray(copy), chosen, recipe))

    def _style(self, options: Options) -> Style:
        brush = partial(self._brush, recipe=Recipe.at(options.strength))
        return Style(partial(working_size, options=options), brush, options)

    def __call__(
        self,
        image: Image.Image | StrPath,
        strength: float = 1.0,
        size: int | None = None,
        stroke_scale: float | None = None,
        keep_colours: bool = False,
        mask: Image.Image | StrPath | None = None,
    ) -> Image.Image:
        """An RGB picture of the input's size. The options are those of `paint`."""
        options = Options(strength, size, stroke_scale, keep_colours, read_mask(mask), True)
        shown = as_shown(image)[0] if isinstance(image, Image.Image) else read_picture(image)
        return self._style(options)(shown)


def paint(
    inputs: StrPath | Iterable[StrPath],
    like: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    format: str | None = None,
    strength: float = 1.0,
    size: int | None = None,
    stroke_scale: float | None = None,
    keep_colours: bool = False,
    mask: StrPath | None = None,
    quiet: bool = False,
    overwrite: bool = False,
) -> Outcome:
    """Paint files and folders into `out`. A bad file is reported and stops no other."""
    options = Options(strength, size, stroke_scale, keep_colours, read_mask(mask), True)
    out, suffix, writer = Path(out), suffix_of(format), Writer("paint", overwrite)
    paintings = list(without_outputs(find_pictures(like), [out], None))
    styles = {out: Painter(paintings)._style(options)}
    read = [*paintings, *([Path(mask)] if mask else [])]
    return render_files(styles, inputs, out, suffix, writer, quiet, read)
