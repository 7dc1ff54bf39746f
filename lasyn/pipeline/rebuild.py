"""Adding other constructions to a line's wordings, and keeping those that are built differently."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from lasyn.controls.constructions import built_alike, constructions
from lasyn.controls.reader import Reader, Sentence
from lasyn.controls.variants import Screen, only_inflected
from lasyn.pipeline.draft import drafts_of, joined
from lasyn.pipeline.revise import read_unread
from lasyn.pipeline.segment import Draft, Output, Segment
from lasyn.pipeline.stand_ins import fault
from lasyn.search.variants import Member, pick_variants
from lasyn.supervision import check_in

SPARES = 3  # more go to the controls, which fail some and make others the same
SEEDS = 3  # the likeliest wordings of a sentence, which the rules rebuild
REWORDED = 0.4  # the cost of any wording but the best, which is right more often than scores say
RULE_COST = 0.1  # a construction scores as its wording does, less this times its rules' cost
# Nats that a variant may be less likely than the first, in all and for each piece. Models cling to
# the source's order, so this catches only what is badly stilted.
MOST_DROP, MOST_DROP_PER_PIECE = 8.0, 1.0
Revise = Callable[[Sequence[Segment]], list[Segment]]


def rebuilt(
    segments: list[Segment], screen: Screen, reader: Reader, revise: Revise
) -> Iterator[Segment]:
    """Each line with its variants, which still meet its request. Only the best few are read."""
    lines = [[Wordings(x, at, screen, reader) for at in range(len(x.sentences))] for x in segments]
    seeds = [own.sentence(x.text) for line in lines for own in line for x in own.seeds]
    made = iter(constructions(seeds, screen.rules, reader))
    trials = [
        joined(segment, [own.picked([next(made) for _ in own.seeds]) for own in line])
        for segment, line in zip(segments, lines, strict=True)
    ]
    # A construction that a control would change is no longer that construction.
    kept = [
        replace(x, outputs=tuple(y for y in x.outputs[1:] if _texts(y) in map(_texts, z.outputs)))
        for x, z in zip(trials, revise(trials), strict=True)
    ]
    for segment, read in zip(segments, read_unread(kept, reader), strict=True):
        first = segment.outputs[0]
        rest = [each for each in read.outputs if all(map(_plausible, each, first))]
        yield replace(segment, outputs=(first, *rest)[: segment.options.variants])


class Wordings:
    """One sentence's translations, as the screen and the controls have left them."""

    def __init__(self, segment: Segment, number: int, screen: Screen, reader: Reader) -> None:
        self.segment, self.number, self.screen, self.reader = segment, number, screen, reader
        self.first, *rest = {each.text: each for each in drafts_of(segment, number)}.values()
        rest.sort(key=lambda each: -mean_score((each,)))
        read = [each for each in (self.first, *rest) if each.reading and self.first.reading]
        flaws = [screen.flaws(self.sentence(each.text), reader) for each in read]
        # A flaw that even the best has may well be the parser's or the dictionary's.
        self.excused = min(flaws, key=len, default=set())
        self.sound = [x for x, own in zip(read, flaws, strict=True) if own <= self.excused]
        self.seeds = self.sound[:SEEDS]

    def sentence(self, draft: str) -> Sentence:
        segment, at = self.segment, self.number
        return Sentence(segment.sentences[at], segment.sources[at], draft)

    def picked(self, made: list[dict[str, int]]) -> list[Draft]:
        """The best of the wordings and of each seed's constructions, with some to spare."""
        if not self.sound:
            return [self.first]
        options, drafts = self.segment.options, {x.text: x for x in (self.first, *self.sound)}
        scores = {
            x: mean_score((y,)) - REWORDED * (y is not self.sound[0]) for x, y in drafts.items()
        }
        for seed, own in zip(self.seeds, made, strict=True):
            for text, cost in own.items():
                score = scores[seed.text] - RULE_COST * cost
                scores[text] = max(score, scores.get(text, score))
        pool = self.reader.tagged(list(map(self.sentence, scores)), parsed=True)

        def allowed(at: int, picked: list[int]) -> bool:
            check_in()
            forms, words = self.screen.forms, pool[at].words
            same = any(only_inflected(words, pool[each].words, forms) for each in picked)
            return not same and self._keeps_all(pool[at].draft)

        found = pick_variants(
            [Member.of([*map(str.lower, x.words)], x.tags, scores[x.draft]) for x in pool],
            (options.variants or 1) + SPARES,
            options.diversity,
            allowed,
            lambda one, other: built_alike(pool[one], pool[other]),
        )
        return [drafts.get(pool[at].draft) or Draft(pool[at].draft, None) for at in found]

    def _keeps_all(self, draft: str) -> bool:
        sentence, frames = self.sentence(draft), self.segment.frames[self.number :][:1]
        return not (
            draft.lower() == sentence.text.lower()
            or any(fault(each, draft) for each in frames)
            or self.screen.flaws(sentence, self.reader) - self.excused
        )


def mean_score(output: Output) -> float:
    return sum(each.reading.score for each in output if each.reading) / len(output)


def _plausible(draft: Draft, first: Draft) -> bool:
    if not (draft.reading and first.reading):
        return draft.text == first.text
    drop = sum(first.reading.step_scores) - sum(draft.reading.step_scores)
    return drop < MOST_DROP + MOST_DROP_PER_PIECE * len(draft.reading.pieces)


def _texts(output: Output) -> list[str]:
    return [each.text for each in output]
