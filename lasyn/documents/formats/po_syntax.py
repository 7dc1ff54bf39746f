"""Reading and writing the statements of a PO file.

polib checks the syntax and reads the header and the flags. Each string is also found in the file's
own text and replaced there, since polib would wrap and order all the rest anew.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import polib

from lasyn.documents.document import LineCounter
from lasyn.documents.limits import Malformed
from lasyn.documents.tokens import Escaped

CHARACTERS = r'(?:[^"\\\r\n]|\\[^\r\n])*+'
# Its value runs from the first character to the last, over the quotes between its lines.
STATEMENT = re.compile(
    r"(?:^\ufeff?|(?<=\r))[ \t]*(?P<key>msgctxt|msgid_plural|msgid|msgstr(?:\[\d+\])?)[ \t]*"
    rf'"(?:"\s*")*+(?P<value>{CHARACTERS}(?:"\s*"{CHARACTERS})*+)"',
    re.MULTILINE,
)
COMMENTS = re.compile(r"(?:[\s\ufeff]+|#[^\r\n]*)*+")
BYTES = r"(?:\\[23][0-7]{2})+|\\[01]?[0-7]{1,2}|\\x[0-9A-Fa-f]{2}|\\a"
ESCAPE = re.compile(rf'"\s*"|{BYTES}|\\.')
WIDTH = 77  # of a string's line within its quotes, as gettext wraps it


class Message(NamedTuple):
    comments: int  # where those before it start
    statements: dict[str, re.Match[str]]
    flags: list[str]

    @property
    def start(self) -> int:
        return next(iter(self.statements.values())).start("key")

    @property
    def translations(self) -> list[re.Match[str]]:
        return [each for key, each in self.statements.items() if key.startswith("msgstr")]

    def string(self, key: str) -> Escaped:
        return string_of(self.statements.get(key) or self.statements["msgid"])


def parse_catalogue(text: str) -> tuple[Message | None, dict[str, str], list[Message]]:
    """The header, its fields, and the other messages."""
    messages, line = list(_messages(text)), LineCounter(text)
    for each in messages:
        if "msgid" not in each.statements or not each.translations:
            raise Malformed("a message lacks its msgid or its msgstr", line(each.start))
    # polib would end a line at these. It would also open a text that is a file's name.
    safe = re.sub("[\ufeff\x0b\x0c\x1c-\x1e\x85\u2028\u2029]", " ", text) + "\n" * 2
    try:
        catalogue = polib.pofile(safe, encoding="utf-8")
    except (OSError, ValueError, LookupError) as error:
        number = re.search(r"\(line (\d+)\)", str(error))
        raise Malformed("is not a valid PO file", int(number[1]) if number else None) from None
    header = next(
        (x for x in messages if not x.string("msgid").text and "msgctxt" not in x.statements), None
    )
    messages = [each for each in messages if each is not header]
    entries = [each for each in catalogue if not each.obsolete]
    if len(entries) != len(messages):
        raise Malformed("is not a valid PO file")
    flagged = [x._replace(flags=entry.flags) for x, entry in zip(messages, entries, strict=True)]
    return header, catalogue.metadata, flagged


def _messages(text: str) -> Iterator[Message]:
    message, done = Message(0, {}, []), 0
    for statement in [*STATEMENT.finditer(text), None]:
        start = statement.start() if statement else len(text)
        if (gap := COMMENTS.match(text, done, start)) and gap.end() < start:
            raise Malformed("is not a valid PO file", LineCounter(text)(gap.end()))
        if not statement or (message.translations and not statement["key"].startswith("msgstr")):
            yield from [message] if message.statements else []
            message = Message(done, {}, [])
        if statement:
            if statement["key"] in message.statements:
                raise Malformed("a message lacks its msgid or its msgstr", LineCounter(text)(start))
            message.statements[statement["key"]], done = statement, statement.end()


def string_of(statement: re.Match[str]) -> Escaped:
    return Escaped.decoded(statement["value"], ESCAPE, _unescape)


def _unescape(raw: str) -> str:
    if re.fullmatch(BYTES, raw):
        return raw.encode().decode("unicode_escape").encode("latin-1").decode(errors="replace")
    return "" if raw.startswith('"') else polib.unescape(raw)[-1]


def on_one_line(string: Escaped) -> Escaped:
    raw = ESCAPE.sub(lambda each: "" if each[0].startswith('"') else each[0], string.raw)
    return Escaped.decoded(raw, ESCAPE, _unescape)


def statement_lines(key: str, value: str) -> list[str]:
    """Its lines, wrapped as gettext does it: after each newline, and after a space."""
    lines = [""]
    for word in re.findall(r"(?:[^\\ ]|\\[^n])*+(?:\\n| +|$)", value):
        if word and lines[-1] and (len(lines[-1] + word) > WIDTH or lines[-1].endswith("\\n")):
            lines.append("")
        lines[-1] += word
    if len(lines) == 1 and len(key + value) < WIDTH:
        return [f'{key} "{value}"']
    return [f'{key} ""', *(f'"{line}"' for line in lines)]
