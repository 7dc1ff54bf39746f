"""What the rest of the package may know of a model's pieces."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol


class Specials(NamedTuple):
    """The ids with a role in the search."""

    pad: int
    eos: int
    unk: int
    start: int  # the decoder's input when it predicts the first piece
    never: tuple[int, ...] = ()  # pieces that no output may hold
    lead: tuple[int, ...] = ()  # the decoder's inputs before `start`, which the backbone supplies


class Vocabulary(Protocol):
    """Turns text into a model's ids and back."""

    specials: Specials
    pieces: list[str]  # the target side's, by id

    def encode_source(self, text: str) -> list[int]:
        """The encoder's whole input, with any prefix and the end marker."""

    def encode(self, text: str) -> list[int]:
        """Target ids, without markers."""

    def decode(self, ids: Sequence[int]) -> str:
        """Target ids as plain text. Markers are left out."""

    def spelling(self, piece: int) -> str:
        """A piece's letters, with a space on the side where it has one. A marker has none."""
