"""What one client may ask of the server."""

from dataclasses import dataclass, fields
from typing import Any

from lasyn.errors import InputError, flag_name

MAX_LEN = {"max_len_a": 4, "max_len_b": 200}
# JSON may spend 12 bytes on a character. The rest is for options.
BYTES_PER_CHARACTER, OTHER_BYTES = 12, 100_000


class Refusal(Exception):
    """A request that is answered by an HTTP error and one line."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The limits that the server's owner can set."""

    max_characters: int = 5000
    """Of the text in one request. More gives 413."""
    max_lines: int = 200
    """In one request. More gives 413."""
    max_beam: int = 16
    """A larger beam gives 422, as do more best translations, variants or templates of a line."""
    max_queue: int = 64
    """Requests that may wait. One more gives 503."""

    def __post_init__(self) -> None:
        for name, value in self.stated().items():
            if value < 1:
                raise InputError(f"{flag_name(name)} must be at least 1")

    def stated(self) -> dict[str, int]:
        return {each.name: getattr(self, each.name) for each in fields(Limits)}

    @property
    def max_bytes(self) -> int:
        return self.max_characters * BYTES_PER_CHARACTER + OTHER_BYTES

    def check_size(self, characters: int, lines: int) -> None:
        sizes = (characters, self.max_characters, "characters"), (lines, self.max_lines, "lines")
        for size, limit, unit in sizes:
            if size > limit:
                raise Refusal(413, f"the text has {size:,} {unit}; the limit is {limit:,}")

    def check_search(self, options: dict[str, Any]) -> None:
        widths = dict.fromkeys(("beam", "nbest", "variants", "tag_templates"), self.max_beam)
        for name, limit in (widths | MAX_LEN).items():
            if options.get(name, 0) > limit:
                raise Refusal(422, f"{name}: this server's limit is {limit}")
