"""A Word paragraph as tokens, and those as runs again.

Word cuts a sentence into runs wherever it was edited. Runs that look alike are joined. The
commonest look is the paragraph's own, and each other one is a span.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import count, groupby
from typing import NamedTuple

from lasyn.documents.document import Edit, ParsedDocument, splice
from lasyn.documents.passage import Stretch, Style
from lasyn.documents.prose import Done, Prose, flatten
from lasyn.documents.tokens import Escaped, Kind, Token, paired, words
from lasyn.documents.tree import Element, characters, escape

CONTAINERS = {"hyperlink", "ins", "moveTo", "smartTag", "customXml", "dir", "bdo", "sdt"}
HINTS = {"proofErr", "lastRenderedPageBreak"}  # Word works them out anew
UNSEEN = {"lang", "noProof", "webHidden"}  # properties that do not change a run's look
BREAKS = {"tab", "br", "cr", "ptab"}
HYPHENS = {"noBreakHyphen": "\u2011", "softHyphen": "\u00ad"}
CODE_STYLES = re.compile(r'rStyle [^>]*"(?:VerbatimChar|SourceText|HTMLCode|\w*Code(?:Char)?)"')
LOOK = "look"  # the name of a span whose opening token holds run properties


class Run(NamedTuple):
    """Text in one look."""

    string: Escaped
    look: str
    properties: str
    raw: str  # as a run of its own


def paragraph_edits(document: ParsedDocument, text: str, root: Element, place: str) -> list[Edit]:
    return _Paragraphs(document, text, place).within(root)


def _is_word(element: Element) -> bool:
    return element.namespace.endswith(("wordprocessingml/2006/main", "wordprocessingml/main"))


class _Paragraphs:
    def __init__(self, document: ParsedDocument, text: str, place: str) -> None:
        self._document, self._text = document, text
        self._places = (f"{place} {number}" for number in count(1))

    def within(self, element: Element) -> list[Edit]:
        """For the outermost paragraphs in it. Those of a text box are edited with the box."""
        edits: list[Edit] = []
        for child in element.children:
            is_paragraph = child.name == "p" and _is_word(child)
            edits += self._paragraph(child) if is_paragraph else self.within(child)
        return edits

    def _raw(self, element: Element | None) -> str:
        return self._text[element.start : element.end] if element else ""

    def _paragraph(self, paragraph: Element) -> list[Edit]:
        place, first = next(self._places), len(self._document.stretches)
        children = [each for each in paragraph.children if each.name != "pPr"]
        if not children:
            return []
        items = _fields(self._items(children))
        usual = _usual(items)
        tokens = paired(_tokens(items, usual.look), "break")
        prose = self._document.add(tokens, Style(escape), place)
        own = self._document.stretches[first:]
        write = partial(_write, prose, own, paragraph.prefix, usual.properties)
        return [(children[0].start, children[-1].end, write)]

    def _items(self, elements: Iterable[Element]) -> Iterator[Run | Token]:
        for each in elements:
            inner = each.child("sdtContent") if each.name == "sdt" else each
            if each.name == "r" and _is_word(each):
                yield from self._run(each)
            elif _holds_prose(each) and inner and (content := _content(inner)):
                yield Token("open", self._text[each.start : content[0].start], each.name)
                yield from self._items(content)
                yield Token("close", self._text[content[-1].end : each.end], each.name)
            elif each.name in ("fldSimple", "oMath"):
                yield Token("atom", self._raw(each), "{…}")
            elif each.name not in HINTS:
                yield Token("mark", self._raw(each))

    def _run(self, run: Element) -> Iterator[Run | Token]:
        text, own = self._text, run.child("rPr")
        properties = self._raw(own)
        look = "".join(self._raw(x) for x in (own.children if own else ()) if x.name not in UNSEEN)
        head, tail = text[run.start : run.inside] + properties, text[run.closing : run.end]
        for each in run.children:
            raw = head + self._raw(each) + tail
            if each.name == "t":
                string = characters(text[each.inside : each.closing])
                code = CODE_STYLES.search(look)
                yield (
                    Token("atom", raw, string.text) if code else Run(string, look, properties, raw)
                )
            elif each.name in HYPHENS:
                yield Run(Escaped.plain(HYPHENS[each.name]), look, properties, raw)
            elif each.name == "fldChar":
                yield Token("break", raw, each.attributes.get("fldCharType", ""))
            elif each.name == "instrText":
                yield Token("break", raw, f" {text[each.inside : each.closing]}")
            elif each is not own and each.name not in HINTS:
                kind: Kind = "break" if each.name in BREAKS else "mark"
                write = partial(splice, text, self.within(each), start=each.start, end=each.end)
                yield Token(kind, raw, "", partial(_between, head, write, tail))


def _holds_prose(element: Element) -> bool:
    return element.name in CONTAINERS or "HYPERLINK" in element.attributes.get("instr", "")


def _content(container: Element) -> list[Element]:
    return [each for each in container.children if not each.name.endswith("Pr")]


def _between(head: str, write: partial[str], tail: str, done: Done) -> str:
    return head + write(done) + tail


def _fields(items: Iterable[Run | Token]) -> list[Run | Token]:
    """A link's field is a span. Any other is an atom that Word fills in, as a page number is."""
    found: list[Run | Token] = []
    begun: list[int] = []  # a table of contents ends only in a later paragraph
    for item in items:
        found.append(item)
        if item[::2] == ("break", "begin"):
            begun.append(len(found) - 1)
        elif item[::2] == ("break", "end") and begun:
            start = begun.pop()
            found[start:] = list(_field(found[start:]))
    return found


def _field(items: list[Run | Token]) -> Iterator[Run | Token]:
    signs = [x.text if isinstance(x, Token) and x.kind == "break" else "" for x in items]
    at = signs.index("separate") + 1 if "separate" in signs else 0
    linked = at and "HYPERLINK" in "".join(signs[:at]).replace(" ", "")
    if linked:
        yield Token("open", _xml(items[:at]), "field")
        yield from items[at:-1]
        yield Token("close", _xml(items[-1:]), "field")
    else:
        yield Token(
            "atom", _xml(items), "".join(x.string.text for x in items if isinstance(x, Run))
        )


def _xml(items: list[Run | Token]) -> str:
    return "".join(each.raw for each in items)


def _usual(items: list[Run | Token]) -> Run:
    """A run in the commonest look. A link's look counts last, so that no new word gets it."""
    lengths, depth = Counter[str](), 0
    runs = {"": Run(Escaped.plain(""), "", "", "")}
    for each in items:
        if isinstance(each, Token):
            depth += (each.kind == "open") - (each.kind == "close")
        else:
            runs[each.look] = runs[each.look] if each.look in lengths else each
            lengths[each.look] += 0 if depth else len(each.string.text)
    return runs[max(lengths, key=lengths.__getitem__, default="")]


def _tokens(items: list[Run | Token], usual: str) -> Iterator[Token]:
    for look, group in groupby(items, lambda each: each.look if isinstance(each, Run) else None):
        found = list(group)
        if runs := [each for each in found if isinstance(each, Run)]:
            raws = [raw for each in runs for raw in each.string.raws]
            inner = list(words(Escaped("".join(each.string.text for each in runs), raws)))
            if look != usual:
                inner = [Token("open", runs[0].properties, LOOK), *inner, Token("close", "", LOOK)]
            yield from inner
        else:
            yield from (each for each in found if isinstance(each, Token))


def _write(prose: Prose, own: list[Stretch], prefix: str, usual: str, done: Done) -> str | None:
    if all(done.get(each, each.tokens) is each.tokens for each in own):
        return None
    parts, looks = [], [usual]
    for is_text, group in groupby(flatten(prose, done), lambda x: x.kind in ("text", "space")):
        if is_text:
            parts.append(_run_xml(prefix, looks[-1], "".join(each.raw for each in group)))
            continue
        for token in group:
            if token[::2] == ("open", LOOK):
                looks.append(token.raw)
            elif token[::2] == ("close", LOOK):
                looks.pop()
            else:
                parts.append(token.raw)
    return "".join(parts)


def _run_xml(prefix: str, properties: str, raw: str) -> str:
    start, end = f'<{prefix}t xml:space="preserve">', f"</{prefix}t>"
    for name, hyphen in HYPHENS.items():
        raw = raw.replace(hyphen, f"{end}<{prefix}{name}/>{start}")
    return f"<{prefix}r>{properties}{start}{raw}{end}</{prefix}r>"
