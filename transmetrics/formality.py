"""Matched accuracy, the formality metric of IWSLT 2022 (Anastasopoulos et al., 2022).

Each segment has a formal and an informal reference, in which `[F]` and `[/F]` enclose the phrases
that show the level.
"""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

Level = Literal["formal", "informal"]
MARKED = re.compile(r"\[F\](.*?)\[/F\]")


class Matched(NamedTuple):
    """How many segments show one level, and only that one.

    A system that addresses nobody matches few segments and can still have an accuracy of 1.
    So report the counts with it.
    """

    formal: int
    informal: int

    def accuracy(self, wanted: Level) -> float:
        return getattr(self, wanted) / max(1, self.formal + self.informal)


def unmarked(reference: str) -> str:
    return MARKED.sub(r"\1", reference)


def level(hypothesis: str, formal: str, informal: str, spaced: bool = True) -> Level | None:
    """The one reference that has a marked phrase in the hypothesis; None for both or neither.

    A phrase is there if all its space-separated tokens are, in any order. In a language that is not
    `spaced`, it must be a substring.
    """
    tokens = set(hypothesis.split())

    def shown(reference: str) -> bool:
        phrases = filter(str.strip, MARKED.findall(reference))
        return any(
            set(each.split()) <= tokens if spaced else each in hypothesis for each in phrases
        )

    if shown(formal) == shown(informal):
        return None
    return "formal" if shown(formal) else "informal"


def matched(
    hypotheses: Sequence[str], formal: Sequence[str], informal: Sequence[str], spaced: bool = True
) -> Matched:
    levels = [level(*each, spaced) for each in zip(hypotheses, formal, informal, strict=True)]
    return Matched(levels.count("formal"), levels.count("informal"))
