"""Writing changed words into a draft's own string."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from lasyn.controls.reader import Tagged
from lasyn.languages.forms import Forms
from lasyn.text.lexicon import normal

Placed = tuple[int | None, str]  # a word, and the place of the draft's word that it stands for
APOSTROPHES = ("'", "’")


def write(draft: Tagged, words: Sequence[Placed], forms: Forms) -> str:
    """Words that are unchanged keep their bytes, and so do the spaces between old neighbours."""
    text, places = draft.draft, draft.places
    words = [each for each in words if each[1]]
    if not (words and places):
        return " ".join(word for _, word in words)
    words = [
        *(_elided(draft, *pair, forms) for pair in zip(words, words[1:], strict=False)),
        words[-1],
    ]
    words = list(_contracted(words, forms))
    curly = "’" in text and "'" not in text
    parts = [text[: places[0].start]]
    for before, (at, word) in zip([None, *words], words, strict=False):
        parts.append(_gap(draft, before, (at, word)) if before else "")
        if at is not None and word == draft.words[at]:
            parts.append(text[places[at]])
        else:
            parts.append(word.replace("'", "’") if curly else word)
    return "".join([*parts, text[places[-1].stop :]])


def carried_over(draft: Tagged, read: Sequence[str], new: Tagged) -> str:
    """The draft with the changes that lead from `read`, its words as a model has them, to `new`."""
    if len(read) != len(draft.words) or not draft.places:
        return new.draft
    parts, stop = [], 0
    for kind, begin, end, first, last in SequenceMatcher(
        None, read, new.words, False
    ).get_opcodes():
        if first == last:
            continue
        start, gap = new.places[first].start, new.draft[stop : new.places[first].start]
        stop = new.places[last - 1].stop
        if kind == "equal":
            parts += [gap, draft.draft[draft.places[begin].start : draft.places[end - 1].stop]]
        else:
            parts += [gap, new.draft[start:stop]]
    return "".join(parts)


def _contracted(words: Sequence[Placed], forms: Forms) -> Iterator[Placed]:
    """A new word joins the next where the language has one word for both, as vom."""
    joined = {both: word for word, both in forms.language.forms.contractions.items()}
    skip = False
    for (at, word), (_, following) in zip(words, [*words[1:], (None, "")], strict=True):
        one = joined.get(f"{word.lower()} {following}") if at is None else None
        if not skip:
            yield at, (word[0] + one[1:] if one else word)
        skip = bool(one)


def _elided(draft: Tagged, own: Placed, following: Placed, forms: Forms) -> Placed:
    """A word with a new neighbour takes the spelling that the neighbour asks for."""
    (at, word), (after, other) = own, following
    if at is not None and after == at + 1 and [word, other] == draft.words[at : at + 2]:
        return own
    fitted = forms.before(word, other)
    if fitted == normal(word):
        return own
    return at, fitted.capitalize() if word[0].isupper() else fitted


def _gap(draft: Tagged, before: Placed, own: Placed) -> str:
    (left, previous), (at, word) = before, own
    old_left = left is not None and previous == draft.words[left]
    old_own = at is not None and word == draft.words[at]
    after_left = "" if left is None else _gap_before(draft, left + 1)
    before_own = "" if at is None else _gap_before(draft, at)
    if left is not None and at == left + 1 and old_left and old_own:
        return before_own
    # No space stands in l'eau and as-tu, but one does after 'quoted' and before --option.
    if len(previous) > 1 and previous.endswith(APOSTROPHES) and not (old_left and after_left):
        return ""
    if len(word) > 1 and word.startswith("-") and not (old_own and before_own):
        return ""
    if not re.search(r"\w", word):  # punctuation keeps its distance
        return before_own
    if left is not None and re.fullmatch(r"\W\w.*", "".join(draft.words[left : left + 2])):
        return after_left
    return (before_own if left is not None and at == left + 1 else "") or " "


def _gap_before(draft: Tagged, at: int) -> str:
    if not 0 < at < len(draft.places):
        return " "
    return draft.draft[draft.places[at - 1].stop : draft.places[at].start]
