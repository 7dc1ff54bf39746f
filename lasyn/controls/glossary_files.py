"""Reading a glossary as spreadsheets save it and as people type it."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

from lasyn.errors import InputError
from lasyn.languages.schema import short_code
from lasyn.text.lines import clean, read_lines

QUOTED = re.compile(r'"[^"]*("|$)')
LAST_LINE = "\ufeff"  # no line that is read holds a BOM
Rows = list[tuple[int, list[str]]]  # each with the number of its first line


def read_terms(path: Path | str, languages: Sequence[str | None]) -> Iterator[tuple[str, str, str]]:
    """Each row's place, source term and target term. A header may choose two columns of several."""
    lines = list(read_lines(path, keep_tabs=True))
    # A title, or the line sep=; that Excel writes, may stand above the first row.
    bare = (QUOTED.sub("x", line) for line in lines if line[:2] != "# ")
    first = next((line for line in bare if re.search(r"\w\W*[\t;,]\W*\w", line)), "")
    # Terms often hold commas, and seldom tabs or semicolons.
    separator = next((mark for mark in "\t;" if mark in first), ",")
    separator = "\t" if Path(path).suffix.lower() == ".tsv" else separator
    rows = _rows(lines, separator, path)
    top = next((at for at, (_, cells) in enumerate(rows) if sum(map(bool, cells)) > 1), 0)
    columns = _named_columns(rows[top][1], languages, f"{path}:{rows[top][0]}") if rows else None
    # A table may start in a later column, but an empty cell inside it is a missing term.
    left = min((next(at for at, cell in enumerate(cells) if cell) for _, cells in rows), default=0)
    for number, cells in rows[top + 1 :] if columns else rows:
        terms = [cell for at in columns for cell in cells[at : at + 1]] if columns else cells[left:]
        count, place = sum(map(bool, terms)), f"{path}:{number}"
        if count != 2 or not all(terms[:2]):
            mark = "a tab" if separator == "\t" else f"'{separator}'"
            advice = "; a header can name the columns source and target" * (count > 2)
            raise InputError(
                f"{place}: expected a source term and a target term separated by {mark}, "
                f"but the line has {'an empty cell' if count == 2 else count}{advice}"
            )
        yield place, terms[0], terms[1]


def _rows(lines: list[str], separator: str, path: Path | str) -> Rows:
    """Those that are neither blank nor comments. A quoted cell may run over several lines."""
    rows: Rows = []
    start = 0  # of the row that is being read; 0 between rows

    def feed() -> Iterator[str]:
        nonlocal start
        for number, line in enumerate([*lines, LAST_LINE], 1):
            if start or line[:2] != "# ":
                start = start or number
                yield line + "\n"

    try:
        for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True):
            if start <= len(lines) and LAST_LINE in "".join(cells):
                raise csv.Error("a quotation mark opens a cell and never closes it")
            rows.append((start, list(map(clean, cells))))
            start = 0
    except csv.Error as error:
        raise InputError(f"{path}:{start}: {error}") from error
    return [row for row in rows if any(row[1])]


def _named_columns(
    cells: list[str], languages: Sequence[str | None], place: str
) -> list[int] | None:
    """The places of the source's and the target's column, if this row is a header."""
    names = [re.sub(r"[ _](term|text)s?$", "", cell.lower()) for cell in cells]
    if "source" in names and "target" in names:
        return [names.index("source"), names.index("target")]
    codes = tuple(code.lower().replace("_", "-") for code in languages if code)
    if len(codes) < 2:
        return None
    short, spelt = tuple(map(short_code, codes)), [name.replace("_", "-") for name in names]
    # Such as de, de-DE, German, Deutsch or German (Germany).
    bare = (re.sub(r"(-\w{2,4})+$|\s*\(.*\)$", "", name) for name in spelt)
    found = [_language_names(short).get(name) for name in bare]
    columns = [
        [at for at, name in enumerate(spelt) if name == code]
        or [at for at, language in enumerate(found) if language == own]
        for code, own in zip(codes, short, strict=True)
    ]
    if all(len(each) == 1 for each in columns) and columns[0] != columns[1]:
        return [each[0] for each in columns]
    if all(columns) or (columns[0] and len({*found} - {None}) > 1):
        raise InputError(
            f"{place}: the header must have one column for {codes[0]} and one for {codes[1]}"
        )
    return None


@cache
def _language_names(codes: tuple[str, ...]) -> dict[str, str]:
    """Each language's code, by that code and by its name in English and in `codes`."""
    from babel import Locale, localedata

    locales = [Locale(code) for code in ("en", *codes) if localedata.exists(code)]
    pairs = [pair for each in locales for pair in each.languages.items() if len(pair[0]) == 2]
    names = {name.lower(): code for code, name in pairs}
    return names | {code: code for code in (*names.values(), *codes)}
