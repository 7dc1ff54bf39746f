"""Clips: their timing, sound and memory, and strokes that move with the scene."""

import io
import weakref
from fractions import Fraction
from itertools import chain, repeat

import av
import numpy as np
import pytest
from PIL import Image, ImageSequence

from imagetrans.data.clips import Frame, read_frames
from imagetrans.output.clips import write_clip
from imagetrans.output.ownership import Writer
from imagetrans.rendering.batch import render_files
from imagetrans.rendering.steady import SPAN, steadily
from imagetrans.rendering.style import Options, Style

SCENE = Image.fromarray(np.random.default_rng(0).integers(40, 215, (12, 40, 3), np.uint8))
SCENE = SCENE.resize((240, 72))
GRAIN = np.random.default_rng(1).integers(-25, 25, (72, 96, 1))
TIMES = [0, 40, 80, 200, 240, 300]  # of a video's frames, in milliseconds


def style(brush):
    return Style(lambda image: image.size, brush, Options())


NEGATIVE = style(lambda image: image.point(lambda level: 255 - level))
# Its strokes are fixed to the screen, as a network's noise is.
GRAINY = style(lambda image: Image.fromarray((image + GRAIN).clip(0, 255).astype(np.uint8)))


def pan(count, size=(96, 72)):
    return [SCENE.crop((3 * i, 0, 3 * i + size[0], size[1])) for i in range(count)]


def timed(images):
    return (Frame(image, Fraction(i, 25), Fraction(1, 25)) for i, image in enumerate(images))


def render(path, suffix=None):
    out = path.parent / "out"
    return render_files({out: NEGATIVE}, path, out, suffix, Writer("paint"), True)


def error(made, source):
    return np.abs(255 - np.array(made.convert("RGB"), int) - source.convert("RGB")).mean()


def write_video(path, rotation=0, **options):
    with av.open(str(path), "w", options=options) as container:
        video = container.add_stream("libx264", 25, width=96, height=72)
        video.codec_context.time_base = Fraction(1, 1000)
        video.set_display_rotation(rotation)
        audio = container.add_stream("aac", 8000, layout="mono")
        for time, image in zip(TIMES, pan(len(TIMES)), strict=True):
            frame = av.VideoFrame.from_image(image)
            frame.pts, frame.time_base = time, Fraction(1, 1000)
            container.mux(video.encode(frame))
        tone = np.sin(np.arange(4096, dtype=np.float32))[None]
        sound = av.AudioFrame.from_ndarray(tone, "fltp", "mono")
        sound.sample_rate, sound.pts = 8000, 0
        container.mux([*audio.encode(sound), *audio.encode(), *video.encode()])
    return path


def sound_of(path):
    with av.open(str(path)) as container:
        return [(p.pts * p.time_base, bytes(p)) for p in container.demux(audio=0) if p.size]


def test_strokes_move_with_a_pan_and_stay_sharp():
    def strokes(images):
        return np.array(images, float) - np.array(pan(2 * SPAN + 3))

    carried = strokes([frame.image for frame in steadily(GRAINY, timed(pan(2 * SPAN + 3)))])
    alone = strokes([GRAINY(image) for image in pan(2 * SPAN + 3)])
    flicker = [np.abs(s[1:, :, :-3] - s[:-1, :, 3:]).mean() for s in (carried, alone)]
    assert flicker[0] < flicker[1] / 4
    assert carried[-1].std() > 0.85 * alone[-1].std()


def test_new_scenery_comes_in_the_colours_of_the_old():
    levels = chain([0], repeat(40))  # later frames have another palette
    shifting = style(
        lambda image: image.point(np.minimum(np.arange(256) + next(levels), 255).tolist() * 3)
    )
    images = [SCENE.crop((i, 0, i + 96, 72)) for i in range(SPAN + 1)]
    *_, last = steadily(shifting, timed(images))
    assert np.abs(np.array(last.image, float) - images[-1])[:, -SPAN:].mean() < 8


def test_no_paint_outlives_a_cut():
    flash = SCENE.crop((140, 0, 236, 72)).rotate(180)
    images = [*pan(3), flash, *(image.transpose(Image.FLIP_TOP_BOTTOM) for image in pan(7))]
    made = steadily(NEGATIVE, timed(images))
    assert max(error(f.image, image) for f, image in zip(made, images, strict=True)) < 3


@pytest.mark.parametrize("suffix", [".gif", ".webp", ".mp4"])
def test_only_a_span_of_frames_is_held(tmp_path, suffix):
    pan(1)[0].save(source := tmp_path / "a.gif")
    alive, counts = [], []

    def watched(frames):
        for frame in frames:
            alive.append(weakref.ref(frame.image))
            counts.append(sum(image() is not None for image in alive))
            yield frame

    frames = watched(timed(SCENE.crop((i, 0, i + 16, 16)) for i in range(5 * SPAN)))
    write_clip(watched(steadily(NEGATIVE, frames)), io.BytesIO(), suffix, source)
    assert len(counts) == 10 * SPAN and max(counts) <= 2 * SPAN + 6


@pytest.mark.parametrize(("suffix", "loop"), [(".gif", 2), (".gif", None), (".webp", 3)])
def test_an_animation_keeps_its_timing_repeats_and_transparency(tmp_path, suffix, loop):
    images, durations = [image.convert("RGBA") for image in pan(3, (31, 21))], [30, 500, 70]
    for image in images[::2]:
        image.paste((0, 0, 0, 0), (0, 0, 4, 4))
    options = {"duration": durations, "disposal": 2} | ({"loop": loop} if loop else {})
    images[0].save(path := tmp_path / f"a{suffix}", append_images=images[1:], **options)
    render(path)
    (written,) = render(path).written  # again, over its own output
    assert Image.open(written).info.get("loop") == loop
    made = [page.convert("RGBA") for page in ImageSequence.Iterator(Image.open(written))]
    assert [page.info["duration"] for page in made] == durations
    assert error(made[1], images[1]) < 9
    assert [page.getpixel((1, 1))[3] for page in made] == [0, 255, 0]


@pytest.mark.parametrize("rotation", [0, 90])
def test_a_video_keeps_its_timing_and_sound_and_is_upright(tmp_path, rotation):
    (written,) = render(path := write_video(tmp_path / "a.mp4", rotation)).written
    made, given = list(read_frames(written)), list(read_frames(path))
    assert [1000 * frame.start for frame in made] == TIMES
    assert made[-1].duration == given[-1].duration
    assert error(made[-1].image, pan(6)[-1].rotate(rotation, expand=True)) < 12
    assert sound_of(written) == sound_of(path) != []


def test_clips_change_format(tmp_path, caplog):
    (gif,) = render(write_video(tmp_path / "a.mp4"), ".gif").written
    assert "holds no sound" in caplog.text
    (video,) = render(gif, ".mp4").written
    assert [1000 * frame.start for frame in read_frames(video)] == TIMES
    (still,) = render(gif, ".png").written
    assert Image.open(still).size == (96, 72) and "only the first is used" in caplog.text


def test_a_bad_clip_is_named_and_leaves_no_file(tmp_path):
    whole = write_video(tmp_path / "a.mp4", movflags="faststart").read_bytes()
    pan(4)[0].save(tmp_path / "a.gif", append_images=pan(4)[1:])
    pan(1)[0].save(tmp_path / "a.png")
    for name, content, suffix, message in (
        ("b.mp4", whole[: len(whole) * 2 // 3], None, "cut short"),
        ("b.mp4", b"", None, "cannot be read as a video"),
        ("b.gif", (tmp_path / "a.gif").read_bytes()[:-900], None, "cannot be read"),
        ("b.mp4", whole, ".jpg", "a video cannot be written as .jpg"),
        ("b.png", (tmp_path / "a.png").read_bytes(), ".mp4", "a still picture cannot"),
    ):
        (tmp_path / name).write_bytes(content)
        (failure,) = render(tmp_path / name, suffix).failed
        assert f"{name}: {message}" in failure
    assert not list((tmp_path / "out").glob("*"))
