"""One sentence's translations from several latent searches, to pick its variants from."""

from collections.abc import Callable, Hashable, Iterable, Sequence

from lasyn.models.backbone import Finished
from lasyn.models.latent.network import Network
from lasyn.search.variants import Member, pick_variants

Spell = Callable[[Sequence[int]], Hashable]  # equal for pieces that spell the same text


class Pool:
    def __init__(self, network: Network, diversity: float, spell: Spell = tuple) -> None:
        self.network, self.diversity, self.spell = network, diversity, spell
        self.found: list[Finished] = []  # best first
        self._members: list[Member] = []
        self._texts: set[Hashable] = set()

    def add(self, translations: Iterable[Finished]) -> None:
        for each in translations:
            if (text := self.spell(each.pieces)) not in self._texts:
                self._texts.add(text)
                self.found.append(each)
                self._members.append(self._member(each))
        self.found.sort(key=lambda each: -each.score)
        self._members.sort(key=lambda each: -each.score)

    @property
    def constructions(self) -> int:
        """How many differ in more than punctuation, and end as the best one does."""
        return len({each.tags for each in self._members if each.closed == self._members[0].closed})

    def pick(self, count: int) -> list[Finished]:
        """Best first."""
        return [
            self.found[at] for at in sorted(pick_variants(self._members, count, self.diversity))
        ]

    def _member(self, found: Finished) -> Member:
        spans = self.network.word_spans(found.pieces, found.tags)
        tags = [self.network.tagset.names[found.tags[span.start]] for span in spans]
        return Member.of([self.spell(found.pieces[span]) for span in spans], tags, found.score)
