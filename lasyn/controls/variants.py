"""The screen for variants: whether one says what another does, and whether it is well formed."""

import re
from collections import Counter
from collections.abc import Collection, Sequence

from lasyn.controls.agreement.demands import discords
from lasyn.controls.agreement.structure import Structure
from lasyn.controls.anchor import fixed_words
from lasyn.controls.editor import Editor
from lasyn.controls.harm import lost_content, only_in, unknown_word
from lasyn.controls.named import NamedControl
from lasyn.controls.reader import Reader, Sentence, Tagged
from lasyn.languages.forms import Forms
from lasyn.languages.shipped import GENERAL
from lasyn.text.coded import WORD
from lasyn.text.lexicon import normal
from lasyn.text.tagset import is_finite

# In the Penn, STTS and universal tag sets.
NUMERAL, PRONOUN = re.compile("CARD|CD|NUM"), re.compile("PRP|PPER|PPOS|PIS|PRON")
VERB, PREPOSITION = re.compile("V|MD|AUX"), re.compile("IN|APPR|ADP")
PROPER, LINK = re.compile("NE|NNP|PROPN"), re.compile("KOU|PREL|SCONJ|WDT|WP")
MODAL, ADVERB = re.compile("VM|MD"), re.compile("ADV|ADJD|PROAV|PTKANT|RB")
POSSESSIVE, ARTICLE = re.compile(r"PPOS|PRP\$"), re.compile("ART|DT|DET")
ADJECTIVE, SMALL = re.compile("ADJ|JJ"), re.compile("APPR|ADP|PTKVZ|RP|PROAV|PRF|PPER")
LONGEST_PREFIX = 3
Words = list[tuple[str, str]]  # each with its tag


class Screen:
    """One model's tests of a variant, with its language's constructions."""

    def __init__(self, editor: Editor) -> None:
        self.forms, self.setting = editor.forms, editor.agreement.setting
        named = (each for each in editor.controls if isinstance(each, NamedControl))
        self.rules = [each for each in named if each.definition.variant]
        general = (each for each in self.rules if each.name in GENERAL)
        self.patterns = [x for x in general if "pattern" in x.definition.model_fields_set]

    def fault(self, source: str, first: Tagged, other: Tagged) -> str | None:
        """Why `other` may not say what `first` does."""
        forms = self.forms
        if _fixed(first, source, forms) != _fixed(other, source, forms):
            return "it changes a name, a number or the kind of sentence"
        lost, gained = only_in(first, other), only_in(other, first)
        if _negations(first, forms) != _negations(other, forms) or _opposite(lost, gained):
            return "it adds or drops a negation"
        if _changes_pronoun(first, other, forms):
            return "it changes a pronoun"
        if _changes_person(lost, gained, forms):
            return "it changes a verb's person or number"
        if _only_small_words(lost + gained):
            return "it only swaps or adds a preposition, a particle or a pronoun"
        if _tagged_as(VERB, first) and not _tagged_as(VERB, other):
            return "it has no verb"
        if _loses_nuance(first, other):
            return "it drops an adverb, or adds or drops a modal verb"
        if _repeats(other) > _repeats(first):
            return "it repeats itself"
        helpers = {lemma for each in self.rules for lemma in each.table.helpers.split()}
        pair = [_without(each, helpers, forms) for each in (first, other)]
        # A preposition may stand for a verb, as "in" does for "wearing".
        loose = [
            x._replace(tags=["V" if PREPOSITION.match(y) else y for y in x.tags]) for x in pair
        ]
        # Models often leave something out, so a translation may grow to the source's length.
        grows = len(first.words) < len(other.words) <= len(WORD.findall(source))
        changed = [
            lost_content(a, b, b.words, forms)
            if grows
            else lost_content(a, b, (), forms) or lost_content(b, a, (), forms)
            for a, b in (loose, pair)
        ]
        return (changed[0] and changed[1]) or unknown_word(first, other, forms)

    def flaws(self, sentence: Sentence, reader: Reader) -> set[str]:
        """A draft's unknown words, the patterns that it breaks, and phrases that do not agree."""
        # A word with a capital may be a name, or a compound that no dictionary lists.
        words = (x for x in reader.split(sentence.draft).words if x.isalpha() and x.islower())
        found = {each for each in words if not self.forms.exists(each)}
        for each in self.patterns:
            if not each.holds(reader.tagged([sentence], each.table.parsed)[0], sentence.text):
                found.add(each.label)
        if self.setting:
            reader.tagged([sentence], parsed=True)
            parse = reader.parses[sentence.draft]
            structure = Structure(sentence.draft, parse, self.setting.grammar)
            found |= set(map(str.lower, discords(structure)))
        return found


def only_inflected(one: Sequence[str], other: Sequence[str], forms: Forms) -> bool:
    """Whether they are the same words in other forms, of which at most one fits the source."""
    one, other = ([word for word in each if word[-1:].isalnum()] for each in (one, other))
    if normal("".join(one)).replace("-", "") == normal("".join(other)).replace("-", ""):
        return True
    return len(one) == len(other) and all(
        normal(a) == normal(b) or forms.related(a, b) or forms.lemmas(a) & forms.lemmas(b)
        for a, b in zip(one, other, strict=True)
    )


def _fixed(draft: Tagged, source: str, forms: Forms) -> Counter[str]:
    """A source without a full stop may be given one."""
    words = [normal(draft.words[at]) for at in fixed_words(draft.words, source)]
    if draft.draft.islower() and forms.morphology:  # a German Park is a park, and no name
        common = forms.morphology.words.lemmas
        words = [each for each in words if not (each.isalpha() and each in common)]
    # A capital at the source's start is no sign of a name, so the tag decides.
    opening = Counter(map(normal, WORD.findall(source)[:1])) & _tagged_as(PROPER, draft)
    fixed = Counter(words) | opening
    return (fixed | _tagged_as(NUMERAL, draft)) - Counter("." * source[-1:].isalnum())


def _tagged_as(kind: re.Pattern, draft: Tagged) -> Counter[str]:
    pairs = zip(draft.words, draft.tags, strict=True)
    return Counter(normal(word) for word, tag in pairs if kind.match(tag))


def _changes_pronoun(first: Tagged, other: Tagged, forms: Forms) -> bool:
    """A possessive may follow its noun. Inside a sentence, a capital tells `Ihr` from `ihr`."""

    def pronouns(draft: Tagged) -> list[tuple[str, str, bool | None]]:
        own = enumerate(zip(draft.words, draft.tags, strict=True))
        return [
            (normal(x), y, x.islower() if at else None) for at, (x, y) in own if PRONOUN.match(y)
        ]

    left = pronouns(other)
    for word, tag, small in pronouns(first):
        same = (
            (x, y, z)
            for x, y, z in left
            if x == word
            or (POSSESSIVE.match(tag) and POSSESSIVE.match(y) and forms.related(x, word))
            if small is None or z in (None, small)
        )
        if (found := next(same, None)) is None:
            return True
        left.remove(found)
    return False


def _changes_person(lost: Words, gained: Words, forms: Forms) -> bool:
    """Whether a finite verb keeps its tag, and so its tense, but not its form."""
    return any(
        is_finite(tag) and tag == own and forms.lemmas(old) & forms.lemmas(new)
        for old, tag in lost
        for new, own in gained
    )


def _only_small_words(changed: Words) -> bool:
    """With the same words around it, seldom more than one such word fits: Licht an, Licht aus."""
    tags = [tag for word, tag in changed if word[-1:].isalnum() and not ARTICLE.match(tag)]
    return bool(tags) and all(map(SMALL.match, tags))


def _negations(draft: Tagged, forms: Forms) -> int:
    pattern = forms.language.forms.negations
    return sum(bool(re.fullmatch(pattern, normal(word))) for word in draft.words)


def _opposite(lost: Words, gained: Words) -> bool:
    """Whether an adjective gains or loses a prefix, which mostly negates it: happy, unhappy."""
    return any(
        0 < abs(len(old) - len(new)) <= LONGEST_PREFIX
        and (normal(old).endswith(normal(new)) or normal(new).endswith(normal(old)))
        for old, tag in lost
        for new, _ in gained
        if ADJECTIVE.match(tag)
    )


def _loses_nuance(first: Tagged, other: Tagged) -> bool:
    """An adverb may go for another, for a modal verb or for a phrase, but not for nothing."""
    modals, adverbs, phrases = (
        _tagged_as(kind, other).total() - _tagged_as(kind, first).total()
        for kind in (MODAL, ADVERB, PREPOSITION)
    )
    return modals + adverbs + max(0, phrases) < 0 or modals > max(0, -adverbs)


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
