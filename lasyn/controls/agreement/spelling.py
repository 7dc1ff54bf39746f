"""Writing changed words into a sentence's own string, with elision and contraction."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

from lasyn.controls.agreement.structure import DET, PRON, Structure
from lasyn.text.lexicon import normal


@dataclass
class _Word:
    gap: str  # the text before it
    text: str
    place: int
    changed: bool = False


def written(sentence: Structure, changes: Mapping[int, str]) -> str:
    """`changes` has the new words for some places: none, one or several."""
    if not changes:
        return sentence.text
    words = _laid_out(sentence, changes)
    for word, following in reversed(list(zip(words, words[1:], strict=False))):
        if word.changed or (following.changed and following.text != _old(sentence, following)):
            _elide(sentence, word, following)
    for word, following in zip(words, words[1:], strict=False):
        _contract(sentence, word, following)
    for at, word in enumerate(words):
        if (
            word.changed
            and word.text
            and all(x.place != word.place or not x.text for x in words[:at])
        ):
            word.text = _styled(word.text, sentence.words[word.place].text, sentence, word.place)
    text = (
        "".join(x.gap + x.text for x in words if x.text) + sentence.text[sentence.words[-1].end :]
    )
    for pattern, replacement in sentence.table.respell:
        text = text if pattern.search(sentence.text) else pattern.sub(replacement, text)
    curly = "’" in sentence.text and "'" not in sentence.text
    return text.replace("'", "’") if curly else text


def _old(sentence: Structure, word: _Word) -> str:
    return sentence.words[word.place].text


def _laid_out(sentence: Structure, changes: Mapping[int, str]) -> list[_Word]:
    words, end, spare = [], 0, None
    for at, old in enumerate(sentence.words):
        gap, end = sentence.text[end : old.start], old.end
        if spare is not None and (not words or old.text[0].isalnum()):  # the word before is gone
            gap = spare
        new = changes[at].split() if at in changes else [old.text]
        spare = None if new else gap
        words += [_Word(" " if n else gap, x, at, at in changes) for n, x in enumerate(new)]
    return words


def _elide(sentence: Structure, word: _Word, following: _Word) -> None:
    grammar, low = sentence.grammar, normal(word.text)
    table, was_elided = grammar.table.before_vowel, _old(sentence, word)[-1] in "'’"
    if not word.changed or low.endswith("'"):
        full = [x for x, y in table.items() if y == low and y.endswith("'")]
        low = full[0] if len(full) == 1 else low
    if low not in table or word.text[0] == "-":
        return
    same_start = following.text[:2].lower() == _old(sentence, following)[:2].lower()
    vowel = grammar.starts_with_vowel(following.text) or (
        was_elided
        and same_start
        and following.place != word.place
        and "h" not in following.text[:1]
    )
    new = table[low] if vowel else low
    if new != normal(word.text):
        word.text, word.changed = new, True
    if new.endswith("'"):
        following.gap = ""
    elif not following.gap and following.text[0].isalnum():
        following.gap = " "


def _contract(sentence: Structure, word: _Word, following: _Word) -> None:
    """Not where the draft had the same two words apart."""
    joined = sentence.grammar.contracted.get(f"{normal(word.text or ' ')} {following.text}")
    if not (joined and following.changed):
        return
    inside = word.place == following.place
    article = (
        sentence.kind(following.place) == DET or sentence.mark(following.place, "PronType") == "Rel"
    )
    if not sentence.table.copulas and sentence.kind(following.place) == PRON:
        return
    if inside or (article and following.text != normal(_old(sentence, following))):
        word.text, word.changed, following.text = joined, True, ""


def _styled(new: str, old: str, sentence: Structure, at: int) -> str:
    """With the old word's hyphen, and its capital unless that was a noun's or a name's own."""
    hyphen = "-" * (old[0] == "-" and new[0] != "-")
    opens = not re.search(
        r"[\w,;]\W?\s*$", sentence.text[: sentence.words[at].start].rstrip(".!?: ")
    )
    opens |= bool(re.search(r"[.!?:]\s*$", sentence.text[: sentence.words[at].start]))
    related = old[:3].lower() == new[:3].lower() or old.lower().startswith(new.lower())
    if old.isupper() and len(old) > 2 and sentence.text.isupper():
        return new.upper()
    if old[0].isupper() and (opens or (related and new.islower())):
        new = new[0].upper() + new[1:]
    return hyphen + new
