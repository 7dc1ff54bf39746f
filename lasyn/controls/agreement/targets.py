"""Finding the words of a draft that a source term became."""

import re
from typing import NamedTuple

from lasyn.controls.agreement.cues import SourceCues
from lasyn.controls.agreement.structure import ADJ, DET, NAME, NOUN
from lasyn.languages.nominals.tables import among

LEAST = 0.2  # of a word's weight on the term, for it to be the term's translation
CLEAR = 0.6  # another word may have this share of that weight
INSIDE = 0.5  # a neighbour with more weight on the term is part of its translation
SHARED = 0.12  # a word with more weight on the term's neighbour may translate that too
Span = tuple[int, int]


class Target(NamedTuple):
    """The draft's words for one occurrence of a term."""

    best: int
    places: range
    before: bool = False  # `best` also translates the source word before the term
    after: bool = False


def content_words(source: SourceCues) -> list[int]:
    draft = source.draft
    others = ("VERB", "ADJ", "ADV", "X")
    return [
        at
        for at in range(len(draft))
        if draft.kind(at) in (NOUN, NAME, ADJ) or draft.pos(at) in others
    ]


def find_target(source: SourceCues, span: Span, scores: dict[int, float]) -> Target | None:
    """The best of the words with these scores, unless it is weak or has a rival elsewhere."""
    best = max(scores, key=scores.__getitem__, default=None)
    if best is None or scores[best] < LEAST:
        return None
    places = _extent(source, span, best)
    if any(score > CLEAR * scores[best] for at, score in scores.items() if at not in places):
        return None
    before, after = (_covers(source, places, each) for each in _neighbours(source, span))
    # "A system of corruption" may be one word too, whose head is the term.
    owner = re.match(rf" ({source.table.of}) (\w+)", source.text[span[1] :])
    if owner and source.draft.grammar.nouns.compounds(source.draft.words[best].text):
        before |= _covers(source, places, (span[1] + owner.start(2), span[1] + owner.end(2)))
    before |= bool(re.search(r"\w-\w\w?-$", source.text[: span[0]]))  # as in son-in-law
    return Target(best, places, before, after)


def _extent(source: SourceCues, span: Span, best: int) -> range:
    """One source word may have become several, as mot de passe."""
    draft, weights, ends = source.draft, source.on([span]), [best, best]
    several = len(source.text[slice(*span)].split()) > 1
    for side, step in enumerate((-1, 1)):
        at = best + step
        while abs(at - ends[side]) <= 3 and 0 <= at < len(draft):
            kind = draft.kind(at)
            if (
                kind in (NOUN, NAME, ADJ)
                and weights[at] > INSIDE + 0.15 * (kind == ADJ and not several)
                or (
                    draft.pos(at - 1) == "ADP"
                    and step > 0
                    and weights[at] > LEAST
                    and span[0] <= source.origin(at) < span[1]
                )
            ):
                ends[side] = at
            elif not (draft.pos(at) == "ADP" or kind == DET):
                break
            at += step
    return range(ends[0], ends[1] + 1)


def _neighbours(source: SourceCues, span: Span) -> list[Span | None]:
    """The source's words on either side, if they could form a compound with the term."""
    before = [x for x in source.words if x.end() <= span[0]][-1:]
    after = [x for x in source.words if x.start() >= span[1]][:1]
    found: list[Span | None] = []
    for words in (before, after):
        gaps = [source.text[min(x.end(), span[1]) : max(x.start(), span[0])] for x in words]
        joins = gaps in ([" "], ["-"]) and not among(words[0][0].lower(), source.table.particles)
        found.append(words[0].span() if joins else None)
    return found


def _covers(source: SourceCues, places: range, neighbour: Span | None) -> bool:
    """Whether no word outside these places is the neighbour's translation."""
    if neighbour is None:
        return False
    weights = source.on([neighbour])
    own = max(weights[at] for at in places)
    others = [weights[at] for at in range(len(weights)) if at not in places]
    return bool(
        own > SHARED * (1 if source.draft.grammar.nouns.table.links else 2)
        and max(others, default=0) < max(own, INSIDE)
    )
