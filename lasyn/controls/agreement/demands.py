"""What gender and terms have in common: plan an edit, write it, and read the result afresh."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from functools import cache, partial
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
NO_CUES = "the source's language has no file that says whose gender it gives"
Aligning = Callable[[], Sequence[Aligned]]  # one sentence's, which most never need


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
        align = partial(self.setting.align, cache=reader.cache)
        known = align([(x.text, x.draft) for x in sentences]) if self.always_aligns else ()
        # The parser is faster on a batch, and then answers for each sentence from memory.
        self.setting.parser.parse([x.draft for x in sentences if len(x.draft) <= LONGEST])

        @cache
        def aligned(at: int) -> Sequence[Aligned]:
            return known[at : at + 1] or align([(sentences[at].text, sentences[at].draft)])

        edits = [self._edited(x, reader, partial(aligned, at)) for at, x in enumerate(sentences)]
        self.setting.parser.parse([verdict.draft for verdict, _ in edits if verdict.draft])
        return [self._checked(x, *edit) for x, edit in zip(sentences, edits, strict=True)]

    def _edited(
        self, sentence: Sentence, reader: Reader, aligned: Aligning
    ) -> tuple[Verdict, Edit | None]:
        check_in()
        if len(sentence.draft) > LONGEST:
            return Verdict(reason=f"the sentence has over {LONGEST:,} characters"), None
        if sentence.text and not self.setting.cues:
            return Verdict(reason=NO_CUES), None
        edit = self._planned(sentence, aligned, {})
        draft = edit.text()
        if edit.rivals and draft != sentence.draft:
            draft = self._likeliest(sentence, draft, edit, aligned, reader)
        changed = None if draft == sentence.draft else draft
        return Verdict(changed, next(iter(edit.doubts), None)), edit

    def _checked(self, sentence: Sentence, verdict: Verdict, edit: Edit | None) -> Verdict:
        check_in()
        if edit is None or verdict.draft is None or verdict.reason:
            return verdict
        return Verdict(verdict.draft, self.fault(sentence, edit, verdict.draft))

    def fault(self, sentence: Sentence, edit: Edit, draft: str) -> str | None:
        """What is wrong with the finished text, which is parsed anew."""
        after = self.structure(draft, sentence.text)
        if new := discords(after) - discords(edit.sentence):
            return f"the words {min(new)!r} do not agree"
        return None

    def structure(self, draft: str, source: str) -> Structure:
        names = {each for each in WORD.findall(source) if each[0].isupper()}
        return Structure(draft, self.setting.parser.parse([draft])[0], self.setting.grammar, names)

    def _planned(self, sentence: Sentence, aligned: Aligning, cases: dict[int, str]) -> Edit:
        structure, source = self.structure(sentence.draft, sentence.text), None
        if sentence.text and self.setting.cues:
            source = SourceCues(sentence.text, self.setting.cues, structure, lambda: aligned()[0])
        edit = Edit(Links(structure))
        edit.cases = cases
        if structure.words:
            self.plan(edit, source)
        return edit

    def _likeliest(
        self, sentence: Sentence, draft: str, edit: Edit, aligned: Aligning, reader: Reader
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
