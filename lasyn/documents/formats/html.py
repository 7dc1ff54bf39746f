"""HTML: a whole page, or a fragment. The parser only says where each tag stands."""

import html
import re
from collections.abc import Callable, Iterator
from functools import partial
from html.parser import HTMLParser
from itertools import groupby
from typing import NamedTuple

from lasyn.documents.document import Direction, ParsedDocument, same_language
from lasyn.documents.limits import Malformed, check_depth, decode
from lasyn.documents.passage import Style
from lasyn.documents.prose import Done, Prose, render
from lasyn.documents.tags import INLINE, VOID, elements
from lasyn.documents.tokens import Escaped, Kind, Token, paired, scan
from lasyn.documents.tree import in_ascii

UNTRANSLATED = elements("code kbd math pre samp script style svg textarea tt var xmp")
# For an element, those that end at its start if they were left open.
ENDS = {"li": "li", "dt": "dt dd", "dd": "dt dd", "td": "td th", "th": "td th", "tr": "td th tr"}
ENDS |= {"option": "option", "body": "head"}
ENDS_PARAGRAPH = re.compile("p|div|h[1-6r]|[ou]l|li|d[ltd]|t[dhr]|table|pre|section|blockquote")
READ_OUT = {"alt", "title", "placeholder", "aria-label", "aria-description", "label"}
DESCRIPTIONS = re.compile(r"(?:og:|twitter:)?(?:description|title)|keywords")
ATTRIBUTE = re.compile(r"""([^\s/>="']+)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")
TEMPLATE = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{#[^{}]*#\}|<%[^<]*?%>")
UNFINISHED = re.compile(r"<[A-Za-z!/?]")


class Event(NamedTuple):
    """A tag, a text or a comment. It reaches to the start of the next one."""

    start: int
    line: int
    kind: Kind
    name: str
    attributes: dict[str, str]
    translated: bool


def read(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    document = ParsedDocument(name, direction)
    text = document.text = decode(data)
    document.replace(0, len(text), add_html(document, text, 1))
    return document


def add_html(document: ParsedDocument, text: str, line: int) -> Prose:
    """Read `text`, which starts on this line of the document."""
    events = _Events(text, line).events
    escape = _escape if _is_utf8(text, events) else lambda each: in_ascii(_escape(each))
    ends = [*(each.start for each in events[1:]), len(text)]
    raws = [(each, text[each.start : end]) for each, end in zip(events, ends, strict=False)]
    tokens: list[Token] = []
    for translated, group in groupby(raws, key=lambda each: each[0].translated):
        if translated:
            tokens += (x for event, raw in group for x in _tokens(document, event, raw, escape))
        else:
            tokens.append(_untranslated(list(group)))
    # A span that reaches over the end of a block is no part of a sentence.
    blocks = groupby(tokens, key=lambda each: each.kind == "break" and each.text != "br")
    tokens = [each for _, block in blocks for each in _links_apart(paired(block, "break"))]
    return document.add(tokens, Style(escape), line)


class _Events(HTMLParser):
    def __init__(self, text: str, line: int) -> None:
        super().__init__()
        self.events: list[Event] = []
        self._first_line = line
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._open = [("", True)]  # each open element, and whether its content is translated
        if endless := re.search(r"&#[0-9]{4000}", text):  # Python refuses to read such a number
            at = line + text.count("\n", 0, endless.start())
            raise Malformed("has a character reference with thousands of digits", at)
        try:
            self.feed(text)
        except AssertionError:
            raise Malformed("has a declaration that is not HTML", self._line()) from None
        # The parser would need quadratic time for a text of tags that never end.
        if UNFINISHED.match(self.rawdata) or (self.cdata_elem and self.rawdata):
            self._add("break")
        else:
            self.close()
        if not self.events or self.events[0].start:
            self.events.insert(0, Event(0, line, "break", "", {}, True))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_startendtag(tag, attrs)
        if tag not in VOID:
            self._open.append((tag, self.events[-1].translated))
            check_depth(len(self._open) - 1, self._line())
            self.events[-1] = self.events[-1]._replace(kind="open")

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        ended = ENDS.get(tag, "").split() + ["p"] * bool(ENDS_PARAGRAPH.fullmatch(tag))
        while ended:
            at = max(n for n, (name, _) in enumerate(self._open) if name not in INLINE)
            if self._open[at][0] not in ended:
                break
            del self._open[at:]
        attributes = {name: value or "" for name, value in reversed(attrs)}
        said = attributes.get("translate", "inherit").lower()
        translated = said in ("yes", "") or (self._open[-1][1] and tag not in UNTRANSLATED)
        if said == "no" or "notranslate" in attributes.get("class", "").split():
            translated = False
        self._add("mark", tag, attributes, translated and tag not in ("script", "style"))

    def handle_endtag(self, tag: str) -> None:
        found = [at for at, (name, _) in enumerate(self._open) if name == tag]
        self._add("close", tag, translated=self._open[found[-1] if found else -1][1])
        if found:
            del self._open[found[-1] :]

    def handle_data(self, data: str) -> None:
        if not self.events or self.events[-1].kind != "text":
            self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("mark", "!--")

    def handle_pi(self, data: str) -> None:
        self._add("break")

    handle_decl = unknown_decl = handle_pi  # type: ignore[assignment]

    def _line(self) -> int:
        return self._first_line + self.getpos()[0] - 1

    def _add(
        self,
        kind: Kind,
        name: str = "",
        attributes: dict[str, str] | None = None,
        translated: bool | None = None,
    ) -> None:
        line, column = self.getpos()
        translated = self._open[-1][1] if translated is None else translated
        start = self._line_starts[line - 1] + column
        self.events.append(Event(start, self._line(), kind, name, attributes or {}, translated))


def _escape(text: str) -> str:
    return html.escape(text, quote=False).replace("\u00a0", "&nbsp;")


def _is_utf8(text: str, events: list[Event]) -> bool:
    """Whether a browser will read the result as UTF-8. A fragment's page decides that."""
    if not text.isascii() or not any(each.name in ("html", "head") for each in events):
        return True
    metas = (each.attributes for each in events if each.name == "meta")
    return any("utf-8" in (x.get("charset") or x.get("content", "")).lower() for x in metas)


def _untranslated(raws: list[tuple[Event, str]]) -> Token:
    inline = raws[0][0].name in INLINE
    shown = "".join(raw for event, raw in raws if event.kind == "text")
    kind: Kind = "break" if not inline else "atom" if shown.strip() else "mark"
    return Token(kind, "".join(raw for _, raw in raws), html.unescape(shown) * inline)


def _tokens(
    document: ParsedDocument, event: Event, raw: str, escape: Callable[[str], str]
) -> Iterator[Token]:
    if event.kind == "text":
        yield from _text_tokens(raw)
        return
    kind = event.kind if event.name in INLINE or event.name == "!--" else "break"
    tag = _tag(document, event, raw, escape) if event.attributes else None
    yield Token(kind, raw, event.name, tag and partial(render, tag) or None)


def _text_tokens(raw: str) -> list[Token]:
    def template(match: re.Match[str]) -> list[Token]:
        return [
            Token("atom" if match[0].startswith(("{{", "<%=")) else "break", match[0], match[0])
        ]

    return scan(Escaped.plain(raw), TEMPLATE, template, entities=True)


def _tag(document: ParsedDocument, event: Event, raw: str, escape: Callable[[str], str]) -> Prose:
    """A start tag, with the attributes that people read."""
    attributes, names, direction = event.attributes, set(READ_OUT), document.direction
    if event.name == "input" and attributes.get("type", "").lower() in (
        "button",
        "submit",
        "reset",
    ):
        names.add("value")
    described = attributes.get("name") or attributes.get("property", "")
    if event.name == "meta" and DESCRIPTIONS.fullmatch(described.lower()):
        names.add("content")
    prose, done = Prose(), 0
    for match in ATTRIBUTE.finditer(raw):
        name, group = match[1].lower(), match.lastindex or 0
        if name in names:
            quote = raw[match.end() - 1] if group < 4 else '"'
            style = Style(partial(_in_quotes, escape, quote))
            value = document.add(_text_tokens(match[group]), style, event.line)
            if group == 4 and not direction.revising:  # the translation may have a space
                value = [Token("break", "", nested=partial(_quoted, value, match[group]))]
        elif name in ("lang", "xml:lang") and _is_source(match[group], direction):
            value = [Token("break", (direction.target_lang or "").replace("_", "-"))]
        else:
            continue
        prose += Token("break", raw[done : match.start(group)]), *value
        done = match.end(group)
    return [*prose, Token("break", raw[done:])]


def _is_source(code: str, direction: Direction) -> bool:
    source, target, revising = direction
    return (
        bool(target)
        and not revising
        and same_language(code, source)
        and not same_language(code, target)
    )


def _in_quotes(escape: Callable[[str], str], quote: str, text: str) -> str:
    return escape(text).replace(quote, html.escape(quote))


def _quoted(value: Prose, old: str, done: Done) -> str:
    new = render(value, done)
    return old if new == old else f'"{new}"'


def _links_apart(tokens: list[Token]) -> Iterator[Token]:
    """Links with no word between them are a menu's items, not one sentence."""
    depth, linked = 0, 0
    for token in tokens:
        depth += (token[::2] == ("open", "a")) - (token[::2] == ("close", "a"))
        linked += token[::2] == ("open", "a")
        if not depth and token.kind == "text" and token.text.isalnum():
            linked = 0
            break
    for token in tokens:
        yield (
            token._replace(kind="break")
            if linked > 1 and token.text == "a" and token.kind in ("open", "close")
            else token
        )
