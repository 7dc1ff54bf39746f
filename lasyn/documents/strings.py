"""A program's message, as catalogues hold it: it may have lines, HTML and ICU's plural forms."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from lasyn.documents.document import ParsedDocument
from lasyn.documents.limits import check_depth
from lasyn.documents.passage import Style
from lasyn.documents.prose import Prose, render
from lasyn.documents.tags import TAG, tag_token
from lasyn.documents.tokens import Escaped, Token, paired, scan
from lasyn.documents.wrapping import with_breaks
from lasyn.results import Finding
from lasyn.text.plurals import SELECTOR

# A bar separates plural forms in Vue and Laravel, and each form may start with its range.
RANGE = r"(?:\{\d+\}|[\[\]][\d*]+, ?[\w*]+[\[\]])"
SPECIAL = re.compile(
    rf"(?P<code><(code|kbd|samp|var|tt)>[^<]*</\2>)|{TAG}"
    rf"|(?P<forms>^{RANGE}(?=[^|]*\| ?{RANGE})|\|(?: ?{RANGE})?)"
    r"|(?P<variable>\{\{?[^{}|]*\|[^{}]*\}\}?)"  # a bar within braces is a filter
)
BRACE = re.compile("[{}]")
Known = Mapping[str, Token]  # by their spelling, the characters that are not text


def add_string(document: ParsedDocument, string: Escaped, style: Style, line: int) -> Prose:
    return add_tokens(document, string_tokens(document, string, style, line), style, line)


def add_tokens(document: ParsedDocument, tokens: list[Token], style: Style, line: int) -> Prose:
    tokens = with_breaks(paired(tokens, "atom"))
    if any(each.kind == "open" for each in tokens):
        style = replace(style, escape=partial(_without_tags, style))
    return document.add(tokens, style, line)


def _without_tags(style: Style, text: str) -> str:
    return style.escape(text.replace("<", "&lt;"))


def string_tokens(
    document: ParsedDocument, string: Escaped, style: Style, line: int, known: Known | None = None
) -> list[Token]:
    """An ICU choice is an atom of its sentence, and each of its forms is a message of its own."""
    known = known or {}
    tokens: list[Token] = []
    done = 0
    for match, forms, end in _choices(string.text):
        tokens += _plain_tokens(string.cut(done, match.start()), known)
        before, after = string.text[done : match.start()].strip(), string.text[end:].lstrip()
        if (before[-1:].isalpha() or after[:1].islower()) and not document.direction.revising:
            reason = "its ICU forms are translated apart from their sentence, and may not agree"
            document.cautions.append(Finding(str(line), "warning", string.text, reason))
        choice, done = Prose(), match.start()
        for first, last in forms:
            choice.append(string.token("break", done, first))
            number = known if match[1] == "select" else {**known, "#": Token("atom", "#", "#")}
            inner = string_tokens(document, string.cut(first, last), style, line, number)
            choice += add_tokens(document, inner, style, line)
            done = last
        choice.append(string.token("break", done, end))
        atom = string.token("atom", match.start(), end, "{…}")
        tokens.append(atom._replace(nested=partial(render, choice)))
        done = end
    return tokens + _plain_tokens(string.cut(done), known)


def _choices(text: str) -> Iterator[tuple[re.Match[str], list[tuple[int, int]], int]]:
    """Each outermost choice: its head, the range of each form, and its end."""
    end = 0
    while head := SELECTOR.search(text, end):
        forms, depth, first = [], 1, 0
        for brace in BRACE.finditer(text, head.end()):
            depth += 1 if brace[0] == "{" else -1
            check_depth(depth)
            if (brace[0], depth) == ("{", 2):
                first = brace.end()
            elif (brace[0], depth) == ("}", 1):
                forms.append((first, brace.start()))
            elif not depth:
                end = brace.end()
                yield head, forms, end
                break
        else:
            return


def _plain_tokens(string: Escaped, known: Known) -> list[Token]:
    def special(match: re.Match[str]) -> list[Token]:
        if match["code"] or match["variable"]:
            return [string.token("atom", *match.span())]
        if match["forms"]:
            return [string.token("break", *match.span())]
        return [tag_token(string, match)]

    tokens = scan(string, SPECIAL, special, entities=True)
    return [known.get(each.raw, each) for each in tokens]
