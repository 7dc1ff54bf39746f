"""Reading what is scored: references, and translations as lasyn or fairseq print them."""

import json
import logging
import re
from collections import defaultdict
from pathlib import Path
from typing import Any, NamedTuple

from lasyn.errors import InputError
from lasyn.text.lines import read_lines, tidy
from lasyn.text.subwords import SPACE, join_pieces

logger = logging.getLogger("lasyn")

FAIRSEQ_LINE = re.compile(r"([HD])-(\d+) (?:-?[\d.e+-]+|-?inf|nan)(?: (.*))?")
JSON_START = re.compile(r'(\[ ?)?\{ ?"[^"]*" ?:|[\[{]$')


class Output(NamedTuple):
    """What a system wrote for one sentence."""

    texts: list[str]  # best first; a sentence without any translation has one blank
    fields: dict[str, Any]  # of its JSON row, if it is one
    place: str = ""  # the file and line of that row


def read_outputs(path: Path | str, several: bool = False) -> list[list[str]]:
    """Each sentence's translations, best first."""
    return [each.texts for each in read_records(path, several)]


def read_records(path: Path | str, several: bool = False) -> list[Output]:
    rows = _read_cells(path)
    lines = [" ".join(filter(None, row)) for row in rows]
    has_record = any(line.startswith("{") and '"hypotheses"' in line for line in lines)
    if has_record or JSON_START.match(next(filter(None, lines), "")):
        return [_from_json(line, f"{path}:{n}") for n, line in enumerate(lines, 1) if line]
    return [Output(each, {}) for each in _from_fairseq(lines, path) or _plain(rows, path, several)]


def _plain(rows: list[list[str]], path: Path | str, several: bool) -> list[list[str]]:
    lines = [" ".join(filter(None, row)) for row in rows]
    if several:
        return [list(filter(None, row)) or [""] for row in rows]
    if tabbed := _tabbed(rows):
        advice = "pass --several if tabs separate translations"
        # A stray tab, or tabs in place of all the spaces, are only whitespace.
        if 2 * sum(" " in "".join(rows[n - 1]) for n in tabbed) > sum(map(bool, lines)):
            raise InputError(f"{path}:{tabbed[0]}: most lines hold tabs; {advice}, or remove them")
        logger.warning("%s:%d: a tab is read as a space; %s", path, tabbed[0], advice)
    return [[line] for line in lines]


def read_references(path: Path | str, count: int | None = None) -> list[list[str]]:
    """Each sentence's `count` references, which tabs separate.

    By default a file has several only if all its lines have the same number of tabs.
    """
    rows = _read_cells(path)
    tabbed = _tabbed(rows)
    if count is None:
        widths = {len(row) for row in rows if any(row)}
        count = max(widths) if tabbed and len(widths) == 1 else 1
        if count > 1:
            logger.warning("%s: read as %d references a line; see --num-refs", path, count)
        elif tabbed:
            advice = "pass --num-refs if tabs separate references"
            logger.warning("%s:%d: a tab is read as a space; %s", path, tabbed[0], advice)
    if count == 1:
        return [[" ".join(filter(None, row))] for row in rows]
    for number, row in enumerate(rows, 1):
        if any(row[count:]):
            raise InputError(f"{path}:{number}: has more references than --num-refs {count}")
    columns = sorted({n for row in rows for n, cell in enumerate(row) if cell}) or [0]
    return [[row[n] if n < len(row) else "" for n in columns] for row in rows]


def _read_cells(path: Path | str) -> list[list[str]]:
    # Invisible characters stay, so that the scores are those of sacreBLEU on the same files.
    return [line.split("\t") for line in read_lines(path, keep_tabs=True, keep_invisible=True)]


def _tabbed(rows: list[list[str]]) -> list[int]:
    """The numbers of the lines with text on both sides of a tab."""
    return [number for number, row in enumerate(rows, 1) if sum(map(bool, row)) > 1]


def _from_json(line: str, place: str) -> Output:
    try:
        fields = json.loads(line)
        return Output([tidy(each["text"]) for each in fields["hypotheses"]] or [""], fields, place)
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(
            f"{place}: not a line of lasyn translate --json, which is one JSON object with a "
            "`text` for each of its `hypotheses`"
        ) from error


def _from_fairseq(lines: list[str], path: Path | str) -> list[list[str]]:
    """The D- lines in the order of the input, or the H- lines if there are none."""
    found: dict[str, dict[int, list[str]]] = {"H": defaultdict(list), "D": defaultdict(list)}
    for match in filter(None, map(FAIRSEQ_LINE.fullmatch, lines)):
        text = match[3] or ""
        found[match[1]][int(match[2])].append(join_pieces(text.split()) if SPACE in text else text)
    numbered = found["D"] or found["H"]
    for number in range(len(numbered)):
        if number not in numbered:
            raise InputError(f"{path}: fairseq's output has no translation of sentence {number}")
    return [numbered[number] for number in range(len(numbered))]
