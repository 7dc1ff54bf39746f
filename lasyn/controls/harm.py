"""What a change must not do, judged from the text before and after it alone."""

import re
from collections import Counter
from collections.abc import Collection

from lasyn.controls.reader import Tagged
from lasyn.languages.forms import Forms
from lasyn.text.lexicon import normal

# The tags of content words, in the Penn, STTS and universal tag sets.
NOUN = re.compile(r"N(?!UM)|PROPN")
CONTENT = re.compile(r"N|PROPN|V(?![AM])|ADJ|JJ|CARD|CD")
SHORTEST_PART = 4  # letters of a word that a compound is taken to contain


def unknown_word(before: Tagged, after: Tagged, forms: Forms) -> str | None:
    for word, _ in only_in(after, before):
        if re.search(r"\w\w", word) and not forms.exists(word):
            return f"“{word}” is not in the dictionary"
    return None


def changed_content(
    before: Tagged, after: Tagged, helpers: Collection[str], forms: Forms
) -> str | None:
    """For a change of grammar: each content word stays, in some form. `helpers` come and go."""
    for one, other, what in ((before, after, "lose"), (after, before, "add")):
        others = [normal(word) for word, _ in only_in(other, one)]
        lemmas = {*helpers, *(each for word in others for each in forms.lemmas(word))}
        for word, tag in only_in(one, other):
            low = normal(word)
            matched = forms.lemmas(word) & lemmas or any(
                # A particle may have joined its verb, or left it.
                each.startswith(low) or _inflects(each, low, forms) or _inflects(low, each, forms)
                for each in others
            )
            if CONTENT.match(tag) and word[-1].isalnum() and not matched:
                return f"the change would {what} “{word}”"
    return None


def lost_content(before: Tagged, after: Tagged, asked: Collection[str], forms: Forms) -> str | None:
    """For a change of wording: a content word goes only for another, and a noun for a noun.

    `asked` has the words that were to be brought in.
    """
    lost, gained = (
        [(word, tag) for word, tag in only_in(one, other) if CONTENT.match(tag)]
        for one, other in ((before, after), (after, before))
    )
    kept = [normal(word) for word, _ in only_in(after, before)]

    def stays(word: str) -> bool:
        inside = len(word) >= SHORTEST_PART and any(normal(word) in each for each in kept)
        return inside or any(forms.related(word, each) for each in kept)

    gone = [(word, tag) for word, tag in lost if not stays(word)]
    new = [(x, tag) for x, tag in gained if not any(forms.related(x, word) for word, _ in lost)]
    for test in (NOUN, CONTENT):
        going, coming = ([word for word, tag in each if test.match(tag)] for each in (gone, new))
        if len(going) > len(coming):
            return f"the change would lose “{going[-1]}”"
    unasked = [
        x for x, tag in new if NOUN.match(tag) and not any(forms.related(x, y) for y in asked)
    ]
    if len(unasked) > sum(bool(NOUN.match(tag)) for _, tag in lost):
        return f"the change would add “{unasked[-1]}”"
    return None


def _inflects(word: str, other: str, forms: Forms) -> bool:
    """Whether `other` ends with a form of `word`."""
    return other.endswith(tuple(each for each in forms.inflections(word) if len(each) > 2))


def only_in(one: Tagged, other: Tagged) -> list[tuple[str, str]]:
    """The words of `one` that `other` lacks, with their tags."""
    left, found = Counter(map(normal, other.words)), []
    for word, tag in zip(one.words, one.tags, strict=True):
        left[normal(word)] -= 1
        if left[normal(word)] < 0:
            found.append((word.lstrip("-") or word, tag))
    return found
