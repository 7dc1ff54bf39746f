"""Template files: a line for each sentence, one tag a word, several templates split by |||."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lasyn.errors import InputError
from lasyn.text.lines import read_lines
from lasyn.text.tagset import TagSet

SEPARATOR = "|||"
MAX_TEMPLATES = 100


def parse_templates(templates: str | Sequence[str], tagset: TagSet) -> list[list[int]]:
    """One sentence's templates as tag ids. None at all leaves the sentence free."""
    parts = templates.split(SEPARATOR) if isinstance(templates, str) else templates
    parsed = [[tagset.word_tag(tag) for tag in part.split()] for part in parts if part.strip()]
    if len(parsed) > MAX_TEMPLATES:
        raise InputError(f"more than {MAX_TEMPLATES} templates for one sentence")
    return parsed


def read_templates(
    path: Path | str, tagset: TagSet, lines: Sequence[str] | None = None
) -> Iterator[str]:
    """The file's lines, each checked against the tag set. Pass `lines` if they are read already."""
    for number, line in enumerate(read_lines(path) if lines is None else lines, 1):
        try:
            parse_templates(line, tagset)
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from error
        yield line
