"""What one sentence is asked to satisfy, and whether its wording does."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lasyn.controls.demand import Demand
from lasyn.languages.forms import Forms
from lasyn.search.automata.automaton import Automaton
from lasyn.search.words.guides import Phrase, contains
from lasyn.text.lexicon import normal

REQUIRE, BAN, PREFIX, GLOSSARY, PATTERN = "require", "ban", "prefix", "glossary", "tag_pattern"


class Wish(NamedTuple):
    """A part of a request that only a search can meet: a phrase, or a pattern over tags."""

    kind: str  # the option's name
    value: str
    phrase: Phrase  # in the words that a draft is split into
    spelled: Phrase | None  # in the model's words; None if it cannot write them

    @property
    def label(self) -> str:
        return f"{self.kind}={self.value}"


@dataclass(frozen=True)
class Request:
    """The controls of one sentence."""

    forms: Forms
    demands: list[Demand] = field(default_factory=list)
    wishes: list[Wish] = field(default_factory=list)
    pattern: Automaton | None = None
    inflect: bool = False
    weight: float = 4.0  # of the log probability that the tags are accepted

    def phrases(self, *kinds: str) -> list[Phrase]:
        return [each.spelled for each in self.wishes if each.kind in kinds and each.spelled]

    def only(self, wishes: Collection[Wish]) -> "Request":
        patterned = any(each.kind == PATTERN for each in wishes)
        return replace(self, wishes=list(wishes), pattern=self.pattern if patterned else None)

    def is_required(self, word: str, wanted: str) -> bool:
        """A capital is free only where the term has none, as at the start of a sentence."""
        if normal(word) == normal(wanted):
            return word.lstrip("-") in (wanted, wanted[:1].upper() + wanted[1:]) or word == wanted
        known = self.inflect and len(wanted) > 3 and self.forms.lexicon.knows(word)
        return known and self.forms.related(word, wanted)

    def is_banned(self, word: str, unwanted: str) -> bool:
        related = self.inflect and len(unwanted) > 3 and self.forms.related(word, unwanted)
        return related or normal(word) in self.forms.alike(unwanted)

    def spellings(self, word: str) -> set[str]:
        """A required word's, as far as they can be listed."""
        if not self.inflect:
            return {word}
        stems = {word + ending for ending in self.forms.endings}
        if word.islower():
            stems |= self.forms.inflections(word)
            stems |= {prefix + each for prefix in self.forms.prefixes for each in stems}
        return {word, *(each for each in stems if self.is_required(each, word))}

    def unmet(self, words: Sequence[str], tags: Sequence[int] = ()) -> list[Wish]:
        """`tags` is needed only under a pattern."""
        return [each for each in self.wishes if not self._holds(each, list(words), tags)]

    def _holds(self, wish: Wish, words: list[str], tags: Sequence[int]) -> bool:
        if wish.kind == PATTERN:
            return bool(self.pattern and self.pattern.accepts(tags))
        if wish.kind == PREFIX:
            return words[: len(wish.phrase.words)] == wish.phrase.words
        if wish.kind == BAN:
            return not contains(wish.phrase, words, self.is_banned)
        return contains(wish.phrase, words, self.is_required)
