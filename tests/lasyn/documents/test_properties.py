"""Generated documents, and a translator that answers with what is hardest to write into them."""

import io
import json
import random
import re
import zipfile
from html import escape

import polib
from hypothesis import given, settings
from hypothesis import strategies as st
from lxml import etree

from engines import Fake, word_file
from lasyn import InputError

SPAN = "keep_0"  # stands only where no translation may reach
PROSE = [
    "word",
    "Two words.",
    "_Open",
    "é",
    "😀",
    " ",
    "  ",
    "\u00a0",
    "\u2028",
    ",",
    "'",
    "%s",
    "{",
    "}",
]
LINES = ["\n", "\n\n", "\r\n", "\t"]
MESSAGE = [
    *PROSE,
    *LINES,
    *'"\\&<|#',
    "<b>",
    "</b>",
    "<br>",
    f"<code>{SPAN}</code>",
    "{n, plural, one {",
]
RUNS = [
    f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"
    for look in ("", "<w:b/>")
    for text in PROSE[:7]
]
RUNS += [f'<w:r><w:fldChar w:fldCharType="{each}"/></w:r>' for each in ("begin", "separate", "end")]
RUNS += [
    f"<w:r><w:instrText>HYPERLINK {SPAN}</w:instrText></w:r>",
    "<w:r><w:tab/></w:r>",
    "</w:p><w:p>",
]
RUNS += [f"<w:hyperlink>{each}{RUNS[0]}</w:hyperlink>" for each in RUNS[-6:-1]]
XLIFF = "<xliff><file><body><trans-unit><source>{}</source></trans-unit></body></file></xliff>"
TIMES = "\n\n2\n00:00:01,000 --> 00:00:02,000\n"
FORMATS = {
    "a.txt": (str, [*PROSE, *LINES, "- ", "\r"]),
    "a.json": (lambda text: json.dumps({SPAN: [text]}), MESSAGE),
    "a.po": (lambda text: f'#: {SPAN}\nmsgid "a{polib.escape(text)}"\nmsgstr ""\n', MESSAGE),
    "a.xlf": (
        XLIFF.format,
        [
            *map(escape, MESSAGE),
            f"<ph>{SPAN}</ph>",
            "<g id='1'>a b</g>",
            "<bx id='1'/>",
            "<ex id='1'/>",
        ]
        + ["<![CDATA[<b>a]]>", "<!-- a -->", "<mrk mtype='seg'>a</mrk>"],
    ),
    "a.html": (
        str,
        [
            *MESSAGE,
            "<p>",
            "</p>",
            "<my-x>",
            "</my-x>",
            "1",
            f"<a href='{SPAN}' title=a>",
            "</a>",
            f"<!--{SPAN}-->",
            "&amp;",
        ]
        + [
            f"<script>{SPAN}</script>",
            f"<i translate=no>{SPAN}</i>",
            "<![a]>",
            "<?a?>",
            "<img alt='a b'>",
        ],
    ),
    "a.md": (
        str,
        [
            *PROSE,
            *LINES,
            *"*[]|$\\\r",
            "# ",
            "> ",
            "- ",
            "\n|-|\n",
            "<p>",
            "\n---\n",
            "!!! a ",
            "[^a]: ",
        ]
        + [
            f"\n\n```\n{SPAN}\n```\n\n",
            f"\n\n[word]: {SPAN}\n\n",
            "[word]",
            "![a b](c)",
            "\n\n<p translate=no>\n\n",
            "</p>",
            "`a`",
        ],
    ),
    "a.srt": (
        lambda text: TIMES.lstrip() + text,
        [*PROSE, *LINES, "<i>", "</i>", "- ", "a b", TIMES, f"{{\\{SPAN}}}"],
    ),
    "a.vtt": (
        lambda text: f"WEBVTT{TIMES}{text}",
        [*PROSE, *LINES, f"<v {SPAN}>", "<b>", "</b>", "&lt;", "a b", TIMES, "<00:01.500>"],
    ),
    "a.docx": (lambda text: word_file(f"<w:p>{text}</w:p>"), RUNS),
}
AWKWARD = [*"<>&\"'\\|*#%", "-", "1.", "]]>", "-->", "Öl", "`"]


@st.composite
def documents(draw):
    name = draw(st.sampled_from(list(FORMATS)))
    wrap, parts = FORMATS[name]
    made = wrap("".join(draw(st.lists(st.sampled_from(parts), min_size=3, max_size=25))))
    return name, made if isinstance(made, bytes) else made.encode()


def awkward(seed):
    def change(text):
        chance, words = (
            random.Random(seed),
            text.replace("<g id", "<g\0id").replace("<x id", "<x\0id").split(" "),
        )
        extra = chance.choice(AWKWARD)
        words.insert(
            chance.randint(0, len(words)), escape(extra) if "\0" in "".join(words) else extra
        )
        if chance.random() < 0.5:
            chance.shuffle(words)
        return " ".join(words).replace("\0", " ").replace(SPAN, "changed")

    return Fake(change)


def readable(data, name):
    """The text that must hold the protected spans, after a check of its syntax."""
    if name == "a.docx":
        data = zipfile.ZipFile(io.BytesIO(data)).read("word/document.xml")
    if name in ("a.docx", "a.xlf"):
        etree.fromstring(data)
    if name == "a.json":
        json.loads(data)
    if name == "a.po":
        polib.pofile(data.decode().replace("\u2028", " "))
    return data.decode()


@settings(max_examples=600)
@given(documents(), st.integers(), st.booleans())
def test_no_translation_breaks_a_file_or_reaches_a_protected_span(document, seed, revising):
    name, data = document
    try:
        same, _ = Fake(str).convert(data, name, revising)
    except InputError:
        assert name == "a.html"  # the only one that these parts can break
        return
    assert same == data or (name in ("a.po", "a.xlf") and not revising)
    new, report = awkward(seed).convert(data, name, revising)
    before, after = readable(same, name), readable(new, name)
    failed = any(each.kind == "error" for each in report.findings)
    if not (failed and name in ("a.po", "a.xlf")):  # there, a failed message is left out
        assert after.count(SPAN) == before.count(SPAN)
    if name in ("a.srt", "a.vtt"):
        assert re.findall(".*-->.*", after) == re.findall(".*-->.*", before)


@settings(max_examples=400)
@given(documents(), st.integers(0, 10_000), st.integers(0, 9), st.binary(max_size=3), st.booleans())
def test_a_damaged_file_is_read_or_refused_in_one_line(document, at, lost, added, revising):
    name, data = document
    at %= len(data) + 1
    try:
        Fake().convert(data[:at] + added + data[at + lost :], name, revising)
    except InputError as error:
        assert str(error).startswith(name) and "\n" not in str(error)
