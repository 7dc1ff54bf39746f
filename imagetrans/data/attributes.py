"""Domains from a CelebA-style attribute table.

The table starts at the first line that names a picture file, and its header is the line above.
Each row's cells are counted against the header: no cell is assigned to a column by guesswork.
"""

import csv
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

from imagetrans.data.pictures import FORMATS, UNREADABLE
from imagetrans.errors import ImagetransError

NUMBERS = {1.0: True, -1.0: False, 0.0: False}
WORDS = {"true": True, "yes": True, "false": False, "no": False}
NEGATION = "not_"
SEPARATORS = "\t;,| "
# CelebA's header has no title over the file names. These are known to be such a title.
FILE_TITLES = ("", "file", "filename", "file_name", "image", "image_id", "name", "path", "id")

Row = tuple[int, list[str]]  # a line number, and the line's cells


def read_attributes(path: Path, domains: Sequence[str]) -> dict[str, list[str]]:
    """The file names in each domain. A domain is an attribute, or `not_` and an attribute."""
    names, rows = read_table(path)
    members: dict[str, list[str]] = {}
    for domain in domains:
        attribute = domain if columns_called(domain, names) else domain.removeprefix(NEGATION)
        columns = columns_called(attribute, names)
        if len(columns) != 1:
            problem = "more than one column" if columns else "no attribute"
            raise ImagetransError(f"{path}: {problem} {attribute!r}; found {', '.join(names)}")
        column = 1 + columns[0]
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


def columns_called(attribute: str, names: list[str]) -> list[int]:
    """Where `attribute` stands: as written or, failing that, as in `BLACK HAIR` for Black_Hair."""
    if attribute not in names:
        attribute, *names = (name.casefold().replace(" ", "_") for name in (attribute, *names))
    return [index for index, name in enumerate(names) if name == attribute]


def truth(cell: str) -> bool | None:
    """What a cell says, or None if it is not a yes or a no."""
    try:
        return NUMBERS.get(float(cell.replace("−", "-").replace(",", ".")))
    except ValueError:
        return WORDS.get(cell.lower())


def is_file_name(cell: str) -> bool:
    return cell.strip().strip('"').lower().endswith((*FORMATS, *UNREADABLE))


def read_table(path: Path) -> tuple[list[str], list[Row]]:
    """The attribute names, and a row for each picture with its file name first."""
    separator, table = split_cells(path)
    start = next((i for i, (_, cells) in enumerate(table) if any(map(is_file_name, cells))), 0)
    if not start:
        raise no_table(path)
    (line, names), first = table[start - 1], table[start][1]
    column = next(i for i, cell in enumerate(first) if is_file_name(cell))
    if (
        separator == " "
        and column
        and names[0].lower() not in FILE_TITLES
        and truth(first[0]) is None
    ):
        raise ImagetransError(f"{path}:{table[start][0]}: quote a file name that holds a space")
    titled = column > 0 or names[0].lower() in FILE_TITLES
    if not titled and len(names) >= len(first):
        # Between spaces, `Black Hair Male` could be two attributes, or a title and two.
        if separator == " ":
            raise ImagetransError(
                f"{path}:{line}: {len(names)} names for {len(first) - 1} values; quote a name "
                "that holds a space, and call a column of file names 'file'"
            )
        titled = True
    if not titled and names[-1] and not first[-1]:
        raise ImagetransError(
            f"{path}:{table[start][0]}: one cell more than the header; "
            "call the column of file names 'file'"
        )
    names = names[:column] + names[column + 1 :] if titled else names
    width = 1 + len(names)
    while names and not names[-1]:  # spreadsheets pad lines with empty cells
        names.pop()
    rows = []
    for number, cells in table[start:]:
        if separator != " ":
            cells += [""] * (width - len(cells))  # some programs leave out empty last cells
        if len(cells) <= len(names) or any(cells[width:]):
            hint = "; quote a file name that holds a space" if separator == " " else ""
            raise ImagetransError(
                f"{path}:{number}: {len(cells) - 1} values for {len(names)} attributes{hint}"
            )
        if not is_file_name(cells[column]):
            raise ImagetransError(f"{path}:{number}: {cells[column]!r} is no picture's file name")
        rows.append((number, [cells.pop(column), *cells]))
    return names, rows


def split_cells(path: Path) -> tuple[str, list[Row]]:
    """The separator, which is the mark beside the first file name, and the rows with any text."""
    try:
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    except UnicodeDecodeError:
        raise ImagetransError(f"{path}: must be text saved as UTF-8, such as CSV") from None
    marks = (
        mark
        for line in lines[1:]
        for mark in SEPARATORS
        if mark in line.strip(" ") and any(map(is_file_name, line.split(mark)))
    )
    separator = next(marks, None)
    if separator is None:
        raise no_table(path)
    # CelebA lines its columns up with spaces, and editors turn some of those into tabs.
    if separator == " " or (separator == "\t" and not has_tabbed_header(lines)):
        separator, lines = " ", [" ".join(line.split()) for line in lines]
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    try:
        table = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
    except csv.Error as error:
        raise ImagetransError(f"{path}:{reader.line_num}: stray quotation mark ({error})") from None
    return separator, [(number, cells) for number, cells in table if any(cells)]


def has_tabbed_header(lines: list[str]) -> bool:
    above = takewhile(lambda line: not any(map(is_file_name, line.split("\t"))), lines)
    return any("\t" in line for line in above)


def no_table(path: Path) -> ImagetransError:
    return ImagetransError(f"{path}: expected attribute names, then lines like 'a.jpg 1 -1'")
