"""What the editor needs of a control: a step from a sentence's draft to a new draft."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from lasyn.controls.reader import Reader, Sentence


class Verdict(NamedTuple):
    """What a demand made of one sentence. With neither field, it held already."""

    draft: str | None = None  # the new draft; beside a reason, the best that could be done
    reason: str | None = None  # why it cannot be met, in a writer's terms


class Demand(ABC):
    """One thing that a sentence is asked to satisfy, such as the past tense."""

    label: str  # as in an `Outcome`
    step: int  # of several demands, the one with the lowest step is applied first

    @abstractmethod
    def apply(self, sentences: Sequence[Sentence], reader: Reader) -> list[Verdict]:
        """A verdict for each. A sentence that a later demand changes comes here again."""
