"""String tables in JSON, nested in any way. Values are translated, and keys stay."""

import json
import re
from collections.abc import Collection, Iterator
from functools import partial

from lasyn.documents.accelerators import mark_in_use
from lasyn.documents.document import Direction, LineCounter, ParsedDocument, always
from lasyn.documents.limits import Malformed, check_depth, decode
from lasyn.documents.passage import Style
from lasyn.documents.strings import add_string
from lasyn.documents.tokens import Escaped

LEXEME = re.compile(r'"(?P<string>(?:[^"\\]|\\.)*+)"(?P<colon>\s*:)?|[\[\]{}]|"', re.DOTALL)
ESCAPE = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.")
# One word that is a key, a path, a colour or a version: save_button, myApp, ./a.png, #fff, v2.
IDENTIFIER = re.compile(r"(?=\S*$)(?:[#/@]|\.\.?/|.*\w\.\w\w|[a-z]+[A-Z\d_])")
LANGUAGE_KEYS = ("@@locale", "locale", "lang", "language")
EXTENSION_KEYS = {"message", "description", "placeholders"}
Keys = tuple[str, ...]  # those that lead to a value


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
    style = Style(partial(_escape, only_ascii), accelerator=direction.accelerator(mark))
    extension, line = _is_extension(name, [keys for keys, _ in values]), LineCounter(text)
    for (keys, match), string in zip(values, strings, strict=True):
        names_language = bool(keys) and keys[-1] in LANGUAGE_KEYS
        for_translators = keys[1:] != ("message",) if extension else _is_metadata(keys)
        if names_language and re.fullmatch(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?", string.text):
            document.edits.append((*match.span("string"), always(direction.renamed(string.text))))
        elif not for_translators and not IDENTIFIER.match(string.text):
            prose = add_string(document, string, style, line(match.start()))
            document.replace(*match.span("string"), prose)
    return document


def _values(text: str) -> Iterator[tuple[Keys, re.Match[str]]]:
    keys: list[str] = []
    for match in LEXEME.finditer(text):
        if match[0] == '"':  # never closed
            return
        if match[0] in ("[", "{"):
            keys.append("")
            check_depth(len(keys))
        elif match[0] in ("]", "}"):
            del keys[-1:]
        elif match["colon"]:
            keys[-1:] = [match["string"]]
        else:
            yield tuple(keys), match


def _is_extension(name: str, values: Collection[Keys]) -> bool:
    """A browser extension's table, in which all but the messages is for its translators."""
    fields = {keys[1] if len(keys) > 1 else "" for keys in values}
    return name.endswith("messages.json") and "message" in fields and fields <= EXTENSION_KEYS


def _is_metadata(keys: Keys) -> bool:
    """As in Flutter's ARB and in MediaWiki's tables."""
    return any(each.startswith("@") for each in keys[:1])


def _unescape(raw: str) -> str:
    return json.loads(f'"{raw}"')


def _escape(only_ascii: bool, text: str) -> str:
    unpaired = any("\ud800" <= each <= "\udfff" for each in text)
    return json.dumps(text, ensure_ascii=only_ascii or unpaired)[1:-1]
