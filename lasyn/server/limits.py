"""What one client may ask of the server."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from typing import Any

from lasyn.errors import InputError, flag_name
from lasyn.options import PATTERN_BEAM, SearchOptions

MAX_LEN = {"max_len_a": 4, "max_len_b": 200}
FULL_TEXTS = 20  # a list may hold as much as this many texts of the largest size
FILE_FACTOR = 10  # a file may take this many times the seconds and the work of a text
# JSON may spend 12 bytes on a character. The rest is for options.
BYTES_PER_CHARACTER, OTHER_BYTES = 12, 100_000
MAX_ENTRIES = 10_000
MAX_EXPRESSIONS, MAX_EXPRESSION_CHARACTERS = 20, 300  # in `protect`
BEAM_PER_VARIANT = 4
SENTENCE_GAP = re.compile(r"[.?!…]\W?\s|[。？！]")


class Refusal(Exception):
    """A request that is answered by an HTTP error and one line."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True, kw_only=True)
class Limits:
    """The limits that the server's owner can set."""

    max_characters: int = 5000
    """Of one text. More gives 413. A list of texts may have 20 times as many in all."""
    max_lines: int = 200
    """Of one text, likewise."""
    max_file_bytes: int = 5_000_000
    """Of a file to translate. More gives 413."""
    max_beam: int = 16
    """A larger beam gives 422, as do more best translations, variants or templates of a line."""
    max_work: int = 10_000
    """Sentences × beam × searches, in a request. More gives 413. A file has 10 times as much."""
    max_seconds: int = 60
    """From a request's arrival. Then it is stopped, and gives 504. A file has 10 times as long."""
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
        return FULL_TEXTS * self.max_characters * BYTES_PER_CHARACTER + OTHER_BYTES

    @property
    def file_too_large(self) -> str:
        return f"the file is over the limit of {self.max_file_bytes:,} bytes"

    def check_entries(self, body: object) -> None:
        """Of each list and of the glossary, before anything is built from them."""
        most = max(MAX_ENTRIES, FULL_TEXTS * self.max_lines)
        for name, value in body.items() if isinstance(body, dict) else ():
            if isinstance(value, list | dict) and len(value) > most:
                raise Refusal(413, f"{name:.60} has {len(value):,} entries; the limit is {most:,}")

    def check_characters(self, counts: list[int]) -> None:
        _check_sizes(counts, self.max_characters, "characters")

    def check_lines(self, counts: list[int]) -> None:
        _check_sizes(counts, self.max_lines, "lines")

    def check_search(self, options: Mapping[str, Any]) -> None:
        widths = dict.fromkeys(("beam", "nbest", "variants", "tag_templates"), self.max_beam)
        for name, limit in (widths | MAX_LEN).items():
            if options.get(name, 0) > limit:
                raise Refusal(422, f"{name}: this server's limit is {limit}")
        sizes = list(map(len, listed(options.get("protect", []))))
        if len(sizes) > MAX_EXPRESSIONS or max(sizes, default=0) > MAX_EXPRESSION_CHARACTERS:
            most = f"{MAX_EXPRESSIONS} expressions of {MAX_EXPRESSION_CHARACTERS} characters"
            raise Refusal(422, f"protect: this server's limit is {most}")

    def checked_work(self, lines: Iterable[tuple[str, Mapping[str, Any]]], factor: int = 1) -> int:
        """The work of lines, each with its options."""
        work, limit = sum(_work(*each) for each in lines), factor * self.max_work
        if work > limit:
            raise Refusal(
                413,
                f"this is {work:,} units of work, and the limit is {limit:,}; ask for fewer "
                "sentences, variants or required words, or for a narrower beam",
            )
        return work


def listed(texts: str | list[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else texts


def _check_sizes(sizes: list[int], limit: int, unit: str) -> None:
    """`sizes` has an entry for each of a request's texts."""
    for number, size in enumerate(sizes, 1):
        if size > limit:
            which = f"text {number}" if len(sizes) > 1 else "the text"
            raise Refusal(413, f"{which} has {size:,} {unit}; the limit is {limit:,}")
    if sum(sizes) > FULL_TEXTS * limit:
        total = f"{sum(sizes):,} {unit} in all; the limit is {FULL_TEXTS * limit:,}"
        raise Refusal(413, f"the texts have {total}")


def _work(line: str, options: Mapping[str, Any]) -> int:
    """Sentences × beam × searches. Each required phrase is tried in each sentence."""
    if not line.strip():
        return 0
    sentences = 1 + len(SENTENCE_GAP.findall(line.strip()))
    patterned = options.get("tag_pattern") or options.get("forbid_tags")
    beam = options.get("beam", PATTERN_BEAM if patterned else SearchOptions.beam)
    beam = max(beam, options.get("nbest", 1), BEAM_PER_VARIANT * options.get("variants", 0))
    searches = max(1, options.get("tag_templates", 0)) + len(listed(options.get("require", [])))
    return sentences * beam * searches
