"""String tables in JSON, nested in any way. Values are translated, and keys stay."""

import json
import re
from collections.abc import Iterator
from functools import partial

from lasyn.documents.accelerators import mark_in_use
from lasyn.documents.document import Direction, LineCounter, ParsedDocument, always, same_language
from lasyn.documents.limits import Malformed, check_depth, decode
from lasyn.documents.passage import Style
from lasyn.documents.strings import add_string
from lasyn.documents.tokens import Escaped

LEXEME = re.compile(r'"(?P<string>(?:[^"\\]|\\.)*+)"(?P<colon>\s*:)?|[\[\]{}]|"', re.DOTALL)
ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
# One word that is a key, a path, a colour or a version: save_button, myApp, ./a.png, #fff, v2.
IDENTIFIER = re.compile(r"(?=\S*$)(?:[#/@]|\.\.?/|.*(?:\w\.\w\w|[a-z\d]_\w)|[a-z]+[A-Z\d])")
Path = tuple[str, ...]  # the keys that lead to a value


def read(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    document = ParsedDocument(name, direction)
    text = document.text = decode(data)
    values = list(_values(text))  # first, since it checks the depth
    try:
        json.loads(text.removeprefix("\ufeff"), parse_int=str)
    except json.JSONDecodeError as error:
        raise Malformed(f"is not valid JSON: {error.msg}", error.lineno) from None
    strings = [Escaped.decoded(each["string"], ESCAPE, _unescape) for _, each in values]
    only_ascii = text.isascii() and bool(re.search(r"\\u(?!00[0-7])", text))
    mark = mark_in_use(each.text for each in strings)
    style, line = (
        Style(partial(_escape, only_ascii=only_ascii), accelerator=mark),
        LineCounter(text),
    )
    # In a browser extension's table, all beside the message is for its translators.
    extension = (
        bool(values)
        and {path[:1] for path, _ in values}
        == {path[:1] for path, _ in values if path[1:] == ("message",)}
        and all(
            path[1:2] in (("message",), ("description",), ("placeholders",)) for path, _ in values
        )
    )
    for (path, match), string in zip(values, strings, strict=True):
        key = path[-1] if path else ""
        if key in ("@@locale", "locale", "lang", "language") and same_language(
            string.text, direction.target_lang if direction.revising else direction.source_lang
        ):
            if direction.target_lang and not same_language(string.text, direction.target_lang):
                document.edits.append((*match.span("string"), always(direction.target_lang)))
        elif any(each.startswith(("@", "$")) for each in path) or (
            extension and path[1:] != ("message",)
        ):
            continue
        elif not IDENTIFIER.match(string.text) or (mark == "_" and string.text[0].isupper()):
            prose = add_string(document, string, style, line(match.start()))
            document.replace(*match.span("string"), prose)
    return document


def _values(text: str) -> Iterator[tuple[Path, re.Match[str]]]:
    keys: list[str] = []
    for match in LEXEME.finditer(text):
        if match[0] == '"':  # never closed
            return
        if match[0] in "[{":
            keys.append("")
            check_depth(len(keys))
        elif match[0] in "]}":
            del keys[-1:]
        elif match["colon"]:
            keys[-1:] = [match["string"]]
        else:
            yield tuple(keys), match


def _unescape(raw: str) -> str:
    return json.loads(f'"{raw}"')


def _escape(text: str, only_ascii: bool) -> str:
    unpaired = any("\ud800" <= each <= "\udfff" for each in text)
    return json.dumps(text, ensure_ascii=only_ascii or unpaired)[1:-1]
