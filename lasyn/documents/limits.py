"""What a document may hold. Past these limits it is refused before the work begins."""

from lasyn.errors import InputError

MAX_TEXT_BYTES = 20_000_000  # of a text file, and of the XML with prose in a ZIP archive
MAX_ARCHIVE_BYTES = 200_000_000  # packed, and unpacked
MAX_MEMBERS = 10_000
MAX_DEPTH = 200


class Malformed(InputError):
    """A fault in a file. Whoever knows the file's name adds it."""

    def __init__(self, reason: str, line: int | None = None) -> None:
        super().__init__(reason)
        self.line = line


def check_depth(depth: int, line: int | None = None) -> None:
    if depth > MAX_DEPTH:
        raise Malformed(f"is nested more than {MAX_DEPTH} levels deep", line)


def check_size(size: int, limit: int, what: str = "the file") -> None:
    if size > limit:
        raise Malformed(f"{what} is over the limit of {limit:,} bytes")


def decode(data: bytes) -> str:
    """A text file's characters. A BOM stays among them."""
    check_size(len(data), MAX_TEXT_BYTES)
    try:
        text = data.decode("utf-8")
    except UnicodeDecodeError as error:
        raise Malformed("the file must be UTF-8", data.count(b"\n", 0, error.start) + 1) from None
    if "\0" in text:  # UTF-16 without a BOM decodes, with a NUL after each letter
        line = text.count("\n", 0, text.index("\0")) + 1
        raise Malformed("holds a NUL; the file must be UTF-8 text", line)
    return text
