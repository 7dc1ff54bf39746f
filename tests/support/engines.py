"""Stand-ins for a `Translator`, for testing documents without a model."""

import io
import re
import zipfile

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


def word_file(body, footnotes="", others=None):
    """The least that is a DOCX."""
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    members = {
        "[Content_Types].xml": (
            "<Types>"
            f'<Override PartName="/word/document.xml" ContentType="{kind}.document.main+xml"/>'
            f'<Override PartName="/word/footnotes.xml" ContentType="{kind}.footnotes+xml"/></Types>'
        ),
        "word/document.xml": f"<w:document {space}><w:body>{body}</w:body></w:document>",
        "word/footnotes.xml": f"<w:footnotes {space}>{footnotes}</w:footnotes>",
    }
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, text in (members | (others or {})).items():
            archive.writestr(zipfile.ZipInfo(name), text)
    return file.getvalue()
