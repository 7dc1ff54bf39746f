"""All that the search knows of an encoder-decoder.

B or S sentences, W hypotheses each in R = S·W rows, N source and T target positions, width d.
"""

from typing import NamedTuple, Protocol

from torch import Tensor

from lasyn.text.vocabulary import Specials

DROPPED = -1  # in place of a hypothesis's parent: its state is not needed
# Gets each decoder layer's queries (B, H, T, e) and its keys of the source (B, H, N, e).
Seen = list[tuple[Tensor, Tensor]]


class Encoded(NamedTuple):
    """The encoder's output."""

    states: Tensor  # (B, N, d)
    mask: Tensor  # (B, 1, 1, N) added to attention logits: -inf at padding


class Finished(NamedTuple):
    """A finished hypothesis. The lists have an entry for each piece and for the end marker."""

    pieces: list[int]
    tags: list[int]
    step_scores: list[float]
    score: float  # their sum over length ** lenpen


class Stepper(Protocol):
    """A decoder that runs one position at a time, and caches the earlier ones."""

    def __call__(self, tokens: Tensor, parents: Tensor) -> Tensor:
        """Extend the last step's rows `parents` (R,) by `tokens` (S, W); give states (R, d).

        The first step has one row for each sentence.
        """

    def keep_sentences(self, kept: Tensor) -> None:
        """Go on with these sentences only. The next `parents` still count the old rows."""


class Backbone(Protocol):
    """An encoder-decoder up to, but without, its output layer."""

    @property
    def specials(self) -> Specials: ...

    @property
    def max_source(self) -> int:
        """Positions, markers included."""

    @property
    def max_target(self) -> int: ...

    def encode(self, source: Tensor) -> Encoded:
        """`source` is (B, N), padded on either side."""

    def start(self, encoded: Encoded, beam: int) -> Stepper:
        """A decoder for at most `beam` hypotheses a sentence."""

    def decode(self, previous: Tensor, encoded: Encoded, seen: Seen | None = None) -> Tensor:
        """The states of all positions at once: (B, T), padded on the right -> (B, T, d)"""
