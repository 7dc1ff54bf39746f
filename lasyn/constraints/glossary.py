"""Glossaries: source terms, each with the target term that it must get."""

import csv
import re
from pathlib import Path
from typing import NamedTuple

from lasyn.constraints.forms import Forms
from lasyn.errors import InputError
from lasyn.text.lines import clean, read_lines

MAX_TERM_CHARACTERS = 300
TOKEN = re.compile(r"\w+|[^\w\s]")


class Entry(NamedTuple):
    """A source term and its translation."""

    source: str
    target: str


class Glossary:
    """Finds its source terms in a sentence, as whole words and in any case."""

    def __init__(self, path: Path | str, languages: tuple[str | None, ...] = ()) -> None:
        self.entries: dict[tuple[str, ...], Entry] = {}
        lines = list(read_lines(path, keep_tabs=True))
        first = next(filter(_is_entry, lines), "")
        # Terms often hold commas, and seldom tabs or semicolons.
        separator = next((mark for mark in "\t;" if mark in first), ",")
        if Path(path).suffix.lower() == ".tsv":
            separator = "\t"
        header = {"source", "target", *filter(None, languages)}
        for number, line in enumerate(lines, 1):
            if not _is_entry(line):
                continue
            entry = _entry(line, separator, f"{path}:{number}")
            if not self.entries and {entry.source.lower(), entry.target.lower()} <= header:
                continue
            known = self.entries.setdefault(_tokens(entry.source), entry)
            if known.target != entry.target:
                raise InputError(
                    f"{path}:{number}: {entry.source} already has the term {known.target}"
                )
        if not self.entries:
            raise InputError(f"{path}: holds no term")
        self.longest = max(map(len, self.entries))

    def find(self, sentence: str, forms: Forms | None = None) -> list[Entry]:
        """The longest terms win. With `forms`, a term's last word may have another ending."""
        tokens, found, at = _tokens(sentence), [], 0
        while at < len(tokens):
            ends = range(min(len(tokens), at + self.longest), at, -1)
            keys = (key for end in ends for key in _keys(tokens[at:end], forms))
            key = next((key for key in keys if key in self.entries), ())
            found += [self.entries[key]] if key else []
            at += len(key) or 1
        return list(dict.fromkeys(found))


def _is_entry(line: str) -> bool:
    return bool(line.strip('\t;," ')) and not line.startswith("# ")


def _entry(line: str, separator: str, place: str) -> Entry:
    try:
        (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"{place}: {error}") from error
    terms = [term for term in map(clean, cells) if term]
    if len(terms) != 2:
        mark = "a tab" if separator == "\t" else f"'{separator}'"
        raise InputError(
            f"{place}: expected a source term and a target term separated by {mark}, "
            f"but the line has {len(terms)}"
        )
    if max(map(len, terms)) > MAX_TERM_CHARACTERS:
        raise InputError(f"{place}: a term of over {MAX_TERM_CHARACTERS} characters")
    return Entry(*terms)


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(TOKEN.findall(text.replace("’", "'").lower()))


def _keys(tokens: tuple[str, ...], forms: Forms | None) -> list[tuple[str, ...]]:
    *others, last = tokens
    endings = ("", *(forms.endings if forms and len(last) > 3 else ()))
    return [(*others, last.removesuffix(ending)) for ending in endings]
