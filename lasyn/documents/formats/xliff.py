"""XLIFF 1.2 and 2: each source without a translation gets a target, marked for review."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from lasyn.documents.accelerators import mark_in_use
from lasyn.documents.document import (
    Direction,
    ParsedDocument,
    always,
    give_sources,
    is_source_text,
    same_language,
)
from lasyn.documents.limits import Malformed, decode
from lasyn.documents.passage import Stretch, Style, Unfit
from lasyn.documents.prose import Done, Prose, render
from lasyn.documents.strings import add_tokens, string_tokens
from lasyn.documents.tokens import Escaped, Token
from lasyn.documents.tree import Element, characters, escape, in_ascii, parse, with_attribute

STARTS, ENDS = ("bpt", "bx", "sc", "sm"), ("ept", "ex", "ec", "em")
UNTRANSLATED = ("new", "needs-translation", "initial")  # states
CDATA = re.compile(r"(\s*<!\[CDATA\[)((?:(?!\]\]>).)*+)(\]\]>\s*)", re.DOTALL)
COMMENT = re.compile(r"(<!--.*?-->|<\?.*?\?>)", re.DOTALL)
OTHER_ENCODING = re.compile(r"""<\?xml[^>]*encoding\s*=\s*["'](?!utf-?8)""", re.IGNORECASE)
BLANK = "\ue000"  # stands for an inline element while the text around it is read


def read(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    return Xliff(decode(data), name, direction)


class Xliff(ParsedDocument):
    def __init__(self, text: str, name: str, direction: Direction) -> None:
        super().__init__(name, direction)
        self.text, root = text, parse(text)
        if root.name != "xliff":
            raise Malformed(f"is not XLIFF: its root is <{root.name}>", root.line)
        self._second = root.attributes.get("version", "").startswith("2")
        self._ascii = bool(OTHER_ENCODING.match(text))
        sources = (each for each in root.walk() if each.name == "source" and not each.children)
        labels = (characters(text[each.inside : each.closing]).text for each in sources)
        self._accelerator = direction.accelerator(mark_in_use(labels))
        for file in [root] if self._second else (x for x in root.children if x.name == "file"):
            original = self._languages(file)
            for unit in _units(file, "segment" if self._second else "trans-unit", True):
                if (source := unit.child("source")) and direction.revising:
                    self._revise(unit, source)
                elif source:
                    self._translate(unit, source, original)
            if original:
                self.note_kept(file.attributes.get("trgLang") or file.attributes["target-language"])

    def _languages(self, file: Element) -> bool:
        """Check and set them. True if the file is the source language's own."""
        keys = ("srcLang", "trgLang") if self._second else ("source-language", "target-language")
        source, target = map(file.attributes.get, keys)
        ours, renamed = self.direction.target_lang, self.direction.renamed(target or "")
        self.direction.check(source, renamed or target, file.line)
        if ours and not self.direction.revising and (renamed or not target):
            self._set(file, {keys[1]: ours.replace("_", "-")}, [])
        return bool(renamed)

    def _set(self, element: Element, attributes: dict[str, str], own: list[Stretch]) -> None:
        """Change a start tag, unless one of `own` fails."""
        tag = _with_attributes(self.text[element.start : element.inside], attributes)
        self.edits.append((element.start, element.inside, partial(_if_whole, own, always(tag))))

    def _revise(self, unit: Element, source: Element) -> None:
        if target := unit.child("target"):
            prose = self._prose(self, target)
            give_sources(prose, self._prose(ParsedDocument(self.name, self.direction), source))
            self.replace(target.inside, target.closing, prose)

    def _translate(self, unit: Element, source: Element, original: bool) -> None:
        target, text = unit.child("target"), self.text
        filled = target is not None and self._is_translation(unit, source, target)
        texts = (text[each.inside : each.closing] for each in (source, target or source))
        if filled and not (original and is_source_text(*texts)):
            self.kept += 1
            return
        source = (target if filled else unit.child("seg-source")) or source
        first = len(self.stretches)
        prose, name = self._prose(self, source), f"{source.prefix}target"
        own, marks = self.stretches[first:], {}
        if not self._second:
            marks = {"state": "needs-review-translation", "state-qualifier": "mt-suggestion"}
        if target:
            start, end = target.start, target.end
            tag = re.sub(r"\s*/>$", ">", text[start : target.inside])
            ours = self.direction.target_lang
            if ours and not same_language(target.attributes.get("lang", ours), ours):
                marks["xml:lang"] = ours
        else:
            start = end = source.end
            before = text[unit.inside : source.start]
            tag = f"{before[len(before.rstrip()) :]}<{name}>"
            if "space" in source.attributes:
                marks["xml:space"] = source.attributes["space"]
        whole = [Token("break", _with_attributes(tag, marks)), *prose, Token("break", f"</{name}>")]
        self.edits.append((start, end, partial(_if_whole, own, partial(render, whole))))
        if self._second:
            self._set(unit, {"state": "translated", "subState": "lasyn:needs-review"}, own)
        elif unit.attributes.get("approved") == "yes":
            self._set(unit, {"approved": "no"}, own)

    def _is_translation(self, unit: Element, source: Element, target: Element) -> bool:
        """Not if it is empty, or a copy of the source that is marked as waiting for one."""
        old, new = (self.text[each.inside : each.closing].strip() for each in (source, target))
        state = (unit if self._second else target).attributes.get("state")
        filled = any(x.name != "mrk" for x in list(target.walk())[1:]) or any(
            isinstance(part, str) and characters(part).text.strip()
            for each in target.walk()
            for part in each.content(self.text)
        )
        return filled and not (old == new and state in UNTRANSLATED)

    def _prose(self, document: ParsedDocument, element: Element) -> Prose:
        style = Style(self._escape, accelerator=self._accelerator)
        if not self._ascii and (
            cdata := CDATA.fullmatch(self.text, element.inside, element.closing)
        ):
            style = Style(accelerator=self._accelerator, check=_check_cdata)
            tokens = string_tokens(document, Escaped.plain(cdata[2]), style, element.line)
            tokens = [Token("break", cdata[1]), *tokens, Token("break", cdata[3])]
            return add_tokens(document, tokens, style, element.line)
        # The text is read as one message, since an ICU choice may reach over inline elements.
        texts: list[str] = []
        raws: list[str] = []
        inline: dict[str, Token] = {}
        for part in self._content(element):
            if isinstance(part, Token):
                inline[part.raw] = part
                part = Escaped(BLANK, [part.raw])
            texts.append(part.text)
            raws += part.raws
        string = Escaped("".join(texts), raws)
        tokens = string_tokens(document, string, style, element.line, inline)
        return add_tokens(document, tokens, style, element.line)

    def _escape(self, text: str) -> str:
        return in_ascii(escape(text)) if self._ascii else escape(text)

    def _content(self, element: Element) -> Iterator[Token | Escaped]:
        text = self.text
        for part in element.content(text):
            if isinstance(part, str):
                for at, raw in enumerate([part] if "<![" in part else COMMENT.split(part)):
                    yield Token("mark", raw) if at % 2 else characters(raw)
                continue
            attributes, raw = part.attributes, text[part.start : part.end]
            frozen = attributes.get("translate") == "no" or attributes.get("mtype") == "protected"
            if part.name in ("g", "mrk", "pc") and not frozen and part.inside < part.closing:
                apart = attributes.get("mtype") == "seg"
                yield Token("break" if apart else "open", text[part.start : part.inside], part.name)
                yield from self._content(part)
                yield Token("break" if apart else "close", text[part.closing : part.end], part.name)
            else:
                yield _code(part, raw)


def _code(element: Element, raw: str) -> Token:
    """An inline element without prose: one end of a span, a line break, or a variable."""
    attributes = element.attributes
    name = attributes.get("rid") or attributes.get("startRef") or attributes.get("id", "")
    if element.name in STARTS + ENDS:
        return Token("open" if element.name in STARTS else "close", raw, f"code {name}")
    if attributes.get("ctype") == "lb" or attributes.get("subType") == "xlf:lb":
        return Token("break", raw)
    if tag := re.fullmatch(r"(START|CLOSE)_(\w+?)(?:_\d+)?", name):  # Angular's HTML tags
        return Token("open" if tag[1] == "START" else "close", raw, tag[2])
    shown = attributes.get("equiv-text") or attributes.get("disp") or "{…}"
    return Token("mark", raw) if element.name == "it" else Token("atom", raw, shown)


def _units(element: Element, name: str, translated: bool) -> Iterator[Element]:
    for child in element.children:
        wanted = {"yes": True, "no": False}.get(child.attributes.get("translate", ""), translated)
        if child.name == name and wanted:
            yield child
        elif child.name in ("file", "body", "group", "unit"):
            yield from _units(child, name, wanted)


def _with_attributes(tag: str, attributes: dict[str, str]) -> str:
    for name, value in attributes.items():
        tag = with_attribute(tag, name, value)
    return tag


def _if_whole(own: list[Stretch], write: Callable[[Done], str | None], done: Done) -> str | None:
    return write(done) if all(each in done for each in own) else None


def _check_cdata(old: Sequence[Token], new: Sequence[Token]) -> None:
    if "]]>" in "".join(each.raw for each in new):
        raise Unfit("the translation has ]]>, which would end its CDATA section")
