"""A noun phrase of a draft: its gender and number, and its words in another case."""

import re
from collections.abc import Sequence
from itertools import product

from lasyn.controls.reader import Tagged
from lasyn.languages.analysis import Analysis, Features, features, fits, overlaid
from lasyn.languages.forms import Forms, has_tag
from lasyn.text.lexicon import normal

NOUNS, NAMES, CONJUNCTIONS = "NN NOUN NNS", "NE PROPN NNP NNPS FM X", "KON CCONJ CC"
ADJECTIVES = "ADJA ADJ"
THIRD = features("Person=3")
CELLS = [
    features(f"Gender={gender} Number={number}")
    for number, gender in product(("Sing", "Plur"), ("Masc", "Fem", "Neut"))
]


def agreement(phrase: range, case: Features, draft: Tagged, forms: Forms) -> list[Features]:
    """The persons, numbers and genders that a phrase may have in `case`. None if it has another."""
    assert forms.morphology
    if any(has_tag(draft.tags[at], CONJUNCTIONS) for at in phrase):
        return [THIRD | CELLS[3]]
    table, first = forms.morphology.table, normal(draft.words[phrase[0]])
    pronouns = [x for x in (*table.objects, *table.subjects) if re.fullmatch(x.words, first)]
    pronouns = [x for x in pronouns if has_tag(draft.tags[phrase[0]], x.tags)] or pronouns
    if len(phrase) == 1 and pronouns:
        return [features(each.features) for each in pronouns]
    return [THIRD | each for each in _cells(phrase, case, draft, forms)]


def declined(
    at: int, phrase: range, old: Features, new: Features, draft: Tagged, forms: Forms
) -> list[str]:
    """The spellings of one word when its phrase goes from the `old` case to the `new`."""
    assert forms.morphology
    cells = _cells(phrase, old, draft, forms)
    found = [
        other.word
        for cell in cells
        for each in _analyses(at, phrase, draft, forms)
        if old | cell <= each.features
        for other in forms.morphology.forms(each.lemma, overlaid(each.features, new), each.pos)[:1]
    ]
    if at and draft.words[at].istitle():  # as the polite Ihr is
        found = [each[0].upper() + each[1:] for each in found]
    return list(dict.fromkeys(found)) or [draft.words[at]] * bool(cells)


def _cells(phrase: range, case: Features, draft: Tagged, forms: Forms) -> list[Features]:
    """The genders and numbers that fit all of the words which the dictionary has."""
    known = list(filter(None, (_analyses(at, phrase, draft, forms) for at in phrase)))
    cells = [
        cell for cell in CELLS if all(any(fits(each, case | cell) for each in own) for own in known)
    ]
    head = _head(phrase, draft)
    if _analyses(head, phrase, draft, forms):
        # A bare noun that may be plural mostly is.
        plural = [each for each in cells if "Number=Plur" in each]
        return plural if plural and head == phrase[0] else cells
    marks = {f"{name}={x}" for x in draft.tags[head].split("/") for name in ("Gender", "Number")}
    singular = [each for each in cells if "Number=Sing" in each]
    return [each for each in cells if each <= marks] or (singular or cells)[:1]


def _head(phrase: range, draft: Tagged) -> int:
    return next((at for at in phrase if has_tag(draft.tags[at], f"{NOUNS} {NAMES}")), phrase[-1])


def _analyses(at: int, phrase: range, draft: Tagged, forms: Forms) -> Sequence[Analysis]:
    """Only the words up to the phrase's first noun agree."""
    dictionary, head, word = forms.morphology, _head(phrase, draft), draft.words[at]
    if not dictionary or "NOUN" not in dictionary.parts or at > head:
        return ()
    if at == head and has_tag(draft.tags[at], NOUNS):
        return dictionary.analyses(word, "NOUN") or dictionary.analyses(normal(word), "NOUN")
    if has_tag(draft.tags[at], NAMES):
        return ()
    determiners = dictionary.analyses(forms.uncontracted(word), "DET")
    if determiners or not has_tag(draft.tags[at], ADJECTIVES):
        return determiners
    # An adjective's endings depend on its determiner.
    before = (
        x
        for each in phrase[: at - phrase[0]]
        for x in dictionary.analyses(forms.uncontracted(draft.words[each]), "DET")
    )
    kinds = {x for each in before for x in each.features if x.startswith("Declension=")}
    wanted = frozenset(kinds or ["Declension=Strong"])
    return [each for each in dictionary.analyses(normal(word), "ADJ") if fits(each, wanted)]
