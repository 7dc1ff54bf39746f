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
from lasyn.documents.tags import BLOCKS, INLINE
from lasyn.documents.tokens import Escaped, Kind, Token, paired, scan, visible
from lasyn.documents.tree import in_ascii

READ_OUT = {"alt", "title", "placeholder", "aria-label", "aria-description", "label"}
BUTTONS = ("button", "submit", "reset")
DESCRIPTIONS = re.compile(r"(?:og:|twitter:)?(?:description|title)|keywords")
ATTRIBUTE = re.compile(
    r"""(?<=[\s"'/])([^\s/>="']++)\s*+=\s*+(?:"([^"]*)"|'([^']*)'|(?P<bare>[^\s>]+))"""
)
TEMPLATE = re.compile(r"\{\{[^{}]*\}\}|\{%[^{}]*%\}|\{#[^{}]*#\}|<%[^<]*?%>")
SIGN = re.compile(r"\W*\d*\W*")
LONGEST_SIGN = 12  # tokens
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
    tokens = [each for _, block in blocks for each in _items_apart(_signs(paired(block, "break")))]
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
    events = [event for event, _ in parts]
    depth = sum((each.kind == "open") - (each.kind == "close") for each in events)
    has_block = events[0].name != "svg" and any(each.name in BLOCKS for each in events)
    if depth or has_block or events[0].kind == "text":
        return Token("break", raw)
    shown = html.unescape("".join(part.text for event, part in parts if event.kind == "text"))
    return Token("atom" if shown.strip() else "mark", raw, shown)


def _tokens(document: ParsedDocument, event: Event, part: Escaped, escape: Escape) -> list[Token]:
    if event.kind == "text":
        return _text_tokens(part)
    kind = "break" if event.name in BLOCKS else event.kind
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


def _signs(tokens: list[Token]) -> list[Token]:
    """An icon, a footnote's mark or a heading's ¶ is one mark, and no word of the sentence."""
    found: list[Token] = []
    starts: list[int] = []
    for at, token in enumerate(tokens):
        found.append(token)
        if token.kind == "open":
            starts.append(len(found) - 1)
        elif token.kind == "close" and len(span := found[(start := starts.pop()) :]) < LONGEST_SIGN:
            text, names = visible(span), {each.text for each in span if each.kind == "open"}
            glued = visible(tokens[at + 1 : at + 2]).isalpha()
            noted = SIGN.fullmatch(text) and ("sup" in names or glued or not text.isdigit())
            plain = all(each.kind not in ("break", "space") for each in span)
            if plain and (not text or (noted and "a" in names)):
                raw = "".join(each.raw for each in span)
                found[start:] = [Token("mark", raw, "", partial(render, [*span]))]
    return found


def _items_apart(tokens: list[Token]) -> list[Token]:
    """Links, buttons and the like with no word between them are a menu, not one sentence."""
    items: list[list[Token]] = [[]]
    depth = 0
    for token in tokens:
        is_end = token.kind in ("open", "close") and (token.text == "a" or token.text not in INLINE)
        depth -= is_end and token.kind == "close"
        if is_end and not depth:
            items += [token._replace(kind="break")], []
        elif not depth and token.kind == "text" and token.text.isalnum():
            return tokens
        else:
            items[-1].append(token)
        depth += is_end and token.kind == "open"
    return tokens if len(items) == 1 else [x for item in items for x in _items_apart(item)]
