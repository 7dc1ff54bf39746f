"""A way of painting, and the steps from a source to its finished picture."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from PIL import Image

from imagetrans.data.pictures import MAX_PIXELS, StrPath, as_shown, read_with_extras
from imagetrans.errors import ImagetransError
from imagetrans.rendering.enlarge import blurred, enlarged
from imagetrans.settings import flag

Size = tuple[int, int]
LONGEST = (1 << 15) - 64  # pixels along a side that OpenCV can still resample
LEAST_ENLARGEMENT = 1.5  # below it, plain resizing is sharp enough
LUMA = np.array([0.299, 0.587, 0.114], np.float32)


@dataclass(frozen=True)
class Options:
    """The flags that `translate` and `paint` share."""

    strength: float = 1.0
    size: int | None = None
    stroke_scale: float | None = None
    keep_colours: bool = False
    mask: Image.Image | None = None  # as `read_mask` gives it
    sharp: bool | None = None

    def __post_init__(self) -> None:
        for name, low, high in (("strength", 0, 2), ("size", 16, 8192), ("stroke_scale", 0.5, 64)):
            value = getattr(self, name)
            if value is not None and not low <= value <= high:
                raise ImagetransError(f"{flag(name)} must be from {low} to {high}, not {value}")
        if self.size and self.stroke_scale:
            raise ImagetransError("--size and --stroke-scale both set the strokes' size; give one")

    def side(self, size: Size) -> float | None:
        """The shorter side at which the flags say to paint a picture of `size`, if they do."""
        return self.size or (self.stroke_scale and max(16, min(size) / self.stroke_scale))


def read_mask(mask: Image.Image | StrPath | None) -> Image.Image | None:
    """Grey levels, white where to paint. In a cut-out, that is the opaque part."""
    if mask is None:
        return None
    image, extras = as_shown(mask) if isinstance(mask, Image.Image) else read_with_extras(mask)
    if extras.alpha and extras.alpha.getextrema() != (255, 255):
        return extras.alpha
    return image.convert("L")


def with_shorter_side(size: Size, side: float) -> Size:
    width, height = (min(round(n * side / min(size)), max(n, 1 << 15)) for n in size)
    if width * height > MAX_PIXELS:
        raise ImagetransError(
            f"enlarged to {width}x{height}, over the limit of {MAX_PIXELS:,} pixels"
        )
    return width, height


def resized(image: Image.Image, size: Size) -> Image.Image:
    return image if image.size == size else image.resize(size, Image.Resampling.BICUBIC)


def in_colours_of(source: Image.Image, painted: Image.Image) -> Image.Image:
    """The painting's strokes in light and dark, on the source's hues and broad shading."""
    own = np.asarray(source, np.float32)
    change = (np.asarray(painted, np.float32) - own) @ LUMA
    strokes = change - blurred(change, min(16, max(1, min(source.size) / 16)))
    return Image.fromarray((own + strokes[..., None]).round().clip(0, 255).astype(np.uint8))


@dataclass(frozen=True)
class Style:
    """Paints a copy of a picture at its working size, and finishes it at the full size."""

    working_size: Callable[[Image.Image], Size]
    brush: Callable[[Image.Image], Image.Image]  # keeps the size
    options: Options
    fade: float = 1.0  # the painting's share, when mixed with the source

    def __call__(self, source: Image.Image) -> Image.Image:
        return self.finish(source, self.paint(self.shrink(source)))

    def shrink(self, source: Image.Image) -> Image.Image:
        """The working copy. A picture that the mask does not fit is refused here, before work."""
        if mask := self.options.mask:
            # A scaled copy of the mask may be off by a pixel along each side.
            slack = max(*mask.size, *source.size)
            if abs(mask.width * source.height - mask.height * source.width) > slack:
                raise ImagetransError(
                    f"--mask is {mask.width}x{mask.height}, "
                    f"which is not the shape of {source.width}x{source.height}"
                )
        return resized(source, self.working_size(source))

    def paint(self, copy: Image.Image) -> Image.Image:
        painted = self.brush(copy)
        return in_colours_of(copy, painted) if self.options.keep_colours else painted

    def finish(self, source: Image.Image, painted: Image.Image, still: bool = True) -> Image.Image:
        grows = min(source.width / painted.width, source.height / painted.height)
        if self.options.sharp and grows >= LEAST_ENLARGEMENT and max(painted.size) <= LONGEST:
            result = enlarged(painted, source.size, bristles=still)
        else:
            result = resized(painted, source.size)
        if self.fade != 1:
            result = Image.blend(source, result, self.fade)
        if mask := self.options.mask:
            mask = mask.resize(source.size, Image.Resampling.BILINEAR)
            result = Image.composite(result, source, mask)
        return result
