"""The YAML or TOML at the top of a Markdown file. Only the fields that readers see are prose."""

import json
import re
from collections.abc import Callable
from functools import partial

from lasyn.documents.document import LineCounter, ParsedDocument
from lasyn.documents.passage import Style
from lasyn.documents.prose import Done, Prose, render
from lasyn.documents.tokens import Escaped, words

BLOCK = re.compile(
    r"\ufeff?(?:(---|\+\+\+)[ \t]*\r?\n(?!\s*\n)(.*?)^(?:\1|\.\.\.)[ \t]*(?:\r?\n|\Z))?",
    re.DOTALL | re.MULTILINE,
)
FIELD = re.compile(
    r"^(?:title|subtitle|description|summary|excerpt)[ \t]*[:=][ \t]*"
    r"""(?:"(?P<double>(?:[^"\\]|\\["\\])++)"|'(?P<single>(?:[^']|'')++)'"""
    r"|[>|][-+]?[ \t]*\r?\n[ \t]+(?P<block>[^\r\n]+(?:\r?\n[ \t]+[^\r\n]+)*)"
    r"|(?P<plain>\w(?:(?![ \t]#)[^\r\n]|\r?\n[ \t]+(?=\w)(?![^\r\n]*: ))*+))",
    re.MULTILINE,
)
# For each way of quoting: its escapes, and how to write them.
QUOTINGS: dict[str | None, tuple[str, Callable[[str], str]]] = {
    "double": (r"\\.", lambda text: json.dumps(text, ensure_ascii=False)[1:-1]),
    "single": ("''", lambda text: text.replace("'", "''")),
}
NEEDS_QUOTES = re.compile(r"^\W|:\s|:$|\s#|^(?:true|false|null|yes|no|on|off|[\d.]+)$", re.I)


def add_front_matter(document: ParsedDocument, text: str) -> int:
    """Returns where the Markdown starts."""
    lines = re.sub("\r(?!\n)", "\n", text)  # the same offsets
    block, line = BLOCK.match(lines), LineCounter(lines)
    assert block
    for field in FIELD.finditer(lines, *block.span(2)) if block[2] else ():
        kind = field.lastgroup or ""
        old = text[slice(*field.span(kind))]
        pattern, escape = QUOTINGS.get(kind, (r"(?!)", str))
        string = Escaped.decoded(old, re.compile(pattern), lambda raw: raw[-1])
        if block[1] == "+++" and kind == "single":  # TOML has no escape here
            escape = partial(re.sub, "'", "’")
        prose = document.add(list(words(string)), Style(escape), line(field.start()))
        write = partial(_plain, prose, old) if kind == "plain" else partial(render, prose)
        document.edits.append((*field.span(kind), write))
    return block.end()


def _plain(prose: Prose, old: str, done: Done) -> str:
    new = render(prose, done)
    if new == old or not NEEDS_QUOTES.search(new):
        return new
    return json.dumps(" ".join(new.split()), ensure_ascii=False)
