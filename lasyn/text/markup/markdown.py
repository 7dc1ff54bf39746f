"""Markdown's marks, as markdown-it reads them."""

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import Any

from lasyn.errors import InputError
from lasyn.text.coded import CLOSE, CODE, CUT, EMPTY, MARK, MAX_DEPTH, OPEN, SLOT, Edit
from lasyn.text.markup import tags
from lasyn.text.placeholders import Span

# Rules whose tokens do not say how much of the text they took.
MEASURED = ("newline", "escape", "backticks", "link", "image", "autolink", "html_inline", "entity")
ROLES = {"code_inline": SLOT, "image": EMPTY, "hardbreak": CUT, "softbreak": " "}
# A task's box, a footnote's or an alert's label, and a heading's id.
LABELS = re.compile(r"\A(?:\[[ xX]\]\s|\[\^[^\]\s]+\]:|\[![A-Z]+\])|\s\{#[\w-]+\}\Z")
SPECIAL = re.compile(
    r"[\\`*\[\]<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)"
    r"|\A(?:>|#(?=#*\s)|[-+](?=\s))|(?:(?<=\A\d)|(?<=\A\d\d)|(?<=\A\d{4}))[.)](?=\s|\Z)"
)


def escape(text: str) -> str:
    return SPECIAL.sub(r"\\\g<0>", text)


def edits(line: str) -> list[Edit]:
    """All but the inline content of the blocks is cut out."""
    # One indented line is more often part of a list than code.
    parser = _parser(indented_code="\n" in line.strip())
    text, blocks = CODE.sub("\ufffd", line.replace("\0", "\ufffd")), list[Any]()
    starts = [0, *(each.end() for each in re.finditer("\r\n?|\n", text)), len(text)]
    parser.block.parse(re.sub("\r\n?", "\n", text), parser, {}, blocks)
    if any(each.level > MAX_DEPTH for each in blocks):
        raise InputError(f"its Markdown is nested over {MAX_DEPTH} deep")
    found: list[Edit] = []
    done = 0
    for block in (each for each in blocks if each.type in ("inline", "html_block")):
        places = _places(text, block.content, starts[block.map[0] : block.map[1] + 1])
        if not places:
            continue
        found.append((done, places[0][0], CUT))
        done = places[-1][1]
        inline = block.type == "inline"
        own = _inline(block.content, parser) if inline else tags.in_plain_text(block.content)
        found += ((places[start][0], places[end - 1][1], code) for start, end, code in own)
    return [each for each in (*found, (done, len(line), CUT)) if each[0] < each[1]]


def _places(text: str, content: str, starts: list[int]) -> list[Span]:
    """Each character of a block's content in `text`. A line's end takes the next line's prefix."""
    places: list[Span] = []
    for own, start, end in zip(content.rstrip("\n").split("\n"), starts, starts[1:], strict=False):
        indent = len(own) - len(own.lstrip())
        first = text.rfind(own.lstrip(), start, end)
        places += [(places[-1][1] if places else first, first)] * (bool(places) + indent)
        places += ((at, at + 1) for at in range(first, first + len(own) - indent))
    return places if content.strip() else []


def _inline(content: str, parser: Any) -> list[Edit]:
    tokens = parser.inline.parse(content, parser, {"references": _AnyLabel()}, [])
    found, html, at, link = list[Edit](), list[tags.Token](), 0, 0
    for token in tokens:
        written = {"text": token.content, "link_open": "["}.get(token.type, token.markup)
        start, at = at, token.meta.get("end", at + len(written))
        if token.type == "link_open":
            link = start
        elif token.type == "link_close" and (
            token.markup or content[start:at] in ("]", "][]") or content[link + 1] == "^"
        ):  # its text is its address or its label
            while found and found[-1][0] >= link:
                found.pop()
            html = [each for each in html if each.start() < link]
            found.append((link, at, MARK if content[link + 1] == "^" else SLOT))
            continue
        if token.type == "html_inline" and (tag := tags.TOKEN.match(content, start, at)):
            html.append(tag)
        elif token.type == "text_special":
            found.append((start, at, CODE.sub(MARK, token.content)))
        elif token.type != "text":
            found.append((start, at, ROLES.get(token.type, (MARK, OPEN, CLOSE)[token.nesting])))
    found += tags.edits(html, tags.html_role, str, strict=False)
    found += ((*each.span(), CUT) for each in LABELS.finditer(content))
    return list(_outermost(found, content))


def _outermost(found: list[Edit], content: str) -> Iterator[Edit]:
    """Without what stands inside a label or an HTML element of code."""
    done = 0
    for start, end, code in sorted(found, key=lambda each: (each[0], -each[1], each[2] != CUT)):
        if start >= done:
            row = code == " " and "|" in content[start - 1 : end + 1]  # a table's row ends here
            yield start, end, CUT if row else code
            done = end


class _AnyLabel(dict[str, Any]):
    """A fragment lacks its document's link definitions, so every label counts as defined."""

    def get(self, key: str, default: Any = None) -> Any:
        return {"href": "", "title": ""}


@cache
def _parser(indented_code: bool) -> Any:
    from markdown_it import MarkdownIt

    parser = MarkdownIt("commonmark", {"maxNesting": 2 * MAX_DEPTH}).enable("strikethrough")
    if not indented_code:
        parser.disable("code")
    rules = parser.inline.ruler
    for name, rule in zip(rules.get_active_rules(), rules.getRules(""), strict=True):
        if name in MEASURED:
            rules.at(name, _measuring(rule))
    return parser


def _measuring(rule: Callable[[Any, bool], bool]) -> Callable[[Any, bool], bool]:
    def measured(state: Any, silent: bool) -> bool:
        count, matched = len(state.tokens), rule(state, silent)
        if matched and len(state.tokens) > count:
            state.tokens[-1].meta["end"] = state.pos
        return matched

    return measured
