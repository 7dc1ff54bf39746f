"""Reading animated pictures and videos, one frame at a time."""

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, pairwise
from pathlib import Path
from typing import TYPE_CHECKING

from PIL import Image, ImageSequence

from imagetrans.data.pictures import as_shown, opened_picture
from imagetrans.errors import ImagetransError

if TYPE_CHECKING:
    from av.container import InputContainer

ANIMATIONS = (".gif", ".webp")
VIDEOS = (".mp4", ".m4v", ".mov")
FRAME_PIXELS = 8192 * 4352  # the most that H.264 holds


@dataclass(frozen=True)
class Frame:
    """An upright RGB picture, and when it is shown, in seconds."""

    image: Image.Image
    start: Fraction
    duration: Fraction
    alpha: Image.Image | None = None


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEOS


def is_clip(path: Path) -> bool:
    if path.suffix.lower() not in ANIMATIONS:
        return is_video(path)
    with opened_picture(path) as image:
        return getattr(image, "is_animated", False)


def plays(path: Path) -> int:
    """How often an animation plays; 0 is for ever, as a video does when it becomes one."""
    if is_video(path):
        return 0
    with opened_picture(path) as image:
        loop = image.info.get("loop")
        # A GIF counts the repeats after the first play, and WebP counts the plays.
        return 1 if loop is None else loop + (image.format == "GIF" and loop > 0)


def read_frames(path: Path) -> Generator[Frame, None, None]:
    size = None
    for frame in (video_frames if is_video(path) else animation_frames)(path):
        if frame.image.size != (size := size or frame.image.size):
            raise ImagetransError(f"{path}: its frames change size at {float(frame.start):.2f} s")
        yield frame
    if size is None:
        raise ImagetransError(f"{path}: holds no frames")


def animation_frames(path: Path) -> Iterator[Frame]:
    start = Fraction(0)
    with opened_picture(path) as opened:
        for page in ImageSequence.Iterator(opened):
            image, extras = as_shown(page, path)
            duration = Fraction(round(page.info.get("duration", 0)), 1000)
            yield Frame(image, start, duration, extras.alpha)
            start += duration


@contextmanager
def opened_video(path: Path) -> Iterator["InputContainer"]:
    import av  # slow to import, and still pictures do not need it

    try:
        # With its format named, a playlist under this suffix cannot open other files.
        with av.open(str(path.resolve()), format="mp4", metadata_errors="replace") as container:
            yield container
    except av.FFmpegError as error:
        raise ImagetransError(f"{path}: cannot be read as a video ({error.strerror})") from None


def video_frames(path: Path) -> Iterator[Frame]:
    with opened_video(path) as container:
        if not container.streams.video or container.streams.video[0].codec_context is None:
            raise ImagetransError(f"{path}: holds no video that can be decoded")
        stream = container.streams.video[0]
        if stream.width * stream.height > FRAME_PIXELS:
            raise ImagetransError(f"{path}: more than the limit of {FRAME_PIXELS:,} pixels a frame")
        length = path.stat().st_size
        # FFmpeg takes the end of a file that was cut short for the end of the video.
        if any(entry.pos + entry.size > length for entry in stream.index_entries):
            raise ImagetransError(f"{path}: cut short")
        assert stream.time_base
        usual, end = 1 / Fraction(stream.average_rate or 25), Fraction(0)
        for frame, after in pairwise(chain(container.decode(stream), [None])):
            assert frame
            start = end if frame.pts is None else frame.pts * stream.time_base
            duration = frame.duration * stream.time_base or usual
            # A frame's own duration is counted in the order of decoding, not of showing.
            if after and after.pts is not None and after.pts * stream.time_base > start:
                duration = after.pts * stream.time_base - start
            image = frame.to_image().rotate(frame.rotation, expand=True)
            yield Frame(image, start, duration)
            end = start + duration
