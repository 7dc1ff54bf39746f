"""Template files: a line for each sentence, one tag a word, several templates split by |||."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from lasyn.errors import InputError
from lasyn.search.automata.automaton import Automaton
from lasyn.text.lines import clean, read_lines
from lasyn.text.tagset import TagSet

SEPARATOR = "|||"
MAX_TEMPLATES = 100  # for one sentence
MAX_TAGS = 500  # in one template


def parse_templates(templates: str | Sequence[str], tagset: TagSet) -> list[list[int]]:
    """One sentence's templates as tag ids. None at all leaves the sentence free."""
    return [[tagset.word_tag(tag) for tag in tags] for tags in _templates(templates)]


def template_automata(templates: str | Sequence[str], tagset: TagSet) -> list[Automaton]:
    """The same as automata, in which a name such as VVFIN stands for all its finer tags."""
    sets = ([tagset.select(tag) for tag in tags] for tags in _templates(templates))
    return [Automaton.chain(each, len(tagset)) for each in sets]


def _templates(templates: str | Sequence[str]) -> list[list[str]]:
    parts = templates.split(SEPARATOR) if isinstance(templates, str) else templates
    if not isinstance(parts, Sequence) or not all(isinstance(part, str) for part in parts):
        raise InputError("a sentence's templates must be a string or a list of strings")
    names = [tags for part in parts if (tags := _tag_names(part))]
    if len(names) > MAX_TEMPLATES:
        raise InputError(f"more than {MAX_TEMPLATES} templates for one sentence")
    return names


def _tag_names(template: str) -> list[str]:
    cells = [tags for cell in template.split("\t") if (tags := clean(cell).split())]
    # Tabs may stand between all the tags, as a spreadsheet saves them. Mixed with spaces,
    # they could as well separate templates.
    if len(cells) > 1 and any(len(tags) > 1 for tags in cells):
        raise InputError(f"holds a tab; separate tags by spaces, and templates by {SEPARATOR}")
    names = [tag for tags in cells for tag in tags]
    if len(names) > MAX_TAGS:
        raise InputError(f"a template of {len(names):,} tags; the limit is {MAX_TAGS}")
    return names


def read_templates(
    path: Path | str, tagset: TagSet, lines: Sequence[str] | None = None
) -> Iterator[str]:
    """The file's lines, each checked. If they are read already, with their tabs, pass `lines`."""
    for number, line in enumerate(read_lines(path, keep_tabs=True) if lines is None else lines, 1):
        try:
            template_automata(line, tagset)
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from error
        yield clean(line)
