"""The last resort for lost stand-ins: a search that cannot end without them."""

import math
from collections.abc import Sequence
from typing import Any

from lasyn.models.interface import Model, Reading, Source
from lasyn.options import SearchOptions
from lasyn.pipeline.frame import Frame
from lasyn.search.words.beam import Job, guided_search
from lasyn.search.words.guides import Guide, Phrase, Required
from lasyn.text.placeholders import unnumbered

BEAM, KEPT = 8, 4
MOST_STAND_INS = 12


class Once(Guide):
    """None of `words` twice, and `ordered` in their order. The state is those so far."""

    start: frozenset[str] = frozenset()

    def __init__(self, words: Sequence[str], ordered: Sequence[str]) -> None:
        self.words, self.ordered = words, ordered

    def close(self, state: frozenset[str], word: str, tags: Any) -> tuple[frozenset[str], float]:
        if (word := word.lower()) not in self.words:
            return state, 0.0
        earlier = self.ordered[: self.ordered.index(word)] if word in self.ordered else ()
        return state | {word}, math.inf if word in state or not state.issuperset(earlier) else 0.0


def insist(
    model: Model, rows: Sequence[tuple[Frame, Source, SearchOptions]]
) -> list[list[Reading]]:
    """Each sentence's translations that have all its stand-ins, best first."""
    jobs = {at: job for at, row in enumerate(rows) if (job := _job(model, *row))}
    found = dict(zip(jobs, guided_search(model, list(jobs.values()), BEAM), strict=True))
    return [
        [each.normalised(options.lenpen, model.specials) for each in found.get(at, ())]
        for at, (_, _, options) in enumerate(rows)
    ]


def _job(model: Model, frame: Frame, source: Source, options: SearchOptions) -> Job | None:
    pairs = zip(frame.stand_ins, frame.protected, strict=True)
    needed = {own.text: protected for own, protected in pairs if not own.optional}
    guides: list[Guide] = []
    for text in needed:
        pieces = model.vocabulary.encode(text)
        if model.specials.unk in pieces or len(needed) > MOST_STAND_INS:
            return None
        phrase = Phrase(text, [text], [tuple(pieces)])
        guides.append(Required(phrase, lambda word, wanted: word.lower() == wanted.lower()))
    ordered = [text.lower() for text, protected in needed.items() if unnumbered(protected)]
    guides.append(Once([text.lower() for text in needed], ordered))
    longest = options.longest(source, model.backbone.max_target)
    return Job(source, guides, longest, KEPT, lenpen=options.lenpen)
