"""Domains from a CelebA-style attribute file."""

import csv
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from imagetrans.errors import ImagetransError

NUMBERS = {1.0: True, -1.0: False, 0.0: False}
WORDS = {"true": True, "yes": True, "false": False, "no": False}
NEGATION = "not_"
FILE_NAME = re.compile(r"\.[A-Za-z]{3,4}$")
FILE_TITLE = re.compile(r"^$|file|image|img|picture|photo|path|name|^id$", re.IGNORECASE)


def read_attributes(path: Path, domains: Sequence[str]) -> dict[str, list[str]]:
    """The file names in each domain. A domain is an attribute, or `not_` and an attribute."""
    names, rows = read_table(path)
    members: dict[str, list[str]] = {}
    for domain in domains:
        attribute = domain if domain in names else domain.removeprefix(NEGATION)
        if names.count(attribute) != 1:
            problem = "more than one column" if attribute in names else "no attribute"
            raise ImagetransError(f"{path}: {problem} {attribute!r}; found {', '.join(names)}")
        column = 1 + names.index(attribute)
        members[domain] = []
        for number, cells in rows:
            value = truth(cells[column])
            if value is None:
                raise ImagetransError(
                    f"{path}:{number}: {attribute} is {cells[column]!r}; write 1, -1 or 0"
                )
            if value == (attribute == domain):
                members[domain].append(cells[0])
    if len(members) < 2:
        raise ImagetransError(f"choose two or more --domains from {path}: {', '.join(names)}")
    return members


def truth(cell: str) -> bool | None:
    """What a cell says, or None if it is not a yes or a no."""
    try:
        return NUMBERS.get(float(cell.replace("−", "-")))
    except ValueError:
        return WORDS.get(cell.lower())


def read_table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The attribute names, and each picture's line number and cells, its file name first."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
        mark = separator(lines)
        table = [(number, cells) for number, cells in records(lines, mark) if cells]
    except UnicodeDecodeError:
        raise ImagetransError(f"{path}: must be text saved as UTF-8, such as CSV") from None
    except csv.Error as error:
        raise ImagetransError(f"{path}: stray quotation mark ({error})") from None
    # The header is the line above the first picture: a count or a title may come before it.
    first = next((i for i, (_, cells) in enumerate(table) if i and has_values(cells)), None)
    if first is None:
        raise ImagetransError(f"{path}: expected attribute names, then lines like 'a.jpg 1 -1'")
    names, cells, column = table[first - 1][1], table[first][1], 0
    # CelebA has no name over the column of files; spreadsheets have one.
    titled = len(names) >= len(cells) and (mark or truth(cells[1]) is not None)
    if titled:
        column = next((i for i, cell in enumerate(cells) if FILE_NAME.search(cell)), 0)
        header, row = (lines[table[i][0] - 1] for i in (first - 1, first))
        title = names.pop(column)
        # With a blank last column, an unnamed column of files would shift every attribute.
        wider = mark and row.endswith(mark) and row.count(mark) == header.count(mark) + 1
        if wider and not FILE_TITLE.search(title):
            raise ImagetransError(
                f"{path}:{table[first][0]}: one cell more than the header; "
                "name the column of files 'file'"
            )
    rows = []
    for number, cells in table[first:]:
        if not mark:
            cells = lines[number - 1].strip().rsplit(None, len(names))
        elif titled:
            cells += [""] * (len(names) + 1 - len(cells))  # a last column may have gaps
        if len(cells) != len(names) + 1:
            raise ImagetransError(
                f"{path}:{number}: {len(cells) - 1} values for {len(names)} attributes"
            )
        if not cells[column]:
            raise ImagetransError(f"{path}:{number}: no file name")
        rows.append((number, [cells.pop(column), *cells]))
    return names, rows


def separator(lines: list[str]) -> str | None:
    """The mark between the cells of the first picture's line, or None for spaces."""
    for line in [line for line in lines if line.strip(' \t,;"\xa0')][1:]:
        for mark in (*"\t;,|", None):
            if has_values(line.replace('"', "").split(mark)):
                return mark
    return None


def has_values(cells: list[str]) -> bool:
    return any(truth(cell.strip()) is not None for cell in cells[1:])


def records(lines: list[str], mark: str | None) -> Iterator[tuple[int, list[str]]]:
    """Each row's last line number, and its cells up to the last that is filled."""
    if mark is None:
        yield from enumerate(map(str.split, lines), 1)
        return
    reader = csv.reader(lines, delimiter=mark, skipinitialspace=True, strict=True)
    for row in reader:
        cells = [cell.strip() for cell in row]
        while cells and not cells[-1]:
            cells.pop()
        yield reader.line_num, cells
