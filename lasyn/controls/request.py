"""What one sentence is asked to satisfy, and whether a translation does."""

from dataclasses import dataclass, field
from typing import NamedTuple

from lasyn.controls.named import NamedControl
from lasyn.languages.forms import Forms
from lasyn.models.interface import Reading
from lasyn.search.automata.automaton import Automaton
from lasyn.search.words.guides import Phrase, contains
from lasyn.text.lexicon import normal


class Sentence(NamedTuple):
    """A sentence with its free translation, split into words and tagged."""

    text: str
    source: list[int]
    free: Reading


@dataclass(frozen=True)
class Request:
    """The controls of one sentence."""

    forms: Forms
    controls: list[NamedControl] = field(default_factory=list)
    pattern: Automaton | None = None
    required: list[Phrase] = field(default_factory=list)
    banned: list[Phrase] = field(default_factory=list)
    prefix: Phrase | None = None
    replaced: list[str] = field(default_factory=list)  # source terms, which may look like names
    inflect: bool = False
    weight: float = 4.0  # of the log probability that the tags are accepted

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

    def unmet(self, reading: Reading) -> list[str]:
        """The flags that a translation does not satisfy."""
        words, tags = reading.words, reading.tags
        found = [str(c) for c in self.controls if not c.holds(words, tags)]
        if self.pattern and not self.pattern.accepts(tags):
            found.append("the tag pattern")
        found += [
            f"the term {p.text!r}"
            for p in self.required
            if not contains(p, words, self.is_required)
        ]
        found += [f"--ban {p.text!r}" for p in self.banned if contains(p, words, self.is_banned)]
        if self.prefix and words[: len(self.prefix.words)] != self.prefix.words:
            found.append(f"--prefix {self.prefix.text!r}")
        return found
