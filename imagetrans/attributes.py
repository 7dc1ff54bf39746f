"""Domains from a CelebA-style attribute file."""

import csv
import re
from collections.abc import Sequence
from pathlib import Path

from imagetrans.errors import ImagetransError

VALUES = {
    **dict.fromkeys(("1", "+1", "1.0", "true", "yes"), True),
    **dict.fromkeys(("-1", "−1", "-1.0", "0", "0.0", "false", "no"), False),
}
NEGATION = "not_"
FILE_NAME = re.compile(r"\.[A-Za-z]{3,4}$")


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
            value = VALUES.get(cells[column].lower())
            if value is None:
                raise ImagetransError(
                    f"{path}:{number}: {attribute} is {cells[column]!r}; write 1, -1 or 0"
                )
            if value == (attribute == domain):
                members[domain].append(cells[0])
    if len(members) < 2:
        raise ImagetransError(f"choose two or more --domains from {path}: {', '.join(names)}")
    return members


def read_table(path: Path) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The attribute names, and each picture's line number and cells, its file name first."""
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ImagetransError(f"{path}: must be saved as UTF-8") from None
    lines = [(n, line) for n, line in enumerate(text.split("\n"), 1) if line.strip(' \t,;"\xa0')]
    # The header is the line above the first picture: a count or a title may come before it.
    first = next((i for i, (_, line) in enumerate(lines) if i and is_row(line)), None)
    if first is None:
        raise ImagetransError(f"{path}: expected attribute names, then lines like 'a.jpg 1 -1'")
    header, mark = lines[first - 1][1], separator(lines[first][1])
    names = split(header, mark)
    cells, column = split(lines[first][1], mark), 0
    # CelebA has no name over the column of files; spreadsheets have one.
    if len(names) == len(cells) and (mark or cells[1].lower() in VALUES):
        column = next((i for i, cell in enumerate(cells) if FILE_NAME.search(cell)), 0)
        del names[column]
    rows = []
    for number, line in lines[first:]:
        cells = split(line, mark) if mark else line.strip().rsplit(None, len(names))
        if len(cells) != len(names) + 1:
            raise ImagetransError(
                f"{path}:{number}: {len(cells) - 1} values for {len(names)} attributes"
            )
        rows.append((number, [cells.pop(column), *cells]))
    return names, rows


def separator(row: str) -> str | None:
    """The mark between a row's cells, or None for spaces."""
    for mark in "\t;,|":
        cells = split(row, mark)
        if len(cells) > 1 and any(cell.lower() in VALUES for cell in cells[1:]):
            return mark
    return None


def is_row(line: str) -> bool:
    cells = split(line, separator(line))
    return len(cells) > 1 and any(cell.lower() in VALUES for cell in cells[1:])


def split(line: str, mark: str | None) -> list[str]:
    if mark is None:
        return line.split()
    cells = [cell.strip() for cell in next(csv.reader([line], delimiter=mark))]
    while cells and not cells[-1]:
        cells.pop()
    return cells
