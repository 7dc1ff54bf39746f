"""Rebuilding a translation by its language's rules, and telling whether two are built alike."""

from collections import Counter
from collections.abc import Sequence

from lasyn.controls.named import NamedControl
from lasyn.controls.reader import Reader, Sentence, Tagged
from lasyn.controls.variants import LINK, PREPOSITION, VERB
from lasyn.languages.shipped import GENERAL
from lasyn.text.lexicon import normal
from lasyn.text.tagset import is_finite

MARKED = 2  # the cost of a marked construction, where a plain one costs 1
MOST_COST = 3  # of constructions on top of each other, such as the perfect with an adverb first


def constructions(
    sentences: Sequence[Sentence], controls: Sequence[NamedControl], reader: Reader
) -> list[dict[str, int]]:
    """Each sentence's drafts in other constructions, with the cost of the rules that made them."""
    made = [{each.draft: 0} for each in sentences]
    rules = [x for x in controls if x.definition.rewrite or x.definition.change]
    # A control such as the passive is a large change: it comes last, and stands alone.
    for control in sorted(rules, key=lambda each: each.name not in GENERAL):
        alone = control.name not in GENERAL
        price = MOST_COST if alone else MARKED if control.definition.marked else 1
        todo = [
            (at, sentences[at]._replace(draft=draft))
            for at, own in enumerate(made)
            for draft, cost in own.items()
            if cost + price <= MOST_COST and reader.fits(draft)
        ]
        verdicts = control.rewrite([each for _, each in todo], reader) if todo else []
        for (at, old), (draft, reason) in zip(todo, verdicts, strict=True):
            if draft and not reason:
                made[at].setdefault(draft, made[at][old.draft] + price)
    return [{draft: cost for draft, cost in own.items() if cost} for own in made]


def built_alike(one: Tagged, other: Tagged) -> bool:
    """Whether their verbs, clauses and prepositions match, and shared words keep their order."""
    words = _words(one), _words(other)
    once = [{word for word, count in Counter(each).items() if count == 1} for each in words]
    first, second = ([word for word in each if word in once[0] & once[1]] for each in words)
    return first == second and _skeleton(one) == _skeleton(other)


def _words(draft: Tagged) -> list[str]:
    """Without punctuation. The first finite verb is the same word in every draft."""
    verb = next((at for at, tag in enumerate(draft.tags) if is_finite(tag)), None)
    words = enumerate(draft.words)
    return ["" if at == verb else normal(word) for at, word in words if word[-1:].isalnum()]


def _skeleton(draft: Tagged) -> tuple[list[str], int]:
    """Its verbs and the starts of its clauses in their order, and its number of prepositions."""
    tags = [tag for tag in draft.tags if LINK.match(tag) or VERB.match(tag)]
    kinds = ["link" if LINK.match(x) else "finite" if is_finite(x) else "verb" for x in tags]
    return kinds, sum(bool(PREPOSITION.match(tag)) for tag in draft.tags)
