"""From a hypothesis's pieces back to its words."""

from collections.abc import Sequence

from lasyn.backbones.network import Network


def word_spans(network: Network, pieces: Sequence[int], tags: Sequence[int]) -> list[slice]:
    """The pieces of each word; the sequences include the end marker. A word's tag is its first."""
    last = len(pieces) - 1
    starts = [at for at in range(last) if not at or network.starts_word(pieces[at], tags[at])]
    return [slice(*pair) for pair in zip(starts, [*starts[1:], last], strict=False)]
