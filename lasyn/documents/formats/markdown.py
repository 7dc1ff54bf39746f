"""Markdown. markdown-it finds the blocks, whose text is translated with its inline marks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from typing import Any

from markdown_it import MarkdownIt
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from lasyn.documents.document import Direction, ParsedDocument
from lasyn.documents.formats.front_matter import add_front_matter
from lasyn.documents.formats.html import add_html
from lasyn.documents.formats.html_events import read_events
from lasyn.documents.limits import MAX_DEPTH, Malformed, check_depth, decode
from lasyn.documents.passage import Style, Unfit
from lasyn.documents.prose import render
from lasyn.documents.tokens import Escaped, Token, scan, words
from lasyn.documents.wrapping import rewrap

LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
PROSE_BLOCKS = ("paragraph_open", "heading_open")
INLINE_DEPTH = 20  # markdown-it's time grows with it, on a line of brackets
NOT_TRANSLATED = re.compile(r"translate=.?no|notranslate")
CELL = re.compile(r"(?:\\\||[^|])+")
# What site generators read at the edges of a line: a task's box, an alert, a heading's id.
EDGE = r"\A\[[ xX]\][ \t]|^\[![A-Za-z]+\]|^:::.*|^\{[%{][^{}]*\}\}?$|[ \t]\{[#.:][^{}]*\}$"
SPECIAL = re.compile(
    rf"(?P<edge>{EDGE}|(?<![ \t]) {{2,}}\n|\\\n|<br ?/?>)|\\[^\n]"
    r"|(?P<code>(?<!`)(`++)(?s:.){1,2000}?(?<!`)\3(?!`)|\$(?![\s\d])[^$\n]{1,200}(?<!\s)\$)"
    r"|!\[(?P<alt>[^\[\]\\]*)\](?:\((?:[^()]|\([^()]*\)){0,2000}+\)|\[[^\[\]]+\])"
    r"|(?<!\])\[(?P<label>[^\[\]^][^\[\]]*)\](?:\[\])?(?![(\[])",
    re.MULTILINE,
)


@cache
def _parser(inline: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"maxNesting": INLINE_DEPTH if inline else MAX_DEPTH + 2})
    parser.enable(["table", "strikethrough"]).use(admon_plugin)
    parser.use(dollarmath_plugin, allow_space=False, allow_digits=False)
    parser.use(footnote_plugin, inline=False, move_to_end=False)
    return parser if inline else parser.disable("inline")


def read(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    return Markdown(decode(data), name, direction)


class Markdown(ParsedDocument):
    def __init__(self, text: str, name: str, direction: Direction) -> None:
        super().__init__(name, direction)
        self.text, start = text, add_front_matter(self, text)
        self._lines = list(LINE.finditer(text, start))
        self._first = text.count("\n", 0, start) + 1
        self._definitions: dict[str, Any] = {}
        blocks = _parser(False).parse(text[start:], self._definitions)
        closed_off = ""  # an element that is not translated and holds the next blocks
        for before, block in zip([None, *blocks], blocks, strict=False):
            if not block.map:
                continue
            first = block.map[0]
            check_depth(block.level, self._first + first)
            if closed_off or (block.type == "html_block" and NOT_TRANSLATED.search(block.content)):
                within, closed_off = closed_off, _still_open(closed_off, block)
                if within:
                    continue
            if block.type == "tr_open":
                self._row(first)
            elif block.type == "html_block":
                start, source = self._located(block.content.rstrip("\n"), first)
                prose = add_html(self, source, self._first + first)
                self.replace(start, start + len(source.raw), prose)
            elif block.type == "admonition_title_open":
                self._title(first)
            elif block.type == "inline" and before and before.type in PROSE_BLOCKS:
                self._paragraph(block.content, *block.map)

    def _paragraph(self, content: str, first: int, last: int) -> None:
        # markdown-it drops any lines of no-break spaces from a paragraph's start.
        opening = content.partition("\n")[0]
        first = next((at for at in range(first, last) if opening in self._lines[at][1]), first)
        start, string = self._located(content, first)
        self._add(string, start, first)

    def _title(self, number: int) -> None:
        line = self._lines[number]
        if title := re.search(r'"(.*)"', line[1]):
            self._add(Escaped.plain(title[1]), line.start() + title.start(1), number)

    def _row(self, number: int) -> None:
        line = self._lines[number]
        margin = re.match(r"[\s>]*(?:(?:[-*+]|\d+[.)])\s+(?=\|))?", line[1])
        for cell in CELL.finditer(line[1], margin.end() if margin else 0):
            self._add(Escaped.plain(cell[0]), line.start() + cell.start(), number, cell=True)

    def _located(self, content: str, first: int) -> tuple[int, Escaped]:
        """Where a block's text starts. Its line ends take in the next line's margin, with any >."""
        texts: list[str] = []
        raws: list[str] = []
        start = done = 0
        for number, part in enumerate(content.split("\n"), first):
            line, part = self._lines[number], part.lstrip(" \t")
            if part not in line[1]:
                raise Malformed("has a line that cannot be placed", self._first + number)
            at = line.start() + line[1].rindex(part)
            if number == first:
                start = at
            else:
                raws.append(self.text[done:at])
            texts.append(part)
            raws += part
            done = at + len(part)
        return start, Escaped("\n".join(texts), raws)

    def _add(self, string: Escaped, start: int, number: int, cell: bool = False) -> None:
        tokens = scan(string, SPECIAL, partial(self._special, string, number))
        check = partial(self._check, cell)
        style = Style(markup="markdown", wrap=_rewrap, check=check)
        end = start + len(string.raw)
        self.replace(start, end, self.add(tokens, style, self._first + number))

    def _special(self, string: Escaped, number: int, match: re.Match[str]) -> Iterator[Token]:
        if match["alt"] is not None:
            yield self._image(string, number, match)
            return
        if match["edge"] or match["code"]:
            yield string.token("break" if match["edge"] else "atom", *match.span())
            return
        label = " ".join((match["label"] or "").split())
        if not label:
            yield from words(string.cut(*match.span()))
            return
        end = match.end("label") + 1
        yield string.token("text", match.start(), match.start() + 1)
        inner = string.cut(match.start() + 1, end)
        yield from scan(inner, SPECIAL, partial(self._special, inner, number))
        if label.lower().upper() not in self._definitions.get("references", {}):
            yield from words(string.cut(end, match.end()))
            return
        # The link's text is also its label, and the label must outlast the translation.
        named = [each._replace(raw="") for each in words(Escaped.plain(f"[{label}]"))]
        named[-1] = named[-1]._replace(raw=string.token("text", end, match.end()).raw)
        yield from named

    def _image(self, string: Escaped, number: int, match: re.Match[str]) -> Token:
        """Its description is a segment of its own."""
        start, end = match.span("alt")
        style = Style(partial(re.sub, r"[\[\]\\|]", r"\\\g<0>"), wrap=_rewrap)
        alt = self.add(list(words(string.cut(start, end))), style, self._first + number)
        whole = [
            string.token("break", match.start(), start),
            *alt,
            string.token("break", end, match.end()),
        ]
        return string.token("atom", *match.span(), "")._replace(nested=partial(render, whole))

    def _check(self, cell: bool, old: Sequence[Token], new: Sequence[Token]) -> None:
        before, after = (self._structure(side, cell) for side in (old, new))
        if before != after:
            raise Unfit("the translation would change the Markdown around its words")

    def _structure(self, tokens: Sequence[Token], cell: bool) -> Counter[tuple[str, ...]]:
        """All that Markdown reads in the tokens, but for their text."""
        text = "".join(" " if x.kind == "space" else x.raw for x in tokens)
        found = Counter[tuple[str, ...]]({("|",): len(re.findall(r"(?<!\\)\|", text)) * cell})
        definitions = {"references": self._definitions.get("references", {})}
        stack = (_parser(True).parseInline if cell else _parser(True).parse)(text, definitions)
        while stack:
            token = stack.pop()
            stack += token.children or ()
            if token.type != "text":
                address = token.attrs.get("href") or token.attrs.get("src") or ""
                found[token.type, str(address), token.content * (token.type == "code_inline")] += 1
        return found


def _still_open(html: str, block: Any) -> str:
    """The start tags of the untranslated element that are open after `html` and `block`."""
    if block.type != "html_block":
        return html
    events = read_events(f"{html}{block.content}.", 1)
    if events[-1].translated:
        return ""
    last = max((at for at, each in enumerate(events) if each.translated), default=-1)
    name = events[last + 1].name
    kinds = [each.kind for each in events[last + 1 :] if each.name == name]
    return f"<{name} translate=no>" * (kinds.count("open") - kinds.count("close"))


def _rewrap(old: Sequence[Token], new: Sequence[Token]) -> list[Token]:
    return rewrap(old, new, _may_start)


def _may_start(tokens: Sequence[Token], at: int) -> bool:
    """Only a letter is sure to start no block. A backslash would make the break a hard one."""
    return tokens[at].text[:1].isalpha() and tokens[at - 2].text != "\\"
