"""Painting files and folders into output folders. A bad file is reported and stops no other."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from imagetrans.data import clips
from imagetrans.data.pictures import (
    FORMATS,
    StrPath,
    encode_picture,
    find_pictures,
    read_picture,
    read_with_extras,
)
from imagetrans.errors import ImagetransError
from imagetrans.output.clips import write_clip
from imagetrans.output.naming import Outcome, plan_outputs, without_outputs
from imagetrans.output.ownership import Writer, holds_only
from imagetrans.rendering.steady import steadily
from imagetrans.rendering.style import Style


def suffix_of(format: str | None) -> str | None:
    suffix, known = format and "." + format.lower().lstrip("."), (*FORMATS, *clips.VIDEOS)
    if suffix and suffix not in known:
        raise ImagetransError(f"--format {format}: choose from {' '.join(known)}")
    return suffix


def render_files(
    styles: Mapping[Path, Style],
    inputs: StrPath | Iterable[StrPath],
    out: Path,
    suffix: str | None,
    writer: Writer,
    quiet: bool,
    also_read: Iterable[Path] = (),
) -> Outcome:
    """Paint every input in each style, into that style's folder: `out`, or one inside it."""
    found = without_outputs(find_pictures(inputs, clips.VIDEOS), [out, *styles], suffix)
    also_read = list(also_read)
    jobs = [(s, plan_outputs(found, folder, suffix, also_read)) for folder, s in styles.items()]
    sources = {output: (path, style) for style, plan in jobs for path, output in plan.items()}

    def made_before(output: Path) -> bool:
        path, style = sources[output]
        try:
            return not clips.is_clip(output) and holds_only(output, style(read_picture(path)))
        except ImagetransError:
            return False

    writer.check(sources, made_before)
    outcome = Outcome()
    for path in tqdm(found, unit="file", disable=quiet or None):
        try:
            if (
                clips.is_video(path)
                or clips.is_video(jobs[0][1][path])
                or stays_a_clip(path, suffix)
            ):
                for style, plan in jobs:
                    render_clip(style, path, plan[path], writer, quiet)
                    outcome.written.append(plan[path])
                continue
            image, extras = read_with_extras(path)
            for style, plan in jobs:
                writer.write(plan[path], encode_picture(style(image), plan[path], extras))
                outcome.written.append(plan[path])
        except ImagetransError as error:
            outcome.skip(str(error) if str(path) in str(error) else f"{path}: {error}")
    return outcome


def stays_a_clip(path: Path, suffix: str | None) -> bool:
    return (suffix or path.suffix.lower()) in clips.ANIMATIONS and clips.is_clip(path)


def render_clip(style: Style, path: Path, output: Path, writer: Writer, quiet: bool) -> None:
    if not clips.is_clip(path):
        raise ImagetransError(f"{path}: a still picture cannot be written as {output.suffix}")
    if output.suffix.lower() not in (*clips.ANIMATIONS, *clips.VIDEOS):
        raise ImagetransError(f"{path}: a video cannot be written as {output.suffix}")
    with closing(clips.read_frames(path)) as frames, writer.streaming(output) as file:
        shown = tqdm(frames, unit="frame", leave=False, disable=quiet or None)
        write_clip(steadily(style, shown), file, output.suffix.lower(), path)
