"""A sentence as the parser reads it: each word's features, and the word that it depends on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

PART = "part"  # the relation of a word's later parts to its first, as in grand-mère


@dataclass(frozen=True)
class Node:
    """One word of a sentence. Tags and relations have the names of the graft's spaCy model."""

    text: str
    start: int  # its place in the sentence's string
    end: int
    pos: str  # universal
    tag: str
    features: Mapping[str, str]  # Universal Dependencies', such as Case=Dat
    head: int | None  # the index of the word that it depends on; None for a root
    relation: str
    # For POS and each feature, the probability of each value. "" is the lack of one.
    odds: Mapping[str, Mapping[str, float]] = field(default_factory=dict, compare=False, repr=False)


Parse = list[Node]


class Parses(Protocol):
    """A model's parser."""

    def parse(self, texts: Sequence[str]) -> list[Parse]:
        """Each text is one sentence."""
