"""XML as a tree whose elements know where they stand in the text.

Expat parses it. A tree that is serialised again would change quotes, line ends and empty elements.
"""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from xml.parsers import expat

from lasyn.documents.limits import Malformed, check_depth
from lasyn.documents.tokens import Escaped
from lasyn.supervision import check_in

START_TAG = re.compile(r"""<([^\s/>]+)(?:[^>"']|"[^"]*"|'[^']*')*+>""")
ESCAPE = re.compile(r"&[^;]+;|<!\[CDATA\[.*?\]\]>|<!--.*?-->|<\?.*?\?>", re.DOTALL)
PREDEFINED = {"&lt;": "<", "&gt;": ">", "&amp;": "&", "&quot;": '"', "&apos;": "'"}


@dataclass(eq=False, slots=True)
class Element:
    name: str  # without its prefix
    namespace: str
    prefix: str  # with its colon
    attributes: dict[str, str]  # by their names without prefixes
    line: int
    start: int
    inside: int  # where its content starts
    closing: int = 0  # where its end tag starts
    end: int = 0
    children: list["Element"] = field(default_factory=list)

    def child(self, name: str) -> "Element | None":
        return next((each for each in self.children if each.name == name), None)

    def walk(self) -> Iterator["Element"]:
        stack = [self]
        while stack:
            yield (element := stack.pop())
            stack += reversed(element.children)

    def content(self, text: str) -> Iterator["Element | str"]:
        """Its children, and the raw text around them."""
        done = self.inside
        for child in self.children:
            yield from (text[done : child.start], child) if done < child.start else (child,)
            done = child.end
        if done < self.closing:
            yield text[done : self.closing]


def parse(text: str) -> Element:
    """The root. No entity can be declared, and none is fetched."""
    data, parser = text.encode("utf-8"), expat.ParserCreate("utf-8", " ")
    parser.namespace_prefixes = True
    stack = [Element("", "", "", {}, 1, 0, 0)]
    bytes_seen = characters = 0

    def offset() -> int:
        nonlocal bytes_seen, characters
        characters += len(data[bytes_seen : parser.CurrentByteIndex].decode("utf-8"))
        bytes_seen = parser.CurrentByteIndex
        return characters

    def start(name: str, attributes: dict[str, str]) -> None:
        check_in()
        tag, line = START_TAG.match(text, offset()), parser.CurrentLineNumber
        assert tag
        check_depth(len(stack), line)
        prefix, colon, local = tag[1].rpartition(":")
        named = {key.split(" ")[" " in key]: value for key, value in attributes.items()}
        namespace = name.rpartition(f" {local}")[0]
        element = Element(local, namespace, prefix + colon, named, line, *tag.span())
        stack[-1].children.append(element)
        stack.append(element)

    def end(_: str) -> None:
        element = stack.pop()
        element.closing = element.end = element.inside
        if text[element.inside - 2] != "/":
            element.closing = offset()
            element.end = text.index(">", element.closing) + 1

    def refuse(name: str, *_: object) -> None:
        raise Malformed(f"has the entity {name}; entities are not read", parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = parser.SkippedEntityHandler = refuse
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        raise Malformed(f"is not well-formed XML: {reason}", error.lineno) from None
    return stack[0].children[0]


def characters(raw: str) -> Escaped:
    """The text between two tags. CDATA sections become ordinary text."""
    if "<![CDATA[" in raw:
        raw = ESCAPE.sub(lambda x: escape(x[0][9:-3]) if x[0][:3] == "<![" else x[0], raw)
    return Escaped.decoded(raw, ESCAPE, _unescape)


def _unescape(raw: str) -> str:
    if raw.startswith("&#"):
        return chr(int(raw[3:-1], 16) if raw[2] == "x" else int(raw[2:-1]))
    return PREDEFINED.get(raw, "")


def escape(text: str) -> str:
    return html.escape(text, quote=False)


def in_ascii(text: str) -> str:
    """For a file that declares another encoding than UTF-8, or a page that declares none."""
    return text.encode("ascii", "xmlcharrefreplace").decode()


def with_attribute(tag: str, name: str, value: str) -> str:
    """A start tag in which an attribute has this value."""
    pair = f'{name}="{html.escape(value)}"'
    for each in re.finditer(r"""([^\s=]+)\s*=\s*("[^"]*"|'[^']*')""", tag):
        if each[1] == name:
            return tag if each[2][1:-1] == value else tag[: each.start()] + pair + tag[each.end() :]
    end = len(tag) - 1 - tag.endswith("/>")
    return f"{tag[:end].rstrip()} {pair}{tag[end:]}"
