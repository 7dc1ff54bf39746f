"""Flicker and sharpness of painted clips: a synthetic pan, and a clip with real motion."""

from collections.abc import Callable
from fractions import Fraction
from itertools import islice, pairwise

import cv2
import numpy as np
from numpy.typing import NDArray
from painters import PAINTERS, subject
from PIL import Image, ImageFilter
from study import Row, Study

from imagetrans.data.clips import Frame, read_frames
from imagetrans.inference.translator import domain_weights, style_of
from imagetrans.output.clips import write_clip
from imagetrans.patches.painter import Painter
from imagetrans.rendering.enlarge import places, sample
from imagetrans.rendering.steady import steadily
from imagetrans.rendering.style import Options, Style, with_shorter_side
from imagetrans.runs import load_method

FRAMES, SIDE, STEP = 17, 256, 3
Images = list[Image.Image]


def pan(study: Study) -> Images:
    photo = subject(study, "china", None)
    return [photo.crop((STEP * i, 80, STEP * i + SIDE, 80 + SIDE)) for i in range(FRAMES)]


def real(study: Study) -> Images:
    frames = islice(read_frames(study.data / "subjects/clip.mp4"), FRAMES)
    return [f.image.resize(with_shorter_side(f.image.size, SIDE)) for f in frames]


def pan_motion(now: NDArray, before: NDArray) -> NDArray:
    return np.full((*now.shape[:2], 2), [STEP, 0], np.float32)


def real_motion(now: NDArray, before: NDArray) -> NDArray:
    """By Farnebäck's method, which painting a clip does not use."""
    greys = [cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) for pixels in (now, before)]
    return cv2.calcOpticalFlowFarneback(greys[0], greys[1], None, 0.5, 4, 15, 3, 5, 1.2, 0)  # type: ignore[call-overload]


def flicker(made: Images, source: Images, motion: Callable) -> float:
    """The mean difference between frames, in levels, with the source's motion undone.

    Places that the motion does not explain in the source, to 8 levels, are left out.
    """
    errors = []
    pixels = ([np.asarray(image, np.float32) for image in clip] for clip in (made, source))
    for (last, this), (before, now) in zip(*map(pairwise, pixels), strict=True):
        at = motion(now, before) + places(now)
        seen = ((at >= 0) & (at <= np.array(now.shape[1::-1]) - 1)).all(2)
        seen &= np.abs(sample(before, at, cv2.INTER_CUBIC) - now).mean(2) < 8
        errors.append(np.abs(sample(last, at, cv2.INTER_CUBIC) - this)[seen].mean())
    return float(np.mean(errors))


def sharpness(images: Images) -> float:
    """The mean absolute Laplacian of grey."""
    greys = (np.asarray(image.convert("L"), np.float32) for image in images)
    return float(np.mean([np.abs(cv2.Laplacian(grey, cv2.CV_32F)).mean() for grey in greys]))


def styles(run: object) -> dict[str, Style]:
    method = load_method(str(run))[1]
    return {
        label: style_of(method, domain_weights(method.domains, name), Options())
        for name, label in PAINTERS.items()
    }


def clips(study: Study) -> None:
    ours = styles("painters")
    ours["`paint`"] = Painter(study.data / "styles/starry-night")._style(Options())
    earlier, rows = styles(study.earlier) if study.earlier else {}, []
    for clip, source, motion, shown in (
        ("pan", pan(study), pan_motion, list(ours)),
        ("real", real(study), real_motion, ["Van Gogh", "`paint`"]),
    ):
        for label in shown:
            frames = [Frame(im, Fraction(i, 20), Fraction(1, 20)) for i, im in enumerate(source)]
            frames = list(steadily(ours[label], frames))
            with (study.runs / f"{clip}-{label}.webp").open("wb") as file:
                write_clip(iter(frames), file, ".webp", study.data / "subjects/clip.mp4")
            made, alone = [frame.image for frame in frames], [ours[label](im) for im in source]
            soft = [image.filter(ImageFilter.GaussianBlur(1.5)) for image in alone]
            row: Row = {"clip": clip, "style": label}
            for name, images in (("as a clip", made), ("frame by frame", alone), ("blurred", soft)):
                share = sharpness(images) / sharpness(alone)
                row[name] = f"{flicker(images, source, motion):.1f} ({share:.0%})"
            if label in earlier:
                before = [earlier[label](image) for image in source]
                row["release 0.2"] = f"{flicker(before, source, motion):.1f}"
            rows.append(row | {"the source": f"{flicker(source, source, motion):.1f}"})
    study.publish("clips", rows)
