"""Glossaries: source terms, each with the target term that it must get."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lasyn.controls.glossary_files import read_terms
from lasyn.errors import InputError
from lasyn.languages.forms import Forms
from lasyn.text.lexicon import normal
from lasyn.text.lines import clean

MAX_TERM_CHARACTERS = 300
TOKEN = re.compile(r"\w+|[^\w\s]")


class Term(NamedTuple):
    """A source term and its translation."""

    source: str
    target: str


class Occurrence(NamedTuple):
    """A term in a source sentence."""

    term: Term
    start: int
    end: int
    inflected: bool
    conjugated: bool  # in a form that only a verb has
    listed_plural: bool  # the glossary itself has it in the plural


class Glossary:
    """Finds its source terms in a sentence, as whole words and in any case."""

    def __init__(
        self, given: Path | str | Sequence[tuple[str, str]], languages: Sequence[str | None] = ()
    ) -> None:
        """From a file, or from pairs of terms."""
        if isinstance(given, Path | str):
            rows = read_terms(given, languages)
        else:
            rows = (("glossary", clean(source), clean(target)) for source, target in given)
        self.entries: dict[tuple[str, ...], Term] = {}
        for place, source, target in rows:
            if not (source and target):
                raise InputError(f"{place}: a term is blank")
            if max(len(source), len(target)) > MAX_TERM_CHARACTERS:
                raise InputError(f"{place}: a term of over {MAX_TERM_CHARACTERS} characters")
            known = self.entries.setdefault(_tokens(source), Term(source, target))
            if known.target != target:
                raise InputError(f"{place}: {source} already has the term {known.target}")
        if not self.entries:
            raise InputError(f"{given or 'glossary'}: holds no term")
        self.longest = max(map(len, self.entries))

    def find(self, sentence: str, forms: Forms | None = None) -> list[Term]:
        return list(dict.fromkeys(each.term for each in self.occurrences(sentence, forms)))

    def occurrences(self, sentence: str, forms: Forms | None = None) -> list[Occurrence]:
        """The longest terms win. With `forms`, a term's last word may be inflected."""
        places = list(TOKEN.finditer(sentence))
        tokens, found, at = [normal(each[0]) for each in places], [], 0
        while at < len(tokens):
            ends = range(min(len(tokens), at + self.longest), at, -1)
            keys = (
                (*tokens[at : end - 1], x)
                for end in ends
                for x in _lemmas(places[end - 1][0], forms)
            )
            if key := next((key for key in keys if key in self.entries), ()):
                last, span = (
                    tokens[at + len(key) - 1],
                    (places[at].start(), places[at + len(key) - 1].end()),
                )
                found.append(
                    Occurrence(self.entries[key], *span, *_inflection(last, key[-1], forms))
                )
            at += len(key) or 1
        return found


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(map(normal, TOKEN.findall(text)))


def _lemmas(word: str, forms: Forms | None) -> list[str]:
    """The word itself, then what it may be a form of. A dictionary keeps plane from being plan."""
    low = normal(word)
    if not (forms and low.isalpha()):
        return [low]
    morphology = forms.morphology
    if morphology and (lemma := morphology.words.lemma(low)):
        # The word list has one lemma for a word, and gives settings to set.
        regular = [
            low.removesuffix(x) for x in _plurals(forms) if len(low) > 3 and normal(lemma) != low
        ]
        return [low, normal(lemma), *regular[:1]]
    endings = _plurals(forms) if morphology and _plurals(forms) else forms.endings
    return [low, *(low.removesuffix(each) for each in endings if len(low) > 3)]


def _plurals(forms: Forms) -> list[str]:
    cues = forms.language.agreement.cues
    return cues.plurals.split() if cues else []


def _inflection(word: str, listed: str, forms: Forms | None) -> tuple[bool, bool, bool]:
    """The last three fields of an `Occurrence`."""
    morphology = forms.morphology if forms else None
    if not (forms and morphology):
        return word != listed, False, False
    is_plural = word.endswith(tuple(_plurals(forms)))
    if word == listed:
        return False, False, is_plural and morphology.words.lemma(word) not in (None, word)
    return True, not is_plural and any(x.lemma == listed for x in morphology.analyses(word)), False
