"""Glossaries: source terms, each with the target term that it must get."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from lasyn.errors import InputError
from lasyn.languages.forms import Forms
from lasyn.text.lines import clean, read_lines

MAX_TERM_CHARACTERS = 300
TOKEN = re.compile(r"\w+|[^\w\s]")


class Term(NamedTuple):
    """A source term and its translation."""

    source: str
    target: str


class Glossary:
    """Finds its source terms in a sentence, as whole words and in any case."""

    def __init__(self, path: Path | str, languages: tuple[str | None, ...] = ()) -> None:
        self.entries: dict[tuple[str, ...], Term] = {}
        for number, entry in _read(path, languages):
            known = self.entries.setdefault(_tokens(entry.source), entry)
            if known.target != entry.target:
                raise InputError(
                    f"{path}:{number}: {entry.source} already has the term {known.target}"
                )
        if not self.entries:
            raise InputError(f"{path}: holds no term")
        self.longest = max(map(len, self.entries))

    def find(self, sentence: str, forms: Forms | None = None) -> list[Term]:
        """The longest terms win. With `forms`, a term's last word may have another ending."""
        tokens, found, at = _tokens(sentence), [], 0
        while at < len(tokens):
            ends = range(min(len(tokens), at + self.longest), at, -1)
            keys = (key for end in ends for key in _keys(tokens[at:end], forms))
            key = next((key for key in keys if key in self.entries), ())
            found += [self.entries[key]] if key else []
            at += len(key) or 1
        return list(dict.fromkeys(found))


def _read(path: Path | str, languages: tuple[str | None, ...]) -> Iterator[tuple[int, Term]]:
    """Each entry with its line number. A header may choose two columns out of several."""
    numbered = enumerate(read_lines(path, keep_tabs=True), 1)
    lines = [(n, line) for n, line in numbered if line.strip('\t;," ') and line[:2] != "# "]
    # A title, or the line sep=; that Excel writes, may stand above the first row.
    first = next((line for _, line in lines if re.search(r"\w\W*[\t;,]\W*\w", line)), "")
    # Terms often hold commas, and seldom tabs or semicolons.
    separator = next((mark for mark in "\t;" if mark in first), ",")
    if Path(path).suffix.lower() == ".tsv":
        separator = "\t"
    rows = [(n, _cells(line, separator, f"{path}:{n}")) for n, line in lines]
    top = next((at for at, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
    columns = _named_columns(rows[top][1], languages) if rows else None
    for number, cells in rows[top + 1 :] if columns else rows:
        terms = [cell for at in columns for cell in cells[at : at + 1]] if columns else cells
        yield number, _entry(list(filter(None, terms)), separator, f"{path}:{number}")


def _cells(line: str, separator: str, place: str) -> list[str]:
    try:
        (cells,) = csv.reader([line], delimiter=separator, skipinitialspace=True)
    except csv.Error as error:
        raise InputError(f"{place}: {error}") from error
    return list(map(clean, cells))


def _named_columns(cells: list[str], languages: tuple[str | None, ...]) -> list[int] | None:
    """The places of the source's and the target's column, if this row is a header."""
    places = {cell.lower(): at for at, cell in enumerate(cells)}
    for names in (("source", "target"), [(code or "?").lower() for code in languages]):
        if names and all(name in places for name in names):
            return [places[name] for name in names]
    return None


def _entry(terms: list[str], separator: str, place: str) -> Term:
    if len(terms) != 2:
        mark = "a tab" if separator == "\t" else f"'{separator}'"
        advice = "; a header can name the columns source and target" * (len(terms) > 2)
        raise InputError(
            f"{place}: expected a source term and a target term separated by {mark}, "
            f"but the line has {len(terms)}{advice}"
        )
    if max(map(len, terms)) > MAX_TERM_CHARACTERS:
        raise InputError(f"{place}: a term of over {MAX_TERM_CHARACTERS} characters")
    return Term(*terms)


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(TOKEN.findall(text.replace("’", "'").lower()))


def _keys(tokens: tuple[str, ...], forms: Forms | None) -> list[tuple[str, ...]]:
    *others, last = tokens
    endings = ("", *(forms.endings if forms and len(last) > 3 else ()))
    return [(*others, last.removesuffix(ending)) for ending in endings]
