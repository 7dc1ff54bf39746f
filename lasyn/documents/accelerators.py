"""The mark before a label's shortcut letter, as in _Open and E&xit."""

import re
from collections.abc import Iterable
from os.path import commonprefix

MARKS = "_&~"
LONGEST_LABEL = 80
# A word between spaces. Anything else may be a placeholder, an address or an identifier.
WORD = r"(?<![^\s(\"'„“«])(?P<word>{})(?=[.:,?!…)\"'“”»]*(?:\s|$))"
PLAIN_WORD = re.compile(WORD.format(r"[^\W\d_]+(?:['’-][^\W\d_]+)*"))
MARKED_WORD = {
    mark: re.compile(WORD.format(rf"(?:[^\W_]|['’-])*{mark}[^\W_](?:[^\W_]|['’-])*"))
    for mark in MARKS
}


def mark_in_use(strings: Iterable[str]) -> str | None:
    """The mark that most often starts a capitalised word of a label, if any does."""
    labels = [(mark, take_accelerator(each, mark)[1]) for each in strings for mark in MARKS]
    used = [mark for mark, word in labels if word and word[0] == mark and word[1:].istitle()]
    return max(MARKS, key=used.count) if used else None


def take_accelerator(text: str, mark: str | None) -> tuple[str, str | None]:
    """The text without its mark, and the word that bore it."""
    if not mark or len(text) > LONGEST_LABEL:
        return text, None
    found = [each for each in MARKED_WORD[mark].finditer(text) if _is_label(each["word"], mark)]
    if len(found) != 1:
        return text, None
    word, (start, end) = found[0]["word"], found[0].span()
    return text[:start] + word.replace(mark, "") + text[end:], word


def _is_label(word: str, mark: str) -> bool:
    """Not R&D, LC_ALL, user_name or ~5."""
    before, _, after = word.partition(mark)
    if not before:
        return mark != "~" or after[0].isalpha()
    if word.isupper() or after[0].isupper() and before[-1] != "-":
        return False
    return mark != "_" or not word.islower() or min(len(before), len(after)) < 3 or _is_word(word)


def _is_word(marked: str) -> bool:
    import simplemma

    return simplemma.is_known(marked.replace("_", ""), lang="en")


def put_accelerator(text: str, mark: str, label: str) -> str:
    """With one mark: on the same letter as in `label` if there is one, or else on an initial."""
    letter, before = label.partition(mark)[2][0].lower(), label.replace(mark, "")
    ranked = [
        (
            not (each.isascii() and each.isalpha()),  # not every keyboard has the others
            each.lower() != letter,
            len(commonprefix([word["word"], before])) < min(len(before), 4),
            at > 0 and word.start() + at != label.index(mark),
            word.start() + at,
        )
        for word in PLAIN_WORD.finditer(text)
        for at, each in enumerate(word["word"])
        if each.isalpha()
    ]
    if not ranked:  # the form that catalogues use in scripts without such letters
        return f"{text} ({mark}{letter.upper()})"
    at = min(ranked)[-1]
    return text[:at] + mark + text[at:]
