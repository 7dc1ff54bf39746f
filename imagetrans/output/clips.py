"""Writing clips one frame at a time. Pillow's own animation writers hold every frame."""

import io
import logging
import struct
from collections.abc import Iterator
from contextlib import ExitStack
from fractions import Fraction
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from PIL import GifImagePlugin, Image

from imagetrans.data.clips import Frame, is_video, opened_video, plays
from imagetrans.data.pictures import encode_picture
from imagetrans.errors import ImagetransError

log = logging.getLogger("imagetrans")
CLEAR = 255  # the transparent index in a GIF's palette
UNTIMED = Fraction(1, 10)  # how long viewers show a frame that states no duration


def write_clip(frames: Iterator[Frame], file: BinaryIO, suffix: str, source: Path) -> None:
    """Write `frames` with the sound or the repeats of `source`, which they were painted from."""
    first = next(frames)
    frames = chain([first], frames)
    if suffix not in (".gif", ".webp"):
        return write_video(frames, first, file, suffix, source)
    if is_video(source):
        with opened_video(source) as container:
            if container.streams.audio:
                log.warning("%s: %s holds no sound, so it is left out", source, suffix)
    return (write_gif if suffix == ".gif" else write_webp)(frames, first, file, plays(source))


def ticks(frame: Frame, rate: int) -> int:
    """A frame's duration in 1/`rate` seconds. Its ends are rounded, so errors do not add up."""
    return round((frame.start + frame.duration) * rate) - round(frame.start * rate)


def write_gif(frames: Iterator[Frame], first: Frame, file: BinaryIO, plays: int) -> None:
    file.write(b"GIF89a" + struct.pack("<HH3x", *first.image.size))
    if plays != 1:
        file.write(b"!\xff\x0bNETSCAPE2.0\x03\x01" + struct.pack("<Hx", max(0, plays - 1)))
    for frame in frames:
        indexed = frame.image.quantize(CLEAR)
        indexed.putpalette([*(indexed.getpalette() or []), *[0] * 768][:768])
        if frame.alpha:
            indexed.paste(CLEAR, mask=frame.alpha.point(lambda opacity: 255 * (opacity < 128)))
        options = {"duration": 10 * ticks(frame, 100), "disposal": 2, "transparency": CLEAR}
        pieces = GifImagePlugin.getdata(indexed, (0, 0), include_color_table=True, **options)
        file.writelines(pieces)
        pieces.clear()  # Pillow keeps the list in a class, which only the collector would free
    file.write(b";")


def chunk(name: bytes, content: bytes) -> bytes:
    return name + struct.pack("<I", len(content)) + content + b"\0" * (len(content) % 2)


def three_bytes(*numbers: int) -> bytes:
    return b"".join(min(number, 2**24 - 1).to_bytes(3, "little") for number in numbers)


def write_webp(frames: Iterator[Frame], first: Frame, file: BinaryIO, plays: int) -> None:
    """Each frame is a still WebP's data in an ANMF chunk, as the container's specification says."""
    extent = three_bytes(first.image.width - 1, first.image.height - 1)
    file.write(b"RIFF\0\0\0\0WEBP" + chunk(b"VP8X", b"\x12\0\0\0" + extent))  # animated, alpha
    file.write(chunk(b"ANIM", struct.pack("<4xH", min(plays, 2**16 - 1))))
    for frame in frames:
        image = Image.merge("RGBA", [*frame.image.split(), frame.alpha]) if frame.alpha else None
        still = encode_picture(image or frame.image, Path("frame.webp"))[12:]
        data = still[18:] if still.startswith(b"VP8X") else still
        header = three_bytes(0, 0) + extent + three_bytes(ticks(frame, 1000)) + b"\x02"  # no blend
        file.write(chunk(b"ANMF", header + data))
    length = file.tell() - 8
    if length >= 2**32:
        raise ImagetransError("too long for WebP's 4 GB; use --format mp4")
    file.seek(4)
    file.write(struct.pack("<I", length))
    file.seek(0, io.SEEK_END)


def write_video(
    frames: Iterator[Frame], first: Frame, file: BinaryIO, suffix: str, source: Path
) -> None:
    """H.264 in BT.709, with the source's time stamps and its sound tracks as they are."""
    import av

    with ExitStack() as stack:
        given = stack.enter_context(opened_video(source)) if is_video(source) else None
        try:
            with av.open(file, "w", format="mov" if suffix == ".mov" else "mp4") as output:
                mux(frames, first, output, given)
        except (av.FFmpegError, ValueError) as error:
            raise ImagetransError(f"{source}: cannot be written as {suffix} ({error})") from None


def mux(frames: Iterator[Frame], first: Frame, output: Any, given: Any) -> None:
    import av

    old = given and given.streams.video[0]
    base = old.time_base if old else Fraction(1, 1000)
    rate = (old and old.average_rate) or 1 / (first.duration or UNTIMED)
    # Without B-frames, packets leave in the order of showing, and uneven timing survives.
    video = output.add_stream("libx264", rate, {"crf": "18", "bf": "0"}, time_base=base)
    video.width, video.height = first.image.size
    video.pix_fmt = "yuv444p" if video.width % 2 or video.height % 2 else "yuv420p"
    coder = video.codec_context
    coder.time_base = base
    coder.colorspace = coder.color_primaries = coder.color_trc = coder.color_range = 1
    if old and old.sample_aspect_ratio:
        turned = first.image.width != old.width
        coder.sample_aspect_ratio = old.sample_aspect_ratio ** (-1 if turned else 1)
    tracks = {s: output.add_stream_from_template(s) for s in (given.streams.audio if given else ())}
    sound = (p for p in (given.demux(*tracks) if tracks else ()) if p.dts is not None)
    durations: dict[int, int] = {}

    def send(picture: Any) -> None:
        for packet in video.encode(picture):
            packet.duration = durations.pop(packet.pts)
            output.mux(packet)

    def send_sound(until: Fraction | None) -> None:
        for packet in sound:
            time, packet.stream = packet.dts * packet.time_base, tracks[packet.stream]
            output.mux(packet)
            if until is not None and time >= until:
                return

    delay, last = Fraction(0), None
    for frame in frames:
        picture = av.VideoFrame.from_image(frame.image).reformat(
            format=video.pix_fmt, dst_colorspace="ITU709", dst_color_range="MPEG"
        )
        pts = round((frame.start + delay) / base)
        picture.pts = last = pts if last is None else max(pts, last + 1)
        picture.time_base, durations[last] = base, round((frame.duration or UNTIMED) / base)
        delay += 0 if frame.duration else UNTIMED
        send(picture)
        send_sound(frame.start)
    send(None)
    send_sound(None)
