"""Bringing what a base writes up to today's spelling, by a language file's `[orthography]`."""

import re

from lasyn.languages.schema import Orthography

APART = "\x1f"  # joins words, so that the rules see their neighbours; \s matches it


def modernised(text: str, orthography: Orthography, fixed: str) -> str:
    """Words that `fixed` has stay as they are, since a name keeps its spelling."""
    for pattern, new in orthography.modern:
        for match in reversed(list(re.finditer(pattern, text))):
            start, end = match.span()
            word = re.split(r"\W", text[:start])[-1] + re.split(r"\W", text[start:])[0]
            if not re.search(rf"\b{word}\b", fixed):
                text = text[:start] + match.expand(new) + text[end:]
    return text


def modernised_words(words: list[str], orthography: Orthography, fixed: str) -> list[str]:
    return modernised(APART.join(words), orthography, fixed).split(APART) if words else []
