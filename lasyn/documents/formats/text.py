"""Plain text. A sentence that is wrapped over several lines is translated whole."""

import re

from lasyn.documents.document import Direction, ParsedDocument
from lasyn.documents.limits import decode
from lasyn.documents.passage import Style
from lasyn.documents.tokens import Escaped, Token, scan
from lasyn.documents.wrapping import with_breaks

BULLET = re.compile(
    r"(?:(?<=[\r\n])|\A\ufeff?)[ \t]*(?:[-*+•–]|#+|>+|\(?(?:\d{1,3}|[a-z])[.)])[ \t]+"
)


def read(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    document = ParsedDocument(name, direction)
    text = document.text = decode(data)
    tokens = scan(Escaped.plain(text), BULLET, lambda match: [Token("break", match[0])])
    document.replace(0, len(text), document.add(with_breaks(tokens), Style(), 1))
    return document
