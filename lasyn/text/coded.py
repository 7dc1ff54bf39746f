"""A line in which one character stands for each tag or protected part.

So prose and markup can be searched and cut together, and each character knows where it came from.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from lasyn.errors import InputError
from lasyn.text.placeholders import Span

# Unicode sets these aside for a program's own use.
SLOT = "\ufdd0"  # protected text that stands where a word would
OPEN, CLOSE = "\ufdd1", "\ufdd2"  # an inline element's tags
MARK = "\ufdd3"  # what only keeps its place among the words, such as a footnote's sign
CUT = "\ufdd4"  # what no sentence runs across, such as a paragraph's tag
PAUSE = "\ufdd5"  # a cut before a capital, and otherwise a mark: an emoji or a line break
EMPTY = "\ufdd6"  # a slot where it stands free, and otherwise a mark
CODES = SLOT + OPEN + CLOSE + MARK + CUT + PAUSE + EMPTY
CODE = re.compile(f"[{CODES}]")
MAX_DEPTH = 50
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"  # scripts in which a character is a word
LETTER = rf"[^\W{UNSPACED}]"  # or a digit
WORD = re.compile(rf"(?:{LETTER}|[\u0300-\u036f\u0900-\u0963])+|\S")

Edit = tuple[int, int, str]  # these characters become that text


class Coded(NamedTuple):
    text: str
    places: list[Span]  # each character's in the line

    @classmethod
    def of(cls, line: str) -> "Coded":
        """A code that the line itself holds is kept like any other symbol."""
        return cls(CODE.sub(MARK, line), [(at, at + 1) for at in range(len(line))])

    def edited(self, edits: Iterable[Edit]) -> "Coded":
        """`edits` are in order, and each replaces at least one character."""
        parts, places, done = list[str](), list[Span](), 0
        for start, end, new in edits:
            parts += self.text[done:start], new
            places += self.places[done:start]
            places += [(self.places[start][0], self.places[end - 1][1])] * len(new)
            done = end
        return Coded("".join(parts) + self.text[done:], places + self.places[done:])

    def sub(self, pattern: str | re.Pattern[str], new: str) -> "Coded":
        return self.edited((*each.span(), new) for each in re.finditer(pattern, self.text))


def check_depth(text: str) -> None:
    depth = 0
    for each in re.findall(f"[{OPEN}{CLOSE}]", text):
        depth += 1 if each == OPEN else -1
        if depth > MAX_DEPTH:
            raise InputError(f"its inline markup is nested over {MAX_DEPTH} deep")
