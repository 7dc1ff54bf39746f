"""Glossaries: source terms, each with the target term that it must get."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from lasyn.controls.glossary_files import read_terms
from lasyn.errors import InputError
from lasyn.languages.forms import Forms
from lasyn.text.lines import clean

MAX_TERM_CHARACTERS = 300
TOKEN = re.compile(r"\w+|[^\w\s]")


class Term(NamedTuple):
    """A source term and its translation."""

    source: str
    target: str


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
        """The longest terms win. With `forms`, a term's last word may have another ending."""
        tokens, found, at = _tokens(sentence), [], 0
        while at < len(tokens):
            ends = range(min(len(tokens), at + self.longest), at, -1)
            keys = (key for end in ends for key in _keys(tokens[at:end], forms))
            key = next((key for key in keys if key in self.entries), ())
            found += [self.entries[key]] if key else []
            at += len(key) or 1
        return list(dict.fromkeys(found))


def _tokens(text: str) -> tuple[str, ...]:
    return tuple(TOKEN.findall(text.replace("’", "'").lower()))


def _keys(tokens: tuple[str, ...], forms: Forms | None) -> list[tuple[str, ...]]:
    *others, last = tokens
    endings = ("", *(forms.endings if forms and len(last) > 3 else ()))
    return [(*others, last.removesuffix(ending)) for ending in endings]
