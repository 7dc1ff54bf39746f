"""What one sentence is asked to satisfy: the check, and the guides that search for it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache

import numpy as np

from lasyn.constraints.automaton import Automaton
from lasyn.constraints.forms import Forms
from lasyn.constraints.named import MARKED, NamedControl
from lasyn.guided.anchor import Anchor, Care, Freedoms
from lasyn.guided.guides import Banned, Guide, Phrase, Required, TagGuide, contains
from lasyn.guided.interface import Reading, Steerable
from lasyn.guided.search import Job
from lasyn.text.lexicon import normal

# A named control changes little but function words. A term or a pattern may rebuild a phrase.
STRICT, LOOSE = Care(new=5.0, lost=5.0, slack=0), Care(new=1.0, lost=0.5, slack=6)
MARGIN = 12.0
# How far a change may fall below the free translation's log probability, and more for each demand.
DROP, DROP_PER_DEMAND = 30.0, 25.0
EXTRA_PIECES = 12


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

    def unmet(self, reading: Reading) -> list[str]:
        """The flags that a translation does not satisfy."""
        words, tags = reading.words, reading.tags
        found = [str(c) for c in self.controls if not c.satisfied.accepts(c.classify(words, tags))]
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


class Change:
    """The search for one sentence's request, near its free translation."""

    def __init__(self, model: Steerable, request: Request, source: str, free: Reading) -> None:
        self.request, self.free, self.freedoms = request, free, Freedoms()
        self.checks: list[Callable[[Reading], bool]] = []
        self.possible, self.demands = True, 0
        self.guides: list[Guide] = [self._control(each) for each in request.controls]
        named = self.demands
        self._terms()
        slack = max((each.definition.slack for each in request.controls), default=0)
        care = STRICT._replace(slack=slack)
        if others := self.demands - named:
            slack += LOOSE.slack * others + len(free.words) // 2
            care = (Care(2.5, 2.5, 0) if named else LOOSE)._replace(slack=slack)
        self.anchor = Anchor(
            free.words, source, self.freedoms, care, request.forms, model.boundaries
        )

    def job(self, source: list[int], most: int, keep: int) -> Job:
        """`most` is the most pieces that the options and the model allow."""
        request, free = self.request, self.free
        phrases = [*request.required, *filter(None, [request.prefix])]
        given = sum(len(word) for phrase in phrases for word in phrase.pieces)
        changed = len(self.freedoms.replace)
        return Job(
            source,
            [self.anchor, *self.guides],
            min(most, len(free.pieces) + given + 2 * changed + EXTRA_PIECES * max(1, self.demands)),
            keep,
            [piece for word in request.prefix.pieces for piece in word] if request.prefix else (),
            margin=MARGIN,
            floor=sum(free.step_scores)
            - DROP
            - DROP_PER_DEMAND * self.demands
            - 10 * (given + changed),
        )

    def accepts(self, reading: Reading) -> bool:
        """The check of a finished text, with the tags that it gets when it is tagged again."""
        checks = (check(reading) for check in self.checks)
        return not self.request.unmet(reading) and all(checks) and self.anchor.keeps(reading.words)

    def _control(self, control: NamedControl) -> TagGuide:
        words, freedoms, weight = self.free.words, self.freedoms, self.request.weight
        classes = control.classify(words, self.free.tags)
        if control.satisfied.accepts(classes):  # and must stay so while the others are met
            return TagGuide(control.satisfied, weight, control.classes.of)
        self.demands += 1
        inflect, replaced = (set(control.places(kind, classes)) for kind in ("inflect", "replace"))
        freedoms.inflect |= inflect
        freedoms.replace |= replaced
        freedoms.drop |= set(control.places("drop", classes))
        freedoms.together |= set(control.places("together", classes))
        freedoms.add |= set(control.added)
        for at in inflect | replaced:
            for old, new in control.swaps:
                freedoms.swaps.setdefault(at, []).extend(new if normal(words[at]) in old else ())
        marked = [words[at] for at in control.places("mark", classes)[:1]]
        self.possible &= bool(marked or not control.definition.mark)
        as_marked = np.full(control.classes.size, control.classes.names.ids[MARKED])

        @cache
        def classify(word: str) -> np.ndarray:
            related = any(self.request.forms.related(word, each) for each in marked)
            return as_marked if related else control.classes.of(word)

        def check(reading: Reading) -> bool:
            found = [
                classify(word)[tag] for word, tag in zip(reading.words, reading.tags, strict=True)
            ]
            counts = [
                [sum(c in group for c in each) for group in control.counted]
                for each in (found, classes)
            ]
            return control.wanted.accepts(found) and counts[0] == counts[1]

        self.checks.append(check)
        return TagGuide(control.wanted, weight, classify)

    def _terms(self) -> None:
        request, freedoms, words = self.request, self.freedoms, self.free.words
        self.demands += len(replace(request, controls=[]).unmet(self.free))
        if request.pattern:
            self.guides.append(TagGuide(request.pattern, request.weight))
        self.guides += [Required(each, cache(request.is_required)) for each in request.required]
        if request.banned:
            self.guides.append(
                Banned(request.banned, cache(request.is_banned), cache(request.forms.related))
            )
        for phrase in filter(None, (*request.required, request.prefix)):
            freedoms.add |= {form for word in phrase.words for form in self._forms(word)}
        going = [word for phrase in request.banned for word in phrase.words]
        going += [word for term in request.replaced for word in term.split()]
        freedoms.drop |= {
            at for at, word in enumerate(words) if any(request.is_banned(word, g) for g in going)
        }
        if replace(request, controls=[]).unmet(self.free):  # neighbours must be able to agree
            freedoms.inflect |= set(range(len(words))) - freedoms.drop

    def _forms(self, word: str) -> set[str]:
        forms = self.request.forms
        endings = forms.endings if self.request.inflect else ()
        return {word, *filter(forms.lexicon.knows, (word + ending for ending in endings))}
