"""The mark before a label's shortcut letter, as in _Open and E&xit."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from os.path import commonprefix

MARKS = ("_", "&", "~")
LONGEST_LABEL = 80
# A word between spaces. Anything else may be a placeholder, an address or an identifier.
WORD = r"(?<![^\s(\"'„“«])(?P<word>{})(?=[.:,?!…)\"'“”»]*(?:\s|$))"
PLAIN_WORD = re.compile(WORD.format(r"[^\W\d_]+(?:['’-][^\W\d_]+)*"))
MARKED_WORD = {
    mark: re.compile(WORD.format(rf"(?:[^\W_]|['’-])*{mark}[^\W\d_](?:[^\W_]|['’-])*"))
    for mark in MARKS
}


@dataclass(frozen=True)
class Accelerator:
    mark: str
    language: str | None  # of the labels

    def take(self, text: str) -> tuple[str, str | None]:
        """The text without its mark, and the word that bore it."""
        marked = self.mark in text and len(text) <= LONGEST_LABEL
        candidates = MARKED_WORD[self.mark].finditer(text) if marked else ()
        found = [each for each in candidates if self._is_label(each["word"])]
        if len(found) != 1:
            return text, None
        word, (start, end) = found[0]["word"], found[0].span()
        return text[:start] + word.replace(self.mark, "") + text[end:], word

    def put(self, text: str, label: str) -> str:
        """With one mark: on the same letter as in `label` if it can be, or else on an initial."""
        place, unmarked = label.index(self.mark), label.replace(self.mark, "")
        letter = unmarked[place].lower()
        ranked = [
            (
                not each.isascii(),  # not every keyboard has the others
                each.lower() != letter,
                not akin,
                at != place if akin else at > 0,
                word.start() + at,
            )
            for word in PLAIN_WORD.finditer(text)
            for akin in [len(commonprefix([word["word"], unmarked])) >= min(len(unmarked), 4)]
            for at, each in enumerate(word["word"])
            if each.isalpha()
        ]
        if not ranked:
            return f"{text} ({self.mark}{letter.upper()})"
        at = min(ranked)[-1]
        return text[:at] + self.mark + text[at:]

    def _is_label(self, word: str) -> bool:
        """Not R&D, LC_ALL or user_name."""
        if word.startswith(self.mark):
            return True
        unmarked = word.replace(self.mark, "")
        return not word.isupper() and (unmarked.istitle() or self._is_word(word))

    def _is_word(self, marked: str) -> bool:
        """Whether it is one word of the language, and not two that are joined."""
        import simplemma

        halves = marked.split(self.mark)
        try:
            whole, *known = (
                simplemma.is_known(each, lang=(self.language or "en")[:2])
                for each in ("".join(halves), *halves)
            )
        except ValueError:  # a language without a dictionary
            return False
        return whole and not (all(known) and min(map(len, halves)) > 2)


def mark_in_use(strings: Iterable[str]) -> str | None:
    """The mark that most often stands in a capitalised word of a label, if any does."""
    counts = Counter(
        mark
        for text in strings
        for mark in MARKS
        if text.count(mark) == 1 and len(text) <= LONGEST_LABEL
        if (found := MARKED_WORD[mark].search(text))
        if (unmarked := found["word"].replace(mark, "")).istitle() or unmarked == "OK"
    )
    return max(counts, key=counts.__getitem__, default=None)
