"""Turning each sentence's pool of translations into variants, before and after the controls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property

from lasyn.controls.agreement.demands import discords
from lasyn.controls.agreement.structure import Structure
from lasyn.controls.editor import Editor
from lasyn.controls.named import NamedControl
from lasyn.controls.reader import Reader, Sentence, Tagged
from lasyn.controls.variants import constructions, only_inflected, rewording_fault
from lasyn.pipeline.draft import drafts_of, joined
from lasyn.pipeline.frame import Frame
from lasyn.pipeline.literacy import Literacy
from lasyn.pipeline.revise import read_unread
from lasyn.pipeline.segment import Draft, Output, Segment
from lasyn.pipeline.untranslated import left_over
from lasyn.search.drafters import Drafter
from lasyn.search.variants import Member, pick_variants
from lasyn.supervision import check_in

SPARES = 3  # more rewordings go to the controls, which fail some and make others the same
RULE_COST = 0.05  # a construction counts as the draft that it was made of, less this for each rule
MOST_DROP = 1.0  # of its score; what the model finds far less likely is stilted or wrong
Revise = Callable[[Sequence[Segment]], list[Segment]]


@dataclass(frozen=True)
class Varier:
    editor: Editor
    drafter: Drafter
    literacy: Literacy

    @cached_property
    def rules(self) -> list[NamedControl]:
        return [
            x for x in self.editor.controls if isinstance(x, NamedControl) and x.definition.variant
        ]

    def reworded(self, segment: Segment) -> Segment:
        """With the best of each sentence's pool that say what its first translation says."""
        if not _varies(segment):
            return segment
        count = (segment.options.variants or 1) + SPARES * segment.options.careful
        pools = (drafts_of(segment, at) for at in range(len(segment.sentences)))
        found = [
            self._safe(text, pool, count, segment.options.diversity)
            for text, pool in zip(segment.sentences, pools, strict=True)
        ]
        return joined(segment, found)

    def finish(self, segments: list[Segment], reader: Reader, revise: Revise) -> list[Segment]:
        """Add other constructions of the first output, as the controls left it, and pick."""
        varied = {at: x for at, x in enumerate(segments) if _varies(x)}
        if not varied:  # so that a plain translation compiles no rules
            return segments
        ruled = {
            at: each
            for at, each in varied.items()
            if each.options.variants != 1 and not (self.drafter.varies or each.options.patterned)
        }
        built = dict(zip(ruled, self._built(list(ruled.values()), reader, revise), strict=True))
        return [
            self._picked(each, built.get(at, [])) if at in varied else each
            for at, each in enumerate(segments)
        ]

    def _safe(self, source: str, pool: list[Draft], count: int, diversity: float) -> list[Draft]:
        pool = pool[:1] + [each for each in pool[1:] if each.reading and pool[0].reading]
        if len(pool) == 1:
            return pool
        forms, tagged = self.editor.forms, cache(lambda at: self._tagged(pool[at]))
        known = cache(lambda: self._discords(pool[0]))
        totals = [sum(each.reading.step_scores) for each in pool if each.reading]

        def allowed(at: int, picked: list[int]) -> bool:
            check_in()
            return not (
                totals[at] < totals[0] - self.drafter.variant_margin
                or pool[at].text.lower() == source.lower()
                or any(only_inflected(tagged(at).words, tagged(x).words, forms) for x in picked)
                or rewording_fault(source, tagged(0), tagged(at), self.rules, forms)
                or self._discords(pool[at]) - known()
                or left_over(Frame(source), pool[at].text, self.literacy)
            )

        members = [self._member((each,)) for each in pool]
        return [pool[at] for at in pick_variants(members, count, diversity, allowed)]

    def _built(
        self, segments: list[Segment], reader: Reader, revise: Revise
    ) -> list[list[tuple[Output, int]]]:
        """Each line's rebuilt outputs that still meet its request, with their number of rules."""
        sentences = [
            Sentence(text, source, draft.text)
            for x in segments
            for text, source, draft in zip(x.sentences, x.sources, x.outputs[0], strict=True)
        ]
        made, trials = iter(constructions(sentences, self.rules, reader)), []
        rules: dict = {}
        for each in segments:
            found = []
            for first in each.outputs[0]:
                own = sorted(next(made).items(), key=lambda pair: pair[1])
                found.append([first, *(Draft(x, None) for x, _ in own[: each.options.variants])])
                rules |= dict(own)
            trials.append(joined(each, found))
        # A construction that a control would change is no longer that construction.
        kept = [
            replace(
                x, outputs=tuple(y for y in x.outputs[1:] if _texts(y) in map(_texts, z.outputs))
            )
            for x, z in zip(trials, revise(trials), strict=True)
        ]
        return [
            [(output, max(rules.get(x.text, 0) for x in output)) for output in each.outputs]
            for each in read_unread(kept, reader)
        ]

    def _picked(self, segment: Segment, built: list[tuple[Output, int]]) -> Segment:
        """The first output stays first, and the others follow by their score."""
        outputs, options = list(segment.outputs), segment.options
        members = list(map(self._member, outputs))
        scores = [each.score for each in members]
        for output, rules in built:
            member = self._member(output)
            sound = all(
                self._discords(x) <= self._discords(y)
                for x, y in zip(output, outputs[0], strict=True)
            )
            # With the first one's tags, a second rule has only undone the first.
            if sound and member.tags != members[0].tags and member.score > scores[0] - MOST_DROP:
                outputs.append(output)
                scores.append(member.score)
                members.append(member._replace(score=scores[0] - RULE_COST * rules))
        _, *rest = pick_variants(members, options.variants or 1, options.diversity)
        rest.sort(key=lambda at: -scores[at])
        return replace(segment, outputs=tuple(outputs[at] for at in (0, *rest)))

    def _discords(self, draft: Draft) -> set[str]:
        """The phrases whose words do not agree, if the model has a parser to find them."""
        if not (setting := self.editor.agreement.setting):
            return set()
        (parse,) = setting.parser.parse([draft.text])
        return discords(Structure(draft.text, parse, setting.grammar))

    def _tagged(self, draft: Draft) -> Tagged:
        names, reading = self.editor.model.tagset.names, draft.reading
        words, tags = (reading.words, reading.tags) if reading else ([], [])
        return Tagged(draft.text, [], words, [names[tag] for tag in tags])

    def _member(self, output: Output) -> Member:
        drafts = list(map(self._tagged, output))
        scores = [each.reading.score if each.reading else 0.0 for each in output]
        return Member.of(
            [word.lower() for each in drafts for word in each.words],
            [tag for each in drafts for tag in each.tags],
            sum(scores) / max(1, len(scores)),
        )


def _varies(segment: Segment) -> bool:
    return bool(segment.options.variants and segment.outputs and segment.sentences)


def _texts(output: Output) -> list[str]:
    return [each.text for each in output]


def counted(segment: Segment) -> Segment:
    """With a warning if it has fewer variants than were asked for."""
    found, asked = len(segment.outputs), segment.options.variants or 0
    if not 0 < found < asked:
        return segment
    return segment.warned(f"found only {found} of {asked} variants that keep the meaning")
