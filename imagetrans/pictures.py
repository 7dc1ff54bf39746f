"""The one place where picture files are found, read and written."""

import io
import logging
import os
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from imagetrans.errors import ImagetransError
from imagetrans.files import write_atomically

MAX_PIXELS = 150_000_000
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

StrPath = str | os.PathLike[str]


def is_hidden(path: Path) -> bool:
    return path.name.startswith(".") or path.name in ("__MACOSX", "@eaDir")


def is_picture(path: Path) -> bool:
    return not is_hidden(path) and path.suffix.lower() in (*FORMATS, *UNREADABLE)


def pictures_under(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Every picture below a folder, in order of name. Links are followed, but not in circles."""
    if folder.resolve() in above:
        return
    for path in sorted(folder.iterdir()):
        if not path.is_dir():
            if is_picture(path):
                yield path
        elif not is_hidden(path):
            yield from pictures_under(path, above | {folder.resolve()})


def find_pictures(inputs: StrPath | Iterable[StrPath]) -> dict[Path, Path]:
    """Map each picture among some files and folders to its name relative to its input."""
    given = [Path(inputs)] if isinstance(inputs, str | os.PathLike) else list(map(Path, inputs))
    if not given:
        raise ImagetransError("give at least one picture or folder")
    found: dict[Path, Path] = {}
    for path in given:
        if path.is_dir():
            found |= {file: file.relative_to(path) for file in pictures_under(path)}
        elif not path.exists():
            raise ImagetransError(f"{path}: no such file or folder")
        elif is_picture(path):
            found[path] = Path(path.name)
        elif len(given) > 1 and not is_hidden(path):
            # No failure, because a shell's * brings notes along.
            logging.getLogger("imagetrans").warning("ignored %s: not a picture's suffix", path)
    if not found:
        places = ", ".join(map(str, given))
        raise ImagetransError(f"no pictures in {places} (looked for {' '.join(FORMATS)})")
    return found


def read_picture(path: StrPath) -> Image.Image:
    """The picture as a viewer shows it: upright, 8-bit sRGB, with transparency over white."""
    too_large = f"{path}: more than the limit of {MAX_PIXELS:,} pixels"
    Image.init()
    formats = sorted(set(FORMATS.values()) & set(Image.OPEN))
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about size, checked here, and broken metadata
            with Image.open(path, formats=formats) as opened:
                if opened.width * opened.height > MAX_PIXELS:
                    raise ImagetransError(too_large)
                return as_shown(opened)
    except Image.DecompressionBombError:
        raise ImagetransError(too_large) from None
    except UnidentifiedImageError:
        raise ImagetransError(f"{path}: empty, or not one of {', '.join(formats)}") from None
    except (OSError, ValueError, SyntaxError, EOFError) as error:
        raise ImagetransError(f"{path}: cannot be read ({error})") from None


def as_shown(image: Image.Image) -> Image.Image:
    """A new picture; the one given stays as it is."""
    image = ImageOps.exif_transpose(image) or image
    profile = image.info.get("icc_profile")
    if image.mode.startswith(("I", "F")):
        image = to_eight_bits(image)
    alpha = None
    if image.has_transparency_data:
        grey = image.mode in ("1", "L", "LA")
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
        image = image.convert("L" if grey else "RGB")
    image = to_srgb(image, profile)
    if alpha is not None:
        image = Image.composite(image, Image.new("RGB", image.size, "white"), alpha)
    image.info.clear()
    return image


def to_eight_bits(image: Image.Image) -> Image.Image:
    values = np.asarray(image)
    scaled = np.nan_to_num(values * np.float32(255 if image.mode == "F" else 1 / 257), copy=False)
    if "transparency" in image.info:
        scaled[values == image.info["transparency"]] = 255
    return Image.fromarray(scaled.clip(0, 255).round().astype(np.uint8))


def to_srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    if image.mode not in ("L", "CMYK"):
        image = image.convert("RGB")
    if profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            image = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")  # type: ignore[assignment]
        except ImageCms.PyCMSError:
            pass  # viewers also ignore a profile that is broken or does not fit
    return image if image.mode == "RGB" else image.convert("RGB")


def write_picture(image: Image.Image, path: Path) -> None:
    """Write in the format that the suffix names."""
    kind = FORMATS.get(path.suffix.lower(), "PNG")
    encoded = io.BytesIO()
    try:
        image.save(encoded, kind, **SAVE_OPTIONS.get(kind, {}))
    except (OSError, ValueError, KeyError) as error:
        raise ImagetransError(f"{path}: cannot be written as {kind} ({error})") from None
    write_atomically(path, encoded.getvalue(), durable=False)
