"""HTML: a whole page, or a fragment."""

import html
import re
from collections.abc import Callable
from functools import partial
from itertools import groupby

from lasyn.documents.document import Direction, ParsedDocument
from lasyn.documents.formats.html_events import Event, read_events
from lasyn.documents.limits import decode
from lasyn.documents.passage import Style
from lasyn.documents.prose import Done, Prose, render
from lasyn.documents.tags import INLINE
from lasyn.documents.tokens import Escaped, Kind, Token, paired, scan
from lasyn.documents.tree import in_ascii

READ_OUT = {"alt", "title", "placeholder", "aria-label", "aria-description", "label"}
BUTTONS = ("button", "submit", "reset")
DESCRIPTIONS = re.compile(r"(?:og:|twitter:)?(?:description|title)|keywords")
ATTRIBUTE = re.compile(
    r"""(?<=[\s"'/])([^\s/>="']++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(?P<bare>[^\s>]+))"""
)
TEMPLATE = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{#[^{}]*#\}|<%[^<]*?%>")
Escape = Callable[[str], str]


def read(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    document = ParsedDocument(name, direction)
    text = document.text = decode(data)
    document.replace(0, len(text), add_html(document, Escaped.plain(text), 1))
    return document


def add_html(document: ParsedDocument, source: Escaped, line: int) -> Prose:
    """`source` starts on this line of the document."""
    events = read_events(source.text, line)
    escape = _escape if _is_utf8(source.text, events) else lambda each: in_ascii(_escape(each))
    ends = [*(each.start for each in events[1:]), len(source.text)]
    parts = [(each, source.cut(each.start, end)) for each, end in zip(events, ends, strict=True)]
    tokens: list[Token] = []
    for translated, group in groupby(parts, key=lambda each: each[0].translated):
        if translated:
            tokens += (x for event, part in group for x in _tokens(document, event, part, escape))
        else:
            tokens.append(_untranslated(list(group)))
    # A span that reaches over the end of a block is no part of a sentence.
    blocks = groupby(tokens, key=lambda each: each.kind == "break" and each.text != "br")
    tokens = [each for _, block in blocks for each in _links_apart(paired(block, "break"))]
    return document.add(tokens, Style(escape), line)


def _escape(text: str) -> str:
    return html.escape(text, quote=False).replace("\u00a0", "&nbsp;")


def _is_utf8(text: str, events: list[Event]) -> bool:
    """Whether a browser will read the result as UTF-8. For a fragment, its page decides that."""
    if not text.isascii() or not any(each.name in ("html", "head") for each in events):
        return True
    metas = (each.attributes for each in events if each.name == "meta")
    return any("utf-8" in (x.get("charset") or x.get("content", "")).lower() for x in metas)


def _untranslated(parts: list[tuple[Event, Escaped]]) -> Token:
    raw = "".join(part.raw for _, part in parts)
    if parts[0][0].name not in INLINE:
        return Token("break", raw)
    shown = html.unescape("".join(part.text for event, part in parts if event.kind == "text"))
    return Token("atom" if shown.strip() else "mark", raw, shown)


def _tokens(document: ParsedDocument, event: Event, part: Escaped, escape: Escape) -> list[Token]:
    if event.kind == "text":
        return _text_tokens(part)
    kind = event.kind if event.name in INLINE or event.name == "!--" else "break"
    if not event.attributes:
        return [Token(kind, part.raw, event.name)]
    tag = _start_tag(document, event, part, escape)
    return [Token(kind, part.raw, event.name, partial(render, tag))]


def _text_tokens(text: Escaped) -> list[Token]:
    def template(match: re.Match[str]) -> list[Token]:
        kind: Kind = "atom" if match[0].startswith(("{{", "<%=")) else "break"
        return [text.token(kind, *match.span())]

    return scan(text, TEMPLATE, template, entities=True)


def _start_tag(document: ParsedDocument, event: Event, tag: Escaped, escape: Escape) -> Prose:
    """With the attributes that people read, and the new language."""
    names, prose, done = _read_out(event), Prose(), 0
    for match in ATTRIBUTE.finditer(tag.text):
        name, (start, end) = match[1].lower(), match.span(match.lastindex or 0)
        if name in names:
            style = Style(partial(_in_quotes, escape, '"' if match["bare"] else tag.text[end]))
            value = document.add(_text_tokens(tag.cut(start, end)), style, event.line)
            if match["bare"]:
                value = [Token("break", "", nested=partial(_quoted, value, match["bare"]))]
        elif name in ("lang", "xml:lang") and (
            code := document.direction.renamed(tag.text[start:end])
        ):
            value = [Token("break", code)]
        else:
            continue
        prose += tag.token("break", done, start), *value
        done = end
    return [*prose, Token("break", tag.cut(done).raw)]


def _read_out(event: Event) -> set[str]:
    attributes = event.attributes
    if event.name == "input" and attributes.get("type", "").lower() in BUTTONS:
        return {*READ_OUT, "value"}
    described = attributes.get("name") or attributes.get("property", "")
    return (
        {"content"}
        if event.name == "meta" and DESCRIPTIONS.fullmatch(described.lower())
        else READ_OUT
    )


def _in_quotes(escape: Escape, quote: str, text: str) -> str:
    return escape(text).replace(quote, html.escape(quote))


def _quoted(value: Prose, old: str, done: Done) -> str:
    new = render(value, done)
    return old if new == old else f'"{new}"'


def _links_apart(tokens: list[Token]) -> list[Token]:
    """Links with no word between them are a menu's items, not one sentence."""
    ends = {at for at, x in enumerate(tokens) if x.kind in ("open", "close") and x.text == "a"}
    inside = False
    for at, token in enumerate(tokens):
        inside ^= at in ends
        if not inside and token.kind == "text" and token.text.isalnum():
            return tokens
    if len(ends) <= 2:
        return tokens
    return [x._replace(kind="break") if at in ends else x for at, x in enumerate(tokens)]
