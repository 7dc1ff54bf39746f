"""ICU's plural and select messages, such as {n, plural, one {# file} other {# files}}."""

import re

from lasyn.errors import InputError
from lasyn.text.coded import CUT, MAX_DEPTH, SLOT, Edit

SELECTOR = re.compile(r"\{\s*[\w.]+\s*,\s*(plural|selectordinal|select)\s*,(?:\s*offset:\s*\d+)?")
BRANCH = re.compile(r"\s*=?[\w.-]+\s*\{")
END = re.compile(r"\s*\}")
SPECIAL = re.compile(r"[#}]|\{")
ARGUMENT = re.compile(r"\{[^{}]*\}")


def icu_edits(text: str) -> list[Edit]:
    """Cuts for all but the branches' own text. Raises unless each branch is whole sentences."""
    found: list[Edit] = []
    if SELECTOR.search(text) and _message(text, 0, found, 0, False) < len(text):
        raise InputError("its ICU message has a } that closes nothing")
    return found


def _message(text: str, start: int, found: list[Edit], depth: int, counts: bool) -> int:
    """Read up to the message's closing brace, and give that place."""
    if depth > MAX_DEPTH:
        raise InputError(f"its ICU message is nested over {MAX_DEPTH} deep")
    at = start
    while (special := SPECIAL.search(text, at)) and special[0] != "}":
        at = special.end()
        if special[0] == "#":
            found += [(at - 1, at, SLOT)] * counts
        elif selector := SELECTOR.match(text, at - 1):
            before = text[start : selector.start()].strip()
            at = _branches(text, selector, found, depth, counts or selector[1] != "select")
            inside = re.compile(r"\s*(?:[a-z]|[,;])").match(text, at)
            if inside or (before and before[-1] not in ".!?:"):
                raise InputError(
                    f"its ICU {selector[1]} stands inside a sentence; "
                    "move the whole sentence into each branch"
                )
        elif argument := ARGUMENT.match(text, at - 1):
            at = argument.end()
    return special.start() if special else len(text)


def _branches(text: str, selector: re.Match, found: list[Edit], depth: int, counts: bool) -> int:
    cut, at = selector.span()
    while branch := BRANCH.match(text, at):
        found.append((cut, branch.end(), CUT))
        cut = _message(text, branch.end(), found, depth + 1, counts)
        at = cut + 1
    if not (end := END.match(text, at)):
        raise InputError(f"its ICU {selector[1]} is not well formed")
    found.append((cut, end.end(), CUT))
    return end.end()
