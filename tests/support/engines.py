"""Stand-ins for a `Translator`, for testing documents without a model."""

import re

from lasyn.documents.run import Converter
from lasyn.results import Hypothesis, Translation

# What a real translator leaves alone: tags, entities, placeholders, addresses and link targets.
KEPT = re.compile(
    r"(<[^<>]*>|&#?\w+;|%(?:\(\w+\))?[\d.$#+-]*[a-zA-Z]+|\{[^{}]*\}|\w+://\S+"
    r"|\]\([^()]*(?:\([^()]*\)[^()]*)*\)|\]\[[^\]]*\]|\[\^[^\]]*\]|\\.)"
)


def shout(text):
    parts = KEPT.split(text)
    return "".join(
        x if at % 2 else re.sub("[a-z]+", lambda y: y[0].upper(), x) for at, x in enumerate(parts)
    )


class Fake:
    """Answers with `change(text)`: a text, or a whole `Translation`. A dict is a phrase book."""

    def __init__(self, change=shout, source_lang="en", target_lang="de"):
        self.change = change.__getitem__ if isinstance(change, dict) else change
        self.source_lang, self.target_lang = source_lang, target_lang
        self.asked, self.sources = [], []

    def translate(self, texts, **options):
        self.asked += texts
        answers = map(self.change, texts)
        return [x if isinstance(x, Translation) else answer(x) for x in answers]

    def revise(self, drafts, sources, **options):
        self.sources += sources
        return self.translate(drafts)

    def convert(self, content, name, revising=False):
        """The new file, as text if `content` is text, and its report."""
        data = content.encode() if isinstance(content, str) else content
        new, report = Converter(self, {}, revising).convert(data, name)
        return new.decode() if isinstance(content, str) else new, report


def answer(text, **fields):
    return Translation("", [Hypothesis(text, 0.0, [], [])], **fields)
