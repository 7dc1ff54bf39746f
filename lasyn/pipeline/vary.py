"""Turning each sentence's pool of translations into variants, before and after the controls."""

from dataclasses import dataclass, replace
from functools import cache, cached_property

from lasyn.controls.editor import Editor
from lasyn.controls.reader import Reader, Sentence, Tagged
from lasyn.controls.variants import Screen, only_inflected
from lasyn.pipeline.draft import drafts_of, joined
from lasyn.pipeline.frame import Frame
from lasyn.pipeline.literacy import Literacy
from lasyn.pipeline.rebuild import SPARES, Revise, mean_score, rebuilt
from lasyn.pipeline.segment import Draft, Output, Segment
from lasyn.pipeline.untranslated import left_over
from lasyn.search.drafters import Drafter
from lasyn.search.variants import Member, pick_variants
from lasyn.supervision import check_in


@dataclass(frozen=True)
class Varier:
    editor: Editor
    drafter: Drafter
    literacy: Literacy

    @cached_property
    def screen(self) -> Screen:
        return Screen(self.editor)

    def vary(self, segments: list[Segment], reader: Reader, revise: Revise) -> list[Segment]:
        """`revise`, with variants for the lines that ask for them."""
        segments = revise([self._reworded(x, reader) if _varies(x) else x for x in segments])
        ruled = {at: x for at, x in enumerate(segments) if self._ruled(x)}
        found = rebuilt(list(ruled.values()), self.screen, reader, revise) if ruled else ()
        done = dict(zip(ruled, found, strict=True))
        return [
            _by_score(done.get(at) or self._picked(each)) if _varies(each) else each
            for at, each in enumerate(segments)
        ]

    def _ruled(self, segment: Segment) -> bool:
        """Whether the language's rules are to add constructions."""
        options = segment.options
        several = _varies(segment) and options.variants != 1
        return several and not options.patterned

    def _reworded(self, segment: Segment, reader: Reader) -> Segment:
        """With the best of each sentence's pool that say what its first translation says."""
        spare = segment.options.careful or self._ruled(segment)
        count = (segment.options.variants or 1) + SPARES * spare
        found = [self._safe(segment, at, count, reader) for at in range(len(segment.sentences))]
        return joined(segment, found)

    def _safe(self, segment: Segment, number: int, count: int, reader: Reader) -> list[Draft]:
        source, pool = segment.sentences[number], drafts_of(segment, number)
        pool = pool[:1] + [each for each in pool[1:] if each.reading and pool[0].reading]
        if len(pool) == 1:
            return pool
        forms, tagged = self.editor.forms, cache(lambda at: self._tagged(pool[at]))
        sentences = [Sentence(source, segment.sources[number], each.text) for each in pool]
        flaws = cache(lambda at: self.screen.flaws(sentences[at], reader))
        totals = [sum(each.reading.step_scores) for each in pool if each.reading]

        def allowed(at: int, picked: list[int]) -> bool:
            check_in()
            return not (
                totals[at] < totals[0] - self.drafter.variant_margin
                or pool[at].text.lower() == source.lower()
                or any(only_inflected(tagged(at).words, tagged(x).words, forms) for x in picked)
                or self.screen.fault(source, tagged(0), tagged(at))
                or flaws(at) - flaws(0)
                or left_over(Frame(source), pool[at].text, self.literacy)
            )

        members, diversity = [self._member((each,)) for each in pool], segment.options.diversity
        return [pool[at] for at in pick_variants(members, count, diversity, allowed)]

    def _picked(self, segment: Segment) -> Segment:
        members, options = list(map(self._member, segment.outputs)), segment.options
        picked = pick_variants(members, options.variants or 1, options.diversity)
        return replace(segment, outputs=tuple(segment.outputs[at] for at in picked))

    def _tagged(self, draft: Draft) -> Tagged:
        names, reading = self.editor.model.tagset.names, draft.reading
        words, tags = (reading.words, reading.tags) if reading else ([], [])
        return Tagged(draft.text, [], words, [names[tag] for tag in tags])

    def _member(self, output: Output) -> Member:
        drafts = list(map(self._tagged, output))
        return Member.of(
            [word.lower() for each in drafts for word in each.words],
            [tag for each in drafts for tag in each.tags],
            mean_score(output),
        )


def _varies(segment: Segment) -> bool:
    return bool(segment.options.variants and segment.outputs and segment.sentences)


def _by_score(segment: Segment) -> Segment:
    """The first output stays first."""
    first, *rest = segment.outputs
    return replace(segment, outputs=(first, *sorted(rest, key=mean_score, reverse=True)))


def counted(segment: Segment) -> Segment:
    """With a warning if it has fewer variants than were asked for."""
    found, asked = len(segment.outputs), segment.options.variants or 0
    if not 0 < found < asked:
        return segment
    return segment.warned(f"found only {found} of {asked} variants that keep the meaning")
