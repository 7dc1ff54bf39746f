"""What makes a variant: another construction by the language's rules, or a safe rewording."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from lasyn.controls.anchor import fixed_words
from lasyn.controls.harm import lost_content, unknown_word
from lasyn.controls.named import NamedControl
from lasyn.controls.reader import Reader, Sentence, Tagged
from lasyn.languages.forms import Forms
from lasyn.languages.shipped import GENERAL
from lasyn.text.lexicon import normal

MOST_RULES = 2  # constructions on top of each other, such as the perfect with an adverb first
# In the Penn, STTS and universal tag sets.
NUMERAL, PRONOUN = re.compile("CARD|CD|NUM"), re.compile("PRP|PPER|PPOS|PIS|PRON")
VERB, PREPOSITION = re.compile("V|MD|AUX"), re.compile("IN|APPR|ADP")


def constructions(
    sentences: Sequence[Sentence], controls: Sequence[NamedControl], reader: Reader
) -> list[dict[str, int]]:
    """Each sentence's drafts in other constructions, with the number of rules that made them."""
    made = [{each.draft: 0} for each in sentences]
    bases = [[each.draft] for each in sentences]
    for control in (x for x in controls if x.definition.rewrite or x.definition.change):
        todo = [
            (at, sentences[at]._replace(draft=draft))
            for at, own in enumerate(bases)
            for draft in own[: None if control.name in GENERAL else 1]
            if reader.fits(draft)
        ]
        verdicts = control.rewrite([each for _, each in todo], reader) if todo else []
        for (at, old), (draft, reason) in zip(todo, verdicts, strict=True):
            if draft and not reason and draft not in made[at]:
                made[at][draft] = rules = made[at][old.draft] + 1
                # A control such as the passive is a large change, and is not built on.
                bases[at] += [draft] * (control.name in GENERAL and rules < MOST_RULES)
    return [{draft: rules for draft, rules in own.items() if rules} for own in made]


def only_inflected(one: Sequence[str], other: Sequence[str], forms: Forms) -> bool:
    """Whether they are the same words in other forms, of which at most one fits the source."""
    one, other = ([word for word in each if word[-1:].isalnum()] for each in (one, other))
    if normal("".join(one)).replace("-", "") == normal("".join(other)).replace("-", ""):
        return True
    return len(one) == len(other) and all(
        normal(a) == normal(b) or forms.related(a, b) or forms.lemmas(a) & forms.lemmas(b)
        for a, b in zip(one, other, strict=True)
    )


def rewording_fault(
    source: str, first: Tagged, other: Tagged, controls: Sequence[NamedControl], forms: Forms
) -> str | None:
    """Why `other` may not say what `first` does."""
    if _fixed(first, source, forms) != _fixed(other, source, forms):
        return "it changes a name, a number or the kind of sentence"
    if _negations(first, forms) != _negations(other, forms):
        return "it adds or drops a negation"
    if _tagged_as(PRONOUN, first) - _tagged_as(PRONOUN, other):
        return "it changes a pronoun"
    if _tagged_as(VERB, first) and not _tagged_as(VERB, other):
        return "it has no verb"
    if _repeats(other) > _repeats(first):
        return "it repeats itself"
    for each in (x for x in controls if x.name in GENERAL):
        if each.holds(first, source) and not each.holds(other, source):
            return f"it lacks {each.definition.meaning}"
    helpers = {lemma for each in controls for lemma in each.table.helpers.split()}
    pair = [_without(each, helpers, forms) for each in (first, other)]
    # A preposition may stand for a verb, as "in" does for "wearing".
    loose = [x._replace(tags=["V" if PREPOSITION.match(y) else y for y in x.tags]) for x in pair]
    changed = [
        lost_content(a, b, (), forms) or lost_content(b, a, (), forms) for a, b in (loose, pair)
    ]
    return (changed[0] and changed[1]) or unknown_word(first, other, forms)


def _fixed(draft: Tagged, source: str, forms: Forms) -> Counter[str]:
    """A source without a full stop may be given one."""
    words = [normal(draft.words[at]) for at in fixed_words(draft.words, source)]
    if draft.draft.islower() and forms.morphology:  # a German Park is a park, and no name
        common = forms.morphology.words.lemmas
        words = [each for each in words if not (each.isalpha() and each in common)]
    fixed = Counter(words)
    return (fixed | _tagged_as(NUMERAL, draft)) - Counter("." * source[-1:].isalnum())


def _tagged_as(kind: re.Pattern, draft: Tagged) -> Counter[str]:
    pairs = zip(draft.words, draft.tags, strict=True)
    return Counter(normal(word) for word, tag in pairs if kind.match(tag))


def _negations(draft: Tagged, forms: Forms) -> int:
    pattern = forms.language.forms.negations
    return sum(bool(re.fullmatch(pattern, normal(word))) for word in draft.words)


def _repeats(draft: Tagged) -> int:
    """Words that stand twice in a row, and runs of three words that occur again."""
    words = list(map(normal, draft.words))
    runs = list(zip(words, words[1:], words[2:], strict=False))
    return sum(map(str.__eq__, words, words[1:])) + len(runs) - len(set(runs))


def _without(draft: Tagged, helpers: Collection[str], forms: Forms) -> Tagged:
    """For the words alone: their places no longer fit."""
    kept = [at for at, word in enumerate(draft.words) if forms.lemmas(word).isdisjoint(helpers)]
    return draft._replace(
        words=[draft.words[at] for at in kept], tags=[draft.tags[at] for at in kept]
    )
