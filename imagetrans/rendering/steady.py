"""Painting a clip so that the strokes move with the scene.

Paint is carried along the optical flow for as long as the scene under it looks as it did. What
comes into view takes its paint from a key frame a little ahead, so it arrives in whole strokes
and not in slivers. Only one span of frames is held at a time.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from imagetrans.data.clips import Frame
from imagetrans.errors import ImagetransError
from imagetrans.rendering.enlarge import blurred, places, sample, slopes
from imagetrans.rendering.style import LONGEST, Style

SPAN = 8  # frames from one key frame to the next
TRUSTED, WRONG = 7.0, 16.0  # the scene's change, in levels, over which carried paint fades out
UNCOVERED = 0.02  # a frame is painted itself if neither neighbour covers this share of it
WEAR = 0.04  # what one resampling between pixels costs; at 1, paint is blurred and is renewed
SEAM = 16.0  # pixels over which new paint takes on the colours of the old
SMALLEST = 64  # pixels along a side that the optical flow needs
STEADY_PIXELS = 2**22


@dataclass(frozen=True)
class Layer:
    """Paint, the scene as it was when each part was painted, and the paint's wear."""

    paint: NDArray  # (H, W, 3)
    scene: NDArray  # (H, W, 3)
    wear: NDArray  # (H, W, 1)

    def mixed(self, other: "Layer", share: NDArray) -> "Layer":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Layer(*(own + share * (theirs - own) for own, theirs in pairs))


def flow(start: NDArray, end: NDArray) -> NDArray:
    """How far each pixel of `start` has moved in `end`: (H, W, 2), across and down."""
    height, width = start.shape[:2]
    padding = (0, max(0, SMALLEST - height)), (0, max(0, SMALLEST - width))
    greys = [np.pad(cv2.cvtColor(p, cv2.COLOR_RGB2GRAY), padding, "edge") for p in (start, end)]
    search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM)
    return search.calc(greys[0], greys[1], None)[:height, :width]  # type: ignore[call-overload]


def carried(layer: Layer, origin: NDArray, frame: NDArray) -> tuple[Layer, NDArray]:
    """A layer of the frame `origin`, moved onto `frame`, and the doubt in it, from 0 to 1."""
    motion, (height, width) = flow(frame, origin), frame.shape[:2]
    at = motion + places(frame)
    scene = sample(layer.scene, at, cv2.INTER_CUBIC)
    change = blurred(frame - scene, 1.0)
    doubt = (blurred(np.abs(change).max(2), 2.0) - TRUSTED) / (WRONG - TRUSTED)
    outside = ((at < -0.5) | (at > [width - 0.5, height - 0.5])).any(2)
    doubt = cv2.dilate(np.maximum(doubt.clip(0, 1), outside), np.ones((7, 7), np.uint8))
    stretch = sum(np.abs(slopes(blurred(motion[..., axis], 3.0))).sum(2) for axis in (0, 1))
    wear = sample(layer.wear, at) + 2 * WEAR * np.abs(motion - motion.round()).sum(2) + stretch
    # Slow changes of light pass into the paint, and so never add up to a doubt.
    light = blurred(change, 4.0)
    paint = sample(layer.paint, at, cv2.INTER_LANCZOS4) + light
    return Layer(paint, scene + light, wear[..., None]), blurred(doubt, 1.5)[..., None]


def fresh(style: Style, copy: NDArray) -> Layer:
    paint = np.asarray(style.paint(Image.fromarray(copy)), np.float32)
    return Layer(paint, copy.astype(np.float32), np.zeros_like(paint[..., :1]))


def in_colours_beside(key: Layer, old: Layer, doubt: NDArray) -> Layer:
    """A key frame's paint in the broad colours of the `old` paint, and so too for a way beyond it.

    Each frame's palette depends on all that it shows, so without this, new scenery comes in bands.
    """
    trust = 1 - doubt
    gap = blurred(trust * (old.paint - key.paint), SEAM) / (blurred(trust, SEAM)[..., None] + 0.02)
    return replace(key, paint=key.paint + gap)


def span_layers(
    start: Layer, origin: NDArray, copies: list[NDArray], paint: Callable[[NDArray], Layer]
) -> Iterator[Layer]:
    """The layers of the frames after `origin`, whose own is `start`. The last is the key frame."""
    last = carried(start, origin, copies[-1])
    key = in_colours_beside(paint(copies[-1]), *last)
    for number, copy in enumerate(copies, 1):
        old, doubt = carried(start, origin, copy) if number < len(copies) else last
        new, unsure = key, np.zeros_like(doubt)
        if number < len(copies):
            new, unsure = carried(key, copies[-1], copy)
            if (doubt * unsure).mean() > UNCOVERED:
                new, unsure = new.mixed(paint(copy), unsure), np.zeros_like(doubt)
        worn = (4 * (old.wear - 1)).clip(0, 1) * number / SPAN
        yield old.mixed(new, np.maximum(doubt, worn * (1 - unsure)))


def steadily(style: Style, frames: Iterable[Frame]) -> Iterator[Frame]:
    """The painted frames, each with its source's timing."""
    frames = iter(frames)
    first = next(frames)
    origin = np.asarray(style.shrink(first.image))
    if max(origin.shape) > LONGEST or origin[..., 0].size > STEADY_PIXELS:
        raise ImagetransError(
            f"a clip is painted at up to {STEADY_PIXELS:,} pixels a frame; pass a smaller --size"
        )
    layer = fresh(style, origin)

    def finished(frame: Frame, layer: Layer) -> Frame:
        painted = Image.fromarray(layer.paint.round().clip(0, 255).astype(np.uint8))
        return replace(frame, image=style.finish(frame.image, painted, still=False))

    yield finished(first, layer)
    while span := list(islice(frames, SPAN)):
        copies = [np.asarray(style.shrink(frame.image)) for frame in span]
        layers = span_layers(layer, origin, copies, partial(fresh, style))
        for frame, layer in zip(span, layers, strict=True):
            yield finished(frame, layer)
        origin = copies[-1]
