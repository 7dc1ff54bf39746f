"""Variants: good translations that are built differently and share few words."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from lasyn.models.backbone import Finished
from lasyn.models.latent.network import Network
from lasyn.search.variants import pick_variants

ORDER = 4  # of the longest n-grams that count as shared


Ngrams = list[set[tuple[int, ...]]]  # of pieces, for each order
Spell = Callable[[Sequence[int]], Hashable]  # equal for pieces that spell the same text


def ngrams(pieces: Sequence[int]) -> Ngrams:
    shifted = [pieces[start:] for start in range(ORDER)]
    return [set(zip(*shifted[: size + 1], strict=False)) for size in range(ORDER)]


def f_score(one: Ngrams, other: Ngrams) -> float:
    """The mean F-score of shared n-grams, a smooth stand-in for BLEU."""
    pairs = zip(one, other, strict=True)
    return sum(2 * len(a & b) / max(1, len(a) + len(b)) for a, b in pairs) / ORDER


class Member(NamedTuple):
    """A translation, with what it is compared by."""

    found: Finished
    tags: tuple[str, ...]  # one for each word
    bare_tags: tuple[str, ...]  # without punctuation
    ends_in_punctuation: bool
    ngrams: Ngrams


class Pool:
    """One sentence's translations from several searches, and the variants picked among them."""

    def __init__(self, network: Network, diversity: float, spell: Spell = tuple) -> None:
        self.network, self.diversity, self.spell = network, diversity, spell
        self.members: list[Member] = []
        self._texts: set[Hashable] = set()
        self._overlap = cache(self._f_score)

    def add(self, translations: Iterable[Finished]) -> None:
        for found in translations:
            if (text := self.spell(found.pieces)) not in self._texts:
                self._texts.add(text)
                self.members.append(self._describe(found))

    @property
    def constructions(self) -> int:
        """How many members differ in more than punctuation, and end as the first one does."""
        ending = self.members[0].ends_in_punctuation
        return len({each.bare_tags for each in self.members if each.ends_in_punctuation == ending})

    @property
    def tag_sequences(self) -> int:
        return len({each.tags for each in self.members})

    def pick(self, count: int) -> list[Finished]:
        """The best translation, and those that best trade score against overlap. Best first."""
        pool = sorted(range(len(self.members)), key=lambda at: -self.members[at].found.score)
        picked = (self.members[at].found for at in pick_variants(pool, count, self._merit))
        return sorted(picked, key=lambda each: -each.score)

    def _merit(self, at: int, picked: Sequence[int]) -> tuple[bool, bool, bool, float]:
        each, others = self.members[at], [self.members[other] for other in picked]
        overlap = sum(self._overlap(at, other) for other in picked) / len(picked)
        # Dropping words is the cheapest way to differ, so a shorter translation pays for it.
        dropped = max(0.0, 1 - len(each.tags) / max(1, len(others[0].tags)))
        return (
            all(each.tags != other.tags for other in others),
            all(each.bare_tags != other.bare_tags for other in others),
            each.ends_in_punctuation == others[0].ends_in_punctuation,
            each.found.score - self.diversity * overlap - dropped,
        )

    def _describe(self, found: Finished) -> Member:
        names, pieces = self.network.tagset.names, found.pieces
        spans = self.network.word_spans(pieces, found.tags)
        tags = tuple(names[found.tags[span.start]] for span in spans)
        return Member(
            found,
            tags,
            tuple(tag for tag in tags if not _is_punctuation(tag)),
            bool(tags) and _is_punctuation(tags[-1]),
            ngrams(pieces),
        )

    def _f_score(self, one: int, other: int) -> float:
        return f_score(self.members[one].ngrams, self.members[other].ngrams)


@cache
def _is_punctuation(tag: str) -> bool:
    return not tag[0].isalpha() or tag.startswith(("PUNCT", "HYPH"))
