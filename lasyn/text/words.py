"""Where words begin in a sequence of pieces.

A search must know this from two neighbouring pieces alone, so the rule is simpler than a
tokeniser's: letters and digits hold together, and any other character is a word of its own.
"""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from lasyn.text.vocabulary import Vocabulary

UNSPACED = ("CJK", "HIRAGANA", "KATAKANA", "THAI")  # scripts in which each piece counts as a word


@dataclass(frozen=True)
class Joiners:
    """The punctuation that a language keeps inside words."""

    left: str = "-'’"  # holds to the letter before it
    right: str = "-'’"  # holds to the letter after it


class Boundaries:
    """The word rule for one vocabulary of V pieces."""

    def __init__(self, vocabulary: Vocabulary, size: int, joiners: Joiners) -> None:
        self.vocabulary, self.size, self.joiners = vocabulary, size, joiners
        self._known: dict[int, tuple[str, bool, bool]] = {}

    def piece(self, piece: int) -> tuple[str, bool, bool]:
        """Its letters, and whether it holds to the piece before it and to the one after it."""
        if piece not in self._known:
            text = self.vocabulary.spelling(piece) or "\ufffd"
            left, right = _holds(text[0], self.joiners.left), _holds(text[-1], self.joiners.right)
            self._known[piece] = text.strip(), left, right
        return self._known[piece]

    def opens(self, previous: int, piece: int) -> bool:
        """Whether `piece` starts a word after `previous`. A lone space never makes a word."""
        before, _, holds_on = self.piece(previous)
        return bool(before) and not (holds_on and self.piece(piece)[1])

    @cached_property
    def openers(self) -> dict[str, list[int]]:
        """The pieces that can begin a word after a space, by their lowercased letters."""
        spellings = list(map(self.vocabulary.spelling, range(self.size)))
        leading = any(text.startswith(" ") for text in spellings)
        found: dict[str, list[int]] = {}
        for piece, text in enumerate(spellings):
            if text.startswith(" ") or (text and not leading):
                found.setdefault(text.strip().lower(), []).append(piece)
        return found

    def spans(self, pieces: Sequence[int]) -> list[slice]:
        """The pieces of each word. `pieces` has no end marker."""
        return word_spans(len(pieces), lambda at: self.opens(pieces[at - 1], pieces[at]))

    def spell(self, pieces: Sequence[int]) -> str:
        return "".join(self.piece(piece)[0] for piece in pieces)

    def words(self, pieces: Sequence[int]) -> list[str]:
        return [self.spell(pieces[span]) for span in self.spans(pieces)]


def word_spans(length: int, opens: Callable[[int], bool]) -> list[slice]:
    """The places of each word's pieces, given which places open a word."""
    starts = [at for at in range(length) if not at or opens(at)]
    return list(map(slice, starts, [*starts[1:], length]))


def _holds(character: str, joiners: str) -> bool:
    if character in joiners or character == "\ufffd":
        return True
    letter = unicodedata.category(character)[0] in "LNM"
    return letter and not unicodedata.name(character, "").startswith(UNSPACED)


def split_words(text: str, joiners: Joiners) -> list[slice]:
    """The place of each word in a text, by the rule that `Boundaries` applies to pieces."""
    places: list[slice] = []
    for at, character in enumerate(text):
        if character.isspace():
            continue
        touches = bool(places) and places[-1].stop == at
        if touches and _holds(text[at - 1], joiners.right) and _holds(character, joiners.left):
            places[-1] = slice(places[-1].start, at + 1)
        else:
            places.append(slice(at, at + 1))
    return places
