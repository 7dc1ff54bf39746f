"""Gender accuracy as in MT-GenEval (Currey et al., 2022), against a reference for each gender.

A word counts if only one of a sentence's two references has it. Case and punctuation are ignored.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

WORD = re.compile(r"\w+")


class GenderShares(NamedTuple):
    """Shares of the sentences. An empty output has no wrong word, so report both."""

    no_wrong_word: float  # none that only the other gender's reference has
    and_a_right_one: float  # and some word that only the wanted reference has


def words(text: str) -> list[str]:
    return WORD.findall(text.lower())


def gender_shares(
    hypotheses: Sequence[str], wanted: Sequence[str], other: Sequence[str]
) -> GenderShares:
    clean = right = 0
    for texts in zip(hypotheses, wanted, other, strict=True):
        found, good, bad = (set(words(text)) for text in texts)
        if not found & (bad - good):
            clean += 1
            right += bool(found & (good - bad))
    count = max(1, len(hypotheses))
    return GenderShares(clean / count, right / count)
