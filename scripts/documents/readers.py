"""Each format as another library reads it, to judge what `lasyn document` wrote."""

import io
import json
import re
import zipfile
from collections.abc import Callable, Iterator
from itertools import groupby
from pathlib import PurePath
from typing import Any

import docx
import lxml.html
import polib
import pysubs2
import yaml
from lxml import etree
from markdown_it import MarkdownIt

CODE = {"code", "kbd", "pre", "samp", "script", "style", "svg", "textarea", "tt", "var"}
READ_OUT = {"alt", "title", "placeholder", "aria-label", "content", "value"}
Parts = Iterator[str | tuple[Any, ...]]  # prose, and as tuples all that may not change


def contents(data: bytes, name: str) -> tuple[list[tuple[Any, ...]], str]:
    """A file's structure, and its prose without spaces. A catalogue gives what a program shows."""
    parts = list(READERS[PurePath(name).suffix](data))
    prose = "".join(each for each in parts if isinstance(each, str))
    return [each for each in parts if not isinstance(each, str)], "".join(prose.split())


def _text(data: bytes) -> str:
    return data.decode("utf-8-sig").replace("\r\n", "\n")


def _plain(data: bytes) -> Parts:
    for line in _text(data).rstrip("\n").split("\n"):
        yield (len(line) - len(line.lstrip()), bool(line.strip()))
        yield line


def _po(data: bytes) -> Parts:
    for each in polib.pofile(_text(data)):
        flags = sorted(set(each.flags) - {"fuzzy"})
        yield each.msgctxt, each.msgid, each.msgid_plural, each.comment, each.occurrences, flags
        if each.msgid_plural:
            yield each.msgstr_plural[0] or each.msgid
            yield each.msgstr_plural[1] or each.msgid_plural
        else:
            yield each.msgstr or each.msgid


def _xliff(data: bytes) -> Parts:
    for unit in etree.fromstring(data).iter("{*}trans-unit", "{*}segment"):
        source, target = unit.find("{*}source"), unit.find("{*}target")
        yield (unit.get("id"), [_xml(each) for each in unit if each is not target])
        shown = source if target is None or not (target.text or len(target)) else target
        yield from ((each.tag, dict(each.attrib)) for each in shown.iterdescendants())
        yield from shown.itertext()


def _xml(element: Any) -> bytes:
    return etree.tostring(element, with_tail=False)


def _json(data: bytes) -> Parts:
    def walk(value: Any) -> Parts:
        if isinstance(value, dict | list):
            for key, each in value.items() if isinstance(value, dict) else enumerate(value):
                yield (key,)
                yield from walk(each)
        else:
            yield value if isinstance(value, str) else (value,)

    return walk(json.loads(_text(data)))


def _html(data: bytes) -> Parts:
    def walk(element: Any, code: bool) -> Parts:
        code |= element.tag in CODE or not isinstance(element.tag, str)
        code |= element.get("translate") == "no"
        attributes = dict(element.attrib)
        yield from (attributes.pop(name) for name in sorted(READ_OUT & attributes.keys()))
        yield (str(element.tag), {k: v for k, v in attributes.items() if "lang" not in k})
        yield (element.text,) if code else element.text or ""
        for child in element:
            yield from walk(child, code)
            yield (child.tail,) if code else child.tail or ""
        yield ("end",)

    parser = lxml.html.HTMLParser(encoding="utf-8")
    return walk(etree.fromstring(f"{_text(data).strip()}<br>".encode(), parser), False)


def _markdown(data: bytes) -> Parts:
    text = _text(data)
    if front := re.match(r"---\n(\w.*?)\n---\n", text, re.DOTALL):
        yield from _json(json.dumps(yaml.safe_load(front[1]), default=str).encode())
        text = text[front.end() :]
    page = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(text + "\n")
    yield from _html(page.encode())


def _subtitles(data: bytes) -> Parts:
    for cue in pysubs2.SSAFile.from_string(_text(data)):
        yield cue.start, cue.end, re.findall(r"\{\\[^}]*\}", cue.text), bool(cue.plaintext)
        yield cue.plaintext


def _docx(data: bytes) -> Parts:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    if b"purl.oclc.org" not in members["_rels/.rels"]:  # python-docx lacks the strict variant
        docx.Document(io.BytesIO(data))
    for name, content in members.items():
        yield (name,)
        if not name.startswith("word/") or not name.endswith(".xml"):
            yield (content,)
            continue
        for look, group in groupby(_word_items(etree.fromstring(content)), lambda x: x[0]):
            yield (look,)
            yield from (text for _, text in group)


def _word_items(root: Any) -> Iterator[tuple[Any, str]]:
    """Each text with its look and its parents, and each other element."""
    for each in root.iter(etree.Element):
        name, parents = _local(each), [_local(x) for x in each.iterancestors()]
        if name == "t" and each.text:
            own = each.getparent().findall("{*}rPr/*")
            look = [(x.tag, dict(x.attrib)) for x in own if _local(x) not in UNSEEN]
            yield (look, parents), each.text
        elif name not in UNSEEN and "rPr" not in (name, *parents):
            yield (name, dict(each.attrib), each.text, parents), ""


def _local(element: Any) -> str:
    return element.tag.rpartition("}")[2]


UNSEEN = {"r", "t", "lang", "noProof", "webHidden", "proofErr", "lastRenderedPageBreak"}
READERS: dict[str, Callable[[bytes], Parts]] = {
    ".po": _po,
    ".pot": _po,
    ".xlf": _xliff,
    ".json": _json,
    ".md": _markdown,
    ".html": _html,
    ".srt": _subtitles,
    ".vtt": _subtitles,
    ".docx": _docx,
    ".txt": _plain,
}
