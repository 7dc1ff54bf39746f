"""Result tables in Markdown."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path

from transmetrics.intervals import Estimate


def markdown_table(
    rows: Iterable[Mapping[str, object]], formats: Mapping[str, str] | None = None
) -> str:
    """One line for each row, with columns in order of first appearance.

    `formats` gives a column's format spec, such as ".1%". Missing cells and None stay empty.
    """
    rows = list(rows)
    columns = list(dict.fromkeys(column for row in rows for column in row))
    specs = formats or {}
    lines = [[_cell(column, "") for column in columns], ["---"] * len(columns)]
    lines += [[_cell(row.get(name), specs.get(name, "")) for name in columns] for row in rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def _cell(value: object, spec: str) -> str:
    if value is None:
        return ""
    if isinstance(value, float | Estimate):
        return format(value, spec or ".3f")
    if isinstance(value, int):
        return format(value, spec)
    # Names come from users, so they must not end the cell or open a tag or a link.
    return re.sub(r"[\\|<]|(?<=\])\(", r"\\\g<0>", " ".join(str(value).split()))


def replace_table(page: Path, name: str, table: str) -> None:
    """Put `table` between the lines `<!-- name -->` and `<!-- /name -->` of a Markdown page."""
    start, end = f"<!-- {name} -->", f"<!-- /{name} -->"
    before, _, rest = page.read_text(encoding="utf-8").partition(start)
    _, found, after = rest.partition(end)
    if not found:
        raise ValueError(f"{page} has no {start} ... {end} section")
    page.write_text(f"{before}{start}\n{table}\n{end}{after}", encoding="utf-8")
