"""Restoring the letters that a base cannot write, and bringing its spelling up to date."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import product

from lasyn.languages.spelling import modernised, modernised_words
from lasyn.pipeline.literacy import Literacy
from lasyn.pipeline.segment import Draft, distinct
from lasyn.text.lexicon import Lexicon

GAP = "\ufffd"  # the unknown piece, in a reading's words
GAPPED = re.compile(rf"[\w{GAP}]*{GAP}[\w{GAP}]*")
MOST_GAPS = 2  # in one word


class Speller:
    def __init__(self, literacy: Literacy, lexicon: Lexicon) -> None:
        self.literacy, self.lexicon = literacy, lexicon

    def spell(self, drafts: Sequence[Draft], source: str, merge: bool = True) -> list[Draft]:
        """One sentence's drafts. With `merge`, those that become the same are one."""
        spelled = [self.modernise(self._with_letters(each), source) for each in drafts]
        return distinct(drafts, spelled) if merge else spelled

    def spell_text(self, text: str, source: str) -> Draft:
        """The same for another model's text, in which `GAP` stands for its unknown piece."""
        text = GAPPED.sub(
            lambda x: self._filled(x[0], not re.search(r"\w", text[: x.start()])), text
        )
        return self.modernise(Draft(text, None), source)

    def modernise(self, draft: Draft, fixed: str) -> Draft:
        """But for the words that `fixed` has."""
        orthography = self.literacy.target.orthography
        text = modernised(draft.text, orthography, fixed)
        if text == draft.text:
            return draft
        if not (reading := draft.reading):
            return Draft(text, None)
        words = modernised_words(reading.words, orthography, fixed)
        return Draft(text, replace(reading, words=words))

    def _with_letters(self, draft: Draft) -> Draft:
        reading = draft.reading
        if not (reading and GAP in "".join(reading.words) and self.literacy.unwritable):
            return draft
        words, text, at = [], "", 0
        for word in reading.words:
            starts = not any(map(str.isalnum, text.rpartition(":")[2]))
            words.append(GAPPED.sub(lambda x, s=starts: self._filled(x[0], s), word))  # type: ignore[misc]
            # The text has each word without its gaps.
            written, whole = word.replace(GAP, ""), words[-1].replace(GAP, "")
            space = len(draft.text) - at - len(draft.text[at:].lstrip())
            if not draft.text.startswith(written, at + space):
                return draft
            if written:
                alone = whole and not space and text[-1:].isalpha() and whole[0].isalpha()
                text += (draft.text[at : at + space] or " " * bool(alone)) + whole
                at += space + len(written)
            elif whole:
                text += " " * bool(text) + whole
        return Draft(text + draft.text[at:], replace(reading, words=words))

    def _filled(self, word: str, starts: bool) -> str:
        """The word with the letters that make a known one, or the longest known beginning."""
        if word.count(GAP) > MOST_GAPS:
            return word
        candidates, target = list(self._candidates(word, starts)), self.literacy.target
        if len(word) == 1:
            return next((x for x in candidates if x in target.orthography.alone.split()), word)
        # The model's own list is at hand, but takes one unknown word in a hundred for known.
        if self.lexicon.bits is not None:
            known = list(filter(self.lexicon.knows, candidates))
            if len(known) == 1:
                return known[0]
        return _longest_known(candidates, max(2, word.rindex(GAP) + 1), target.knows) or word

    def _candidates(self, word: str, starts: bool) -> Iterator[str]:
        """Of a letter that is missing in both cases, only the case that suits its place."""
        missing, choices = self.literacy.unwritable, []
        for at, letter in enumerate(word):
            capital = (len(word) > 2 and word.isupper()) or (starts and not at)
            suits = [
                each
                for each in missing
                if each.isupper() == capital or (not at and each.swapcase() not in missing)
            ]
            choices.append(suits if letter == GAP else [letter])
        return map("".join, product(*choices))


def _longest_known(words: list[str], least: int, knows: Callable[[str], bool]) -> str | None:
    lengths = range(max(map(len, words), default=0), least - 1, -1)
    return next((word for length in lengths for word in words if knows(word[:length])), None)
