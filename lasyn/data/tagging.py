"""Tagging whole raw sentences, and handing each word's tag to its pieces."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from lasyn.errors import InputError
from lasyn.settings import TagKind
from lasyn.text.tagset import CONTINUE, END

# spaCy's memory grows with a text's length, so longer lines are tagged in parts, cut at spaces.
PART_CHARS = 5000
PART = re.compile(rf"\S.{{0,{PART_CHARS}}}(?<=\S)(?!\S)|\S{{1,{PART_CHARS}}}")


class Word(NamedTuple):
    """A tagged word of a line."""

    end: int  # the offset after its last character
    tag: str


def load_pipeline(name: str, exclude: list[str]) -> Any:
    """A spaCy pipeline, by package name or folder."""
    import spacy  # takes seconds, and most commands do without it

    if not (spacy.util.is_package(name) or Path(name).exists()):
        if Path(name).name != name:
            raise InputError(f"{name}: no such spaCy model folder")
        raise InputError(f"spaCy model {name} is missing: python -m spacy download {name}")
    try:
        return spacy.load(name, exclude=exclude)
    except OSError as error:
        raise InputError(f"{name}: not a spaCy model") from error


class Tagger:
    """A spaCy pipeline, by package name or folder."""

    def __init__(self, name: str, kind: TagKind = "fine") -> None:
        # spaCy's universal tags and morphology depend on the parse, as AUX against VERB does.
        unused = ["ner", "lemmatizer", "senter", *["parser"] * (kind == "fine")]
        self._nlp = load_pipeline(name, exclude=unused)
        self._name, self._kind, self.language = name, kind, self._nlp.lang

    @property
    def labels(self) -> set[str]:
        """Tags that it may give. Combinations with morphology are not listed."""
        from spacy.parts_of_speech import IDS

        return set(self._nlp.pipe_labels.get("tagger", []) if self._kind == "fine" else IDS) - {""}

    def __call__(self, lines: Iterable[str]) -> Iterator[list[Word]]:
        """The tagged words of each line."""
        texts = ((line if len(line) <= PART_CHARS else "", line) for line in lines)
        for doc, line in self._nlp.pipe(texts, as_tuples=True, batch_size=128):
            if len(line) <= PART_CHARS:
                yield list(self._words(doc, 0))
            else:
                parts = PART.finditer(line)
                yield [w for part in parts for w in self._words(self._nlp(part[0]), part.start())]

    def _words(self, doc: Any, offset: int) -> Iterator[Word]:
        for token in doc:
            tag = token.tag_ if self._kind == "fine" else token.pos_
            if not tag:
                raise InputError(f"spaCy model {self._name} gives no {self._kind} tags")
            if self._kind == "morph":
                tag = "/".join([tag, *token.morph])
            yield Word(offset + token.idx + len(token), tag)


def explain(tag: str) -> str:
    """spaCy's one-line meaning of a tag, or nothing."""
    from spacy.glossary import GLOSSARY

    return GLOSSARY.get(tag.split("/")[0], "")


def given_words(text: str, tags: str) -> list[Word]:
    """Pair the space-separated words of a line with the user's own tags for them."""
    ends = [match.end() for match in re.finditer(r"\S+", text)]
    return [Word(*pair) for pair in zip(ends, tags.split(), strict=True)]


def align(text: str, words: Sequence[Word], spans: Sequence[tuple[int, int]]) -> list[str]:
    """One tag for each piece and the end marker: a word's first piece bears its tag."""
    ends = [word.end for word in words]
    tags, previous = [], -1
    for begin, end in spans:
        # A piece's span includes the spaces before it, and any word that normalisation removed.
        # Skip those, to find the word that the piece belongs to.
        begin = max(begin, text.rfind(" ", begin, end))
        while begin < len(text) and text[begin] in " ▁":
            begin += 1
        index = min(bisect_right(ends, begin), len(words) - 1)
        tags.append(CONTINUE if index == previous else words[index].tag)
        previous = index
    return [*tags, END]
