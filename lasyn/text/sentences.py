"""Splitting a line into sentences, by the rules and abbreviation lists of the Moses splitter."""

import re
from functools import cache, lru_cache
from typing import Any

# For a language without a list, a sentence ends only where the lists of all these agree.
FALLBACK_LANGUAGES = ("en", "de", "fr")
QUOTES = "\"'“”„‘’‚«»‹›"
# Where a sentence may end: after its mark and any closing quotes. French spaces its quotes.
ENDING = re.compile(
    rf"(?P<mark>[.?!…])(?P<closing>(?:[{QUOTES})\]]|\s[»›](?=\s)){{0,4}})\s+(?![»›]\s)"
    r"|[。？！｡।॥؟۔።။។]+[”’」』）)\]]*\s*"  # marks of other scripts, which end no abbreviation
)
NEXT_WORD = re.compile(rf"[{QUOTES}(\[¿¡–—\s-]{{0,6}}(\w)")
LONGEST_ABBREVIATION = 20


def split_sentences(line: str, language: str | None) -> list[str]:
    """The sentences of a line, which hold all of its text but the spaces between them.

    `language` is a code such as de or pt_BR. A blank line has no sentences.
    """
    languages = _listed_languages(language)
    uncased = line == line.lower()
    cuts = [0]
    for ending in ENDING.finditer(line):
        following = NEXT_WORD.match(line, ending.end())
        if not following:
            continue
        if ending["mark"]:
            before = line[max(0, ending.start() - LONGEST_ABBREVIATION) : ending.start()]
            word = before.rpartition(" ")[2] + ending["mark"].replace("…", "...")
            word += '"' * bool(ending["closing"])
            if not _ends_sentence(word, following[1], uncased, languages):
                continue
        cuts.append(ending.end())
    parts = (line[begin:end].strip() for begin, end in zip(cuts, [*cuts[1:], None], strict=True))
    return [part for part in parts if part]


@lru_cache(1 << 14)
def _ends_sentence(word: str, initial: str, uncased: bool, languages: tuple[str, ...]) -> bool:
    """Whether a sentence ends between `word` and a word that starts with `initial`.

    The splitter gets only these two, because its time is quadratic in the length of a word.
    """
    # The rules need capitals, so lowercased text is tried with them put back.
    gaps = [f"{word} {initial}"]
    if uncased:
        gaps = [f"{form} {initial.upper()}" for form in (word, word.title(), word.upper())]
    return all(len(_splitter(each).split(gap)) > 1 for each in languages for gap in gaps)


@cache
def _listed_languages(language: str | None) -> tuple[str, ...]:
    code = re.split("[-_]", language or "")[0].lower()
    return (code,) if _splitter(code) else FALLBACK_LANGUAGES


@cache
def _splitter(code: str) -> Any:
    from sentence_splitter import SentenceSplitter, SentenceSplitterException

    try:
        return SentenceSplitter(code)
    except SentenceSplitterException:
        return None
