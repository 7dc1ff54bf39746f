"""Reading a system's translations, in the forms that our commands and fairseq's print."""

import json
import re
from collections import defaultdict
from pathlib import Path

from lasyn.errors import InputError
from lasyn.text.lines import read_lines
from lasyn.text.subwords import SPACE, join_pieces

FAIRSEQ_LINE = re.compile(r"([HD])-(\d+) (?:-?[\d.e+-]+|-?inf|nan)(?: (.*))?")


def read_outputs(path: Path | str, several: bool = False) -> list[list[str]]:
    """Each sentence's translations, best first. A sentence without any has one blank."""
    lines = list(read_lines(path, keep_tabs=several))
    if lines and lines[0].startswith('{"source"'):
        return [_from_json(line, f"{path}:{number}") for number, line in enumerate(lines, 1)]
    found: dict[str, dict[int, list[str]]] = {"H": defaultdict(list), "D": defaultdict(list)}
    for line in lines:
        if match := FAIRSEQ_LINE.fullmatch(line.replace("\t", " ").rstrip()):
            text = match[3] or ""
            found[match[1]][int(match[2])].append(
                join_pieces(text.split()) if SPACE in text else text
            )
    numbered = found["D"] or found["H"]
    if not numbered:
        return [line.split("\t") for line in lines]
    for number in range(len(numbered)):
        if number not in numbered:
            raise InputError(f"{path}: fairseq's output has no translation of sentence {number}")
    return [numbered[number] for number in range(len(numbered))]


def _from_json(line: str, place: str) -> list[str]:
    try:
        return [str(each["text"]) for each in json.loads(line)["hypotheses"]] or [""]
    except (ValueError, LookupError, TypeError) as error:
        raise InputError(f"{place}: not a line of lasyn translate --json") from error
