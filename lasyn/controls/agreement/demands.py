"""What gender and terms have in common: plan an edit, write it, and read the result afresh."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

from lasyn.controls.agreement.cues import WORD, Align, Aligned, SourceCues
from lasyn.controls.agreement.edit import Edit
from lasyn.controls.agreement.grammar import Grammar
from lasyn.controls.agreement.links import Links
from lasyn.controls.agreement.structure import ADJ, DET, NOUN, Structure
from lasyn.controls.demand import Demand, Verdict
from lasyn.controls.reader import Reader, Sentence
from lasyn.languages.nominals.tables import CueTable
from lasyn.supervision import check_in
from lasyn.text.syntax import Parses

MOST_RIVALS = 3  # doubtful cases in a sentence that the model is asked about
LONGEST = 2000  # characters


class Setting(NamedTuple):
    """What one model gives to agreement."""

    grammar: Grammar
    parser: Parses
    cues: CueTable | None  # of the source language
    align: Align


class Agreeing(Demand):
    always_aligns = False

    def __init__(self, label: str, step: int, setting: Setting) -> None:
        self.label, self.step, self.setting = label, step, setting

    @abstractmethod
    def plan(self, edit: Edit, source: SourceCues | None) -> None:
        """Make the changes, or note doubts."""

    def apply(self, sentences: Sequence[Sentence], reader: Reader) -> list[Verdict]:
        pairs = [(each.text, each.draft) for each in sentences]
        # One batch, from which the parser then answers for each sentence.
        self.setting.parser.parse([x.draft for x in sentences if len(x.draft) <= LONGEST])
        known = self.setting.align(pairs) if self.always_aligns else ()
        return [self.revise(x, reader, [*known[at : at + 1]]) for at, x in enumerate(sentences)]

    def revise(self, sentence: Sentence, reader: Reader | None, aligned: list[Aligned]) -> Verdict:
        """`aligned` is empty until the sentence is aligned."""
        check_in()
        if len(sentence.draft) > LONGEST:
            return Verdict(reason=f"the sentence has over {LONGEST:,} characters")
        if sentence.text and not self.setting.cues:
            return Verdict(
                reason="the source's language has no file that says whose gender it gives"
            )
        edit = self._planned(sentence, aligned, {})
        draft = edit.text()
        if edit.rivals and reader and draft != sentence.draft:
            draft = self._likeliest(sentence, draft, edit, aligned, reader)
        if draft == sentence.draft:
            return Verdict(reason=next(iter(edit.doubts), None))
        reason = next(iter(edit.doubts), None) or self.fault(sentence, edit, draft)
        return Verdict(draft, reason)

    def fault(self, sentence: Sentence, edit: Edit, draft: str) -> str | None:
        """What is wrong with the finished text, which is parsed anew."""
        after = self.structure(draft, sentence.text)
        if new := discords(after) - discords(edit.sentence):
            return f"the words {min(new)!r} do not agree"
        return None

    def structure(self, draft: str, source: str) -> Structure:
        names = {each for each in WORD.findall(source) if each[0].isupper()}
        return Structure(draft, self.setting.parser.parse([draft])[0], self.setting.grammar, names)

    def _planned(self, sentence: Sentence, aligned: list[Aligned], cases: dict[int, str]) -> Edit:
        structure, source = self.structure(sentence.draft, sentence.text), None
        if sentence.text and self.setting.cues:
            align = partial(self._aligned, sentence, aligned)
            source = SourceCues(sentence.text, self.setting.cues, structure, align)
        edit = Edit(Links(structure))
        edit.cases = cases
        if structure.words:
            self.plan(edit, source)
        return edit

    def _aligned(self, sentence: Sentence, kept: list[Aligned]) -> Aligned:
        kept += [] if kept else self.setting.align([(sentence.text, sentence.draft)])
        return kept[0]

    def _likeliest(
        self, sentence: Sentence, draft: str, edit: Edit, aligned: list[Aligned], reader: Reader
    ) -> str:
        """Where the parser doubts a word's case, the model chooses."""
        rivals = list(edit.rivals.items())[:MOST_RIVALS]
        drafts = [draft, *(self._planned(sentence, aligned, dict([x])).text() for x in rivals)]
        drafts = [each for each in dict.fromkeys(drafts) if reader.fits(each)] or [draft]
        if len(drafts) == 1:
            return drafts[0]
        readings = reader.read([sentence._replace(draft=each) for each in drafts], scored=True)
        return max(zip(drafts, readings, strict=True), key=lambda x: sum(x[1].step_scores))[0]


def discords(sentence: Structure) -> set[str]:
    """Determiners and adjectives that have no cell in common with the noun right after them."""
    found = set()
    for noun in sentence.of_kind(NOUN):
        cells, at = sentence.cells(noun), noun - 1
        while sentence.kind(at) in (DET, ADJ) and cells:
            if (
                sentence.kind(at) == ADJ
                and sentence.kind(at - 1) == NOUN
                and sentence.table.copulas
            ):
                break
            cells &= sentence.cells(at)
            if not cells:
                found.add(sentence.text[sentence.words[at].start : sentence.words[noun].end])
            if sentence.kind(at) == DET:
                break
            at -= 1
    return found
