"""Tracks which of a sentence's required phrases a hypothesis has written, piece by piece."""

from collections.abc import Sequence
from typing import NamedTuple

Phrase = tuple[int, ...]


class Progress(NamedTuple):
    """A hypothesis's state. Phrases may not overlap, and if `ordered` must keep their order."""

    left: tuple[Phrase, ...]  # the phrases that are not yet complete
    ordered: bool
    begun: Phrase = ()  # the last pieces written, as far as they open a phrase

    @classmethod
    def start(cls, phrases: Sequence[Sequence[int]], ordered: bool) -> "Progress":
        return cls(tuple(tuple(phrase) for phrase in phrases if phrase), ordered)

    @property
    def distance(self) -> int:
        """How many pieces are still owed."""
        return sum(map(len, self.left)) - len(self.begun)

    @property
    def wanted(self) -> list[int]:
        """The pieces that shorten the distance."""
        return sorted({phrase[len(self.begun)] for phrase in self._opened_by(self.begun)})

    def after(self, piece: int) -> "Progress":
        written = (*self.begun, piece)
        for start in range(len(written)):  # the longest ending first
            ending = written[start:]
            opened = self._opened_by(ending)
            if ending in opened:
                at = self.left.index(ending)
                return Progress(self.left[:at] + self.left[at + 1 :], self.ordered)
            if opened:
                return self._replace(begun=ending)
        return self._replace(begun=())

    def _opened_by(self, pieces: Phrase) -> list[Phrase]:
        allowed = self.left[:1] if self.ordered else self.left
        return [phrase for phrase in allowed if phrase[: len(pieces)] == pieces]
