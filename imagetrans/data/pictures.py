"""The one place where picture files are found, read and written."""

import io
import logging
import os
import struct
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from PIL import ExifTags, Image, ImageCms, PngImagePlugin, UnidentifiedImageError

from imagetrans.errors import ImagetransError
from imagetrans.files import write_atomically

MAX_PIXELS = 100_000_000
FORMATS = {
    **dict.fromkeys((".jpg", ".jpeg", ".jpe", ".jfif"), "JPEG"),
    **dict.fromkeys((".tif", ".tiff"), "TIFF"),
    **dict.fromkeys((".ppm", ".pgm"), "PPM"),
    **{f".{name.lower()}": name for name in ("PNG", "WEBP", "BMP", "GIF", "AVIF")},
}
# Pillow cannot read these. They are found all the same, to be named and not passed over.
UNREADABLE = (".heic", ".heif")
SAVE_OPTIONS: dict[str, dict[str, int]] = {
    "JPEG": {"quality": 95, "subsampling": 0},
    "WEBP": {"quality": 95},
    "AVIF": {"quality": 90},
}
WITH_ALPHA = ("PNG", "WEBP", "TIFF", "AVIF", "GIF")
WITH_EXIF = ("JPEG", "PNG", "WEBP", "TIFF", "AVIF")
# What makes a picture upright, for each EXIF orientation.
TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
# The EXIF tags that an output inherits, under the names that PNG gives them.
CREDITS = {"Copyright": ExifTags.Base.Copyright, "Author": ExifTags.Base.Artist}

StrPath = str | os.PathLike[str]
log = logging.getLogger("imagetrans")


@dataclass(frozen=True)
class Extras:
    """What a translation inherits from its input, where the output's format can hold it."""

    alpha: Image.Image | None
    dpi: tuple[float, float] | None
    credits: dict[str, str]  # by the keys of CREDITS


def is_hidden(path: Path) -> bool:
    return path.name.startswith(".") or path.name in ("__MACOSX", "@eaDir")


def is_picture(path: Path, also: tuple[str, ...] = ()) -> bool:
    return not is_hidden(path) and path.suffix.lower() in (*FORMATS, *UNREADABLE, *also)


def pictures_under(
    folder: Path, also: tuple[str, ...] = (), above: frozenset[Path] = frozenset()
) -> Iterator[Path]:
    """Every picture below a folder, in order of name. Links are followed, but not in circles."""
    if folder.resolve() in above:
        return
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            if is_picture(path, also):
                yield path
        elif not is_hidden(path):
            yield from pictures_under(path, also, above | {folder.resolve()})


def find_pictures(
    inputs: StrPath | Iterable[StrPath], also: tuple[str, ...] = ()
) -> dict[Path, Path]:
    """Map each picture among some files and folders to its name relative to its input.

    Files with the suffixes in `also` count as pictures.
    """
    given = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))
    if not given:
        raise ImagetransError("give at least one picture or folder")
    found: dict[Path, Path] = {}
    for path in given:
        if path.is_dir():
            found |= {file: file.relative_to(path) for file in pictures_under(path, also)}
        elif not path.exists():
            raise ImagetransError(f"{path}: no such file or folder")
        elif is_picture(path, also):
            found[path] = Path(path.name)
        elif len(given) > 1 and not is_hidden(path):
            # No failure, because a shell's * brings notes along.
            log.warning("ignored %s: not a picture's suffix", path)
    if not found:
        places, suffixes = ", ".join(map(str, given)), " ".join([*FORMATS, *also])
        raise ImagetransError(f"no pictures in {places} (looked for {suffixes})")
    return found


def read_picture(path: StrPath) -> Image.Image:
    """The picture as a viewer shows it: upright, 8-bit sRGB, with transparency over white."""
    return read_with_extras(path)[0]


def read_with_extras(path: StrPath) -> tuple[Image.Image, Extras]:
    with opened_picture(path) as opened:
        # A camera's JPEG (MPO) has further frames too, but they are only previews.
        if opened.format != "MPO" and getattr(opened, "is_animated", False):
            log.warning("%s has several pages or frames; only the first is used", path)
        return as_shown(opened, path)


@contextmanager
def opened_picture(path: StrPath) -> Iterator[Image.Image]:
    """An open file, whose faults become one line, in the block too."""
    too_large = f"{path}: more than the limit of {MAX_PIXELS:,} pixels"
    Image.init()
    formats = sorted(set(FORMATS.values()) & set(Image.OPEN))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about size, checked here, and broken metadata
            with Image.open(path, formats=formats) as opened:
                if opened.width * opened.height > MAX_PIXELS:
                    raise ImagetransError(too_large)
                yield opened
    except Image.DecompressionBombError:
        raise ImagetransError(too_large) from None
    except UnidentifiedImageError:
        raise ImagetransError(f"{path}: empty, or not one of {', '.join(formats)}") from None
    except (
        OSError,
        ValueError,
        SyntaxError,
        EOFError,
        TypeError,
        IndexError,
        struct.error,
    ) as error:
        raise ImagetransError(f"{path}: cannot be read ({error})") from None


def as_shown(image: Image.Image, name: StrPath = "the picture") -> tuple[Image.Image, Extras]:
    """A new upright RGB picture, and what was taken off it. The one given stays as it is."""
    image.load()  # this turns a TIFF upright, and reads a PNG's late metadata
    info, exif = image.info, read_exif(image)
    if image.mode.startswith(("I", "F")):
        image = to_eight_bits(image, name)
    alpha = None
    if image.has_transparency_data:
        grey = image.mode in ("1", "L", "LA")
        image = image if image.mode == "RGBA" else image.convert("RGBA")
        alpha = image.getchannel("A")
        image = image.convert("L" if grey else "RGB")
    image = to_srgb(image, info.get("icc_profile"))
    if alpha is not None:
        image.paste("white", mask=alpha.point(lambda opacity: 255 - opacity))
    dpi = read_dpi(info)
    # Not ImageOps.exif_transpose: it writes the EXIF back, and fails on any mistyped tag.
    orientation = exif.get(ExifTags.Base.Orientation)
    if orientation in TURNS:
        image = image.transpose(TURNS[orientation])
        alpha = alpha and alpha.transpose(TURNS[orientation])
        dpi = (dpi[1], dpi[0]) if dpi and orientation >= 5 else dpi
    image.info = {}
    return image, Extras(alpha, dpi, read_credits(info, exif))


def read_exif(image: Image.Image) -> dict[int, Any]:
    """The EXIF tags, or none if they are damaged, which viewers also pass over."""
    try:
        return dict(image.getexif())
    except (SyntaxError, ValueError, TypeError, struct.error):
        return {}


def read_dpi(info: dict[Any, Any]) -> tuple[float, float] | None:
    across, down = map(float, info.get("dpi", (0, 0)))
    # Pillow reports 1 for a TIFF that states none.
    return (across, down) if 1 < across < 2**16 and 1 < down < 2**16 else None


def read_credits(info: dict[Any, Any], exif: dict[int, Any]) -> dict[str, str]:
    credits = {}
    for key, tag in CREDITS.items():
        if isinstance(info.get(key), str):
            credits[key] = str(info[key])
        elif isinstance(exif.get(tag), str):
            # Pillow decodes EXIF text as Latin-1. Escapes keep bytes that are not UTF-8.
            credits[key] = exif[tag].encode("latin-1", "replace").decode(errors="surrogateescape")
    return credits


def to_eight_bits(image: Image.Image, name: StrPath) -> Image.Image:
    """From floats between 0 and 1, or 16-bit integers. Other ranges could mean anything."""
    values = np.array(image, np.float32)
    np.nan_to_num(values, copy=False)
    low, high = float(values.min()), float(values.max())
    white = 1 if image.mode == "F" else 65535
    # Filters overshoot a little, so floats get some room at both ends.
    fits = low >= -0.5 and high <= 1.5 if image.mode == "F" else low >= 0 and high <= white
    # A 32-bit TIFF does not say how many bits it uses; with 8, it would come out black.
    if not fits or (image.mode == "I" and image.format == "TIFF" and 0 < high <= 255):
        raise ImagetransError(
            f"{name}: its values run from {low:g} to {high:g}, where white is {white}; "
            "save it with 8 or 16 bits"
        )
    clear = values == image.info["transparency"] if "transparency" in image.info else None
    values *= 255 / white
    grey = Image.fromarray(values.clip(0, 255, out=values).round(out=values).astype(np.uint8))
    if clear is not None:
        grey.putalpha(Image.fromarray(~clear))
    return grey


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """A new RGB picture."""
    if profile:
        try:
            source = image if image.mode in ("L", "CMYK", "RGB") else image.convert("RGB")
            srgb = ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(source, io.BytesIO(profile), srgb, outputMode="RGB")  # type: ignore[return-value]
        except ImageCms.PyCMSError:
            pass  # viewers also ignore a profile that is broken or does not fit
    return image.convert("RGB")


def encode_picture(image: Image.Image, path: Path, extras: Extras | None = None) -> bytes:
    """The bytes of a file in the format that the suffix of `path` names."""
    kind = FORMATS.get(path.suffix.lower(), "PNG")
    options: dict[str, Any] = dict(SAVE_OPTIONS.get(kind, {}))
    if extras:
        options |= metadata(extras, kind)
        if extras.alpha and kind in WITH_ALPHA:
            image = image.copy()
            image.putalpha(extras.alpha)
    encoded = io.BytesIO()
    try:
        image.save(encoded, kind, **options)
    except (OSError, ValueError, KeyError, struct.error) as error:
        raise ImagetransError(f"{path}: cannot be written as {kind} ({error})") from None
    return encoded.getvalue()


def metadata(extras: Extras, kind: str) -> dict[str, Any]:
    """Pillow's save options for the DPI and the credits."""
    options: dict[str, Any] = {"dpi": extras.dpi} if extras.dpi else {}
    if extras.credits and kind in WITH_EXIF:
        exif, text = Image.Exif(), PngImagePlugin.PngInfo()
        for key, value in extras.credits.items():
            exif[CREDITS[key]] = raw = value.encode(errors="surrogateescape")
            text.add_text(key, value if value.isprintable() else raw)
        options |= {"exif": exif.tobytes(), "pnginfo": text}
    return options


def write_picture(image: Image.Image, path: Path) -> None:
    write_atomically(path, encode_picture(image, path), durable=False)
