"""A sentence with the tags and protected text that the model must not see."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate
from typing import NamedTuple

from lasyn.text.coded import CLOSE, CODE, LETTER, MARK, OPEN, PAUSE, SLOT

CAPITALS = "\ufdd7"  # as both tags of an element, it has the words inside written in capitals
TAGS = OPEN + CLOSE + MARK + PAUSE
# Spaces that would be left over without the tags around them.
SURPLUS = re.compile(
    rf"(?<= )[{TAGS}]++ [ {TAGS}]*|\A[ {TAGS}]+| [ {TAGS}]*+\Z"
    rf"| [{OPEN}{CLOSE}]*+[{MARK}{PAUSE}][ {TAGS}]*+(?=[.,!?;:)])"
)
# Marks that part two words as a space would.
PARTING = re.compile(
    rf"(?<=[^ {TAGS}])[{OPEN}{CLOSE}{MARK}]*+{PAUSE}(?=[{TAGS}]*+[\w{SLOT}])"
    rf"|(?<=[\d.,:;!?)•–-])[{OPEN}{CLOSE}]*+{MARK}(?=[{TAGS}]*+[\w{SLOT}])"
    rf"|(?<=[a-z])[{OPEN}{CLOSE}]*+{MARK}(?=[{TAGS}]*+[A-Z\d{SLOT}])"
)


class StandIn(NamedTuple):
    """What the model reads in place of protected text."""

    text: str
    optional: bool = False  # the model may translate it, as it may naïve or &amp;


@dataclass(frozen=True)
class Frame:
    text: str  # coded
    written: tuple[str, ...] = ()  # each character as the line has it; empty without codes
    stand_ins: tuple[StandIn, ...] = ()  # for each slot
    capitals: bool = False  # the line has the sentence in capitals
    initial: bool = False  # the line starts it with a capital, and `text` does not
    stop: str = ""  # a full stop that the line lacks

    @cached_property
    def parts(self) -> list[str]:
        """What the model reads for each character."""
        stand_ins = (each.text for each in self.stand_ins)
        parts = [next(stand_ins) if x == SLOT else "" if x in TAGS else x for x in self.text]
        for match in SURPLUS.finditer(self.text):
            parts[match.start() : match.end()] = [""] * len(match[0])
        for match in PARTING.finditer(self.text):
            parts[match.end() - 1] = " "
        return parts

    @cached_property
    def offsets(self) -> list[int]:
        """Where each character stands in `plain`, and where the last one ends."""
        return [0, *accumulate(map(len, self.parts))]

    @cached_property
    def plain(self) -> str:
        return ("".join(self.parts) if self.written else self.text) + self.stop

    @cached_property
    def slots(self) -> list[int]:
        return [each.start() for each in re.finditer(SLOT, self.text)]

    @property
    def protected(self) -> list[str]:
        return [self.written[at] for at in self.slots]

    @property
    def tagged(self) -> bool:
        return bool(re.search(f"[{TAGS}]", self.text))

    def rewritten(self, edits: Iterable[tuple[int, str, tuple[str, ...]]]) -> "Frame":
        """Each edit replaces one character with a text, and says how that is written."""
        text, written = list(self.text), self.written or self.text
        new: list[tuple[str, ...]] = [(each,) for each in written]
        for at, own, spelled in edits:
            text[at], new[at] = own, spelled
        return replace(self, text="".join(text), written=tuple(x for each in new for x in each))


def prose_words(text: str) -> list[str]:
    """Without numbers, and without what the codes stand for."""
    return [each for each in re.findall(f"{LETTER}+", CODE.sub(" ", text)) if each.isalpha()]
