"""The one reader of users' text: UTF-8 lines that end at LF or CRLF and nowhere else."""

import gzip
import logging
import re
import sys
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, NamedTuple

from lasyn.errors import InputError

logger = logging.getLogger("lasyn")

MAX_LINE_BYTES = 1_000_000  # without the line end
INVISIBLE = re.compile(
    "\x1b\\[[0-9;]*m|"  # a terminal's colour codes
    "[\u00ad\u034f\u200b\u2060-\u2064"  # soft hyphens and other hints for breaking lines
    "\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # marks of writing direction
    "\x01-\x08\x0e-\x1b\x7f-\x84\x86-\x9f]"  # control characters that are not whitespace
    # Joiners are part of the spelling in Persian or Hindi. After a Latin letter they only
    # steer ligatures.
    "|(?<=[A-Za-z\u00c0-\u024f])[\u200c\u200d]+"
)


def tidy(text: str) -> str:
    """Compose accents and turn every run of whitespace into one space."""
    # A BOM also turns up mid-file, when files that start with one are joined.
    return " ".join(unicodedata.normalize("NFC", text.replace("\ufeff", "")).split())


def clean(text: str) -> str:
    """Text as models see it: tidy, and without invisible characters."""
    return tidy(INVISIBLE.sub("", text))


def read_lines(
    path: Path | str, keep_tabs: bool = False, keep_invisible: bool = False
) -> Iterator[str]:
    """Stream the cleaned lines of a plain or gzipped file; `-` is standard input."""
    fix = tidy if keep_invisible else clean
    for line in raw_lines(path):
        yield "\t".join(map(fix, line.split("\t"))) if keep_tabs else fix(line)


def raw_lines(path: Path | str) -> Iterator[str]:
    """The same lines as they are in the file, with their line ends."""
    if str(path) == "-":
        yield from _decode(sys.stdin.buffer, "standard input")
        return
    try:
        with (gzip.open if str(path).endswith(".gz") else open)(path, "rb") as stream:
            yield from _decode(stream, str(path))
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{path}: damaged gzip file ({error})") from error
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error


def _decode(stream: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[str]:
    for number, raw in enumerate(iter(partial(stream.readline, MAX_LINE_BYTES + 2), b""), 1):
        if len(raw.removesuffix(b"\n").removesuffix(b"\r")) > MAX_LINE_BYTES:
            raise InputError(f"{name}:{number}: the line is over {MAX_LINE_BYTES:,} bytes")
        try:
            text = raw.decode("utf-8")
        except UnicodeDecodeError as error:
            raise InputError(f"{name}:{number}: the file must be UTF-8") from error
        if "\0" in text:  # UTF-16 without a BOM decodes, with a NUL after each letter
            raise InputError(f"{name}:{number}: holds a NUL; the file must be UTF-8 text")
        if number == 1 and not text.endswith("\n") and "\r" in text.strip():
            logger.warning("%s: is read as one line, because a lone CR does not end a line", name)
        yield text


class Length(NamedTuple):
    """How long a file is, for comparing parallel files."""

    name: object
    lines: int
    filled: int  # the number of the last line that is not blank

    @classmethod
    def of(cls, name: object, lines: Iterable[object]) -> "Length":
        number = filled = 0
        for number, line in enumerate(lines, 1):
            filled = number if line else filled
        return cls(name, number, filled)


def common_length(*lengths: Length) -> int:
    """The number of lines in parallel files, which may differ only by blank lines at the end."""
    shortest = min(lengths, key=lambda each: each.lines)
    for each in lengths:
        if each.filled > shortest.lines:
            one, other = sorted((each, shortest), key=lengths.index)
            raise InputError(f"{one.name} has {one.lines} lines but {other.name} has {other.lines}")
    return shortest.lines
