"""The tags and entities of HTML and XML.

A parser would give them back in its own spelling. Here each keeps its place in the line, so that
it comes back byte for byte.
"""

import html
import re
from collections.abc import Callable, Iterator, Sequence
from xml.parsers import expat

from lasyn.errors import InputError
from lasyn.text.coded import CLOSE, CODE, CUT, EMPTY, MARK, OPEN, PAUSE, SLOT, Edit
from lasyn.text.placeholders import find

ENTITY = r"&(?:#\d{1,8}|#[xX][\da-fA-F]{1,8}|[A-Za-z]\w{0,31});"
TOKEN = re.compile(
    r"<(?P<end>/?)(?P<name>[^\W\d][\w:.-]*+|\d{1,2}(?=/?>))"  # react-i18next numbers its tags
    r"(?P<attributes>(?:=\s*+\"[^\"]{0,100000}+\"|=\s*+'[^']{0,100000}+'|[^<>])*+)>"
    r"|(?P<other><!--(?:(?!<!--).)*?-->|<!\[CDATA\[(?:(?!<!\[).)*?\]\]>|<[!?][^<>]*+>)"
    f"|{ENTITY}",
    re.DOTALL,
)
NO_TRANSLATE = re.compile(
    r"\stranslate\s*=\s*[\"']?no\b|\sclass\s*=\s*[\"']?[\w\s-]*\bnotranslate\b"
    r"|\smtype\s*=\s*[\"']protected",
    re.IGNORECASE,
)
XML_CODE = {"code", "ph", "bpt", "ept", "it"}
CODE_ELEMENTS = {"code", "kbd", "samp", "var", "tt", "math", "svg"}
CODE_BLOCKS = {"pre", "script", "style", "textarea"}
BREAKS = {"br": PAUSE, "wbr": MARK, "img": EMPTY, "input": EMPTY, "embed": EMPTY}
BLOCK_NAMES = """address area article aside base blockquote body caption col colgroup dd details
dialog div dl dt fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html
legend li link main menu meta nav ol optgroup option p param rp rt section select source summary
table tbody td tfoot th thead title tr track ul"""
BLOCKS = {*CODE_BLOCKS, *BLOCK_NAMES.split()}
Token = re.Match[str]


def in_html(line: str) -> list[Edit]:
    return list(edits(_html_tokens(line), html_role, _decoded, strict=True))


def in_plain_text(line: str) -> list[Edit]:
    """Strings often hold a few tags. One without a partner, such as <file>, is a placeholder."""
    if "<" not in line and "&" not in line:
        return []
    protected = {at for start, end in find(line) for at in range(start, end)}
    tokens = [each for each in _html_tokens(line) if each.start() not in protected]
    return list(edits(tokens, html_role, _kept, strict=False))


def in_xml(line: str) -> list[Edit]:
    parser = expat.ParserCreate()
    try:  # inside an element no entity can be declared, so none is ever expanded
        parser.Parse(f"<_>{line}</_>".encode(errors="replace"), True)
    except expat.ExpatError as error:
        raise InputError(f"not well-formed XML: {expat.ErrorString(error.code)}") from error
    return list(edits(list(TOKEN.finditer(line)), _xml_role, _decoded, strict=True))


def _html_tokens(line: str) -> list[Token]:
    tokens, at = [], 0
    while token := TOKEN.search(line, at):
        tokens.append(token)
        at = token.end()
        if _name(token) in ("script", "style") and not token["end"]:  # these hold no tags
            end = re.compile(f"</{_name(token)}", re.IGNORECASE).search(line, at)
            at = end.start() if end else len(line)
    return tokens


def edits(
    tokens: Sequence[Token],
    role: Callable[[Token], tuple[str, bool]],  # a start tag's code, and if it hides its content
    entity: Callable[[str], str],
    strict: bool,
) -> Iterator[Edit]:
    """A code for each tag, or for all of an element that is not prose."""
    ends, nested, done = _ends(tokens), list[int](), 0
    for at, token in enumerate(tokens):
        if token.start() < done:
            continue
        done = token.end()
        if not token["name"]:
            code = MARK if token["other"] else entity(token[0])
            code = SLOT if token[0].startswith("<![CDATA[") else code
        elif nested and nested[-1] == at:
            code = CLOSE
            nested.pop()
        else:
            code, hides = role(token)
            end = ends.get(at)
            paired = end is not None and not (nested and nested[-1] < end)
            if paired and end is not None and hides:
                code, done = CUT if code == CUT else EMPTY, tokens[end].end()
            elif paired and end is not None and code == OPEN:
                nested.append(end)
            elif strict and not _closes_itself(token) and (code == OPEN or hides):
                fault = "closes nothing" if token["end"] else "is not closed where it must be"
                raise InputError(f"not well-formed markup: {token[0][:60]} {fault}")
            elif code == OPEN:
                code = EMPTY
        yield token.start(), done, code


def html_role(token: Token) -> tuple[str, bool]:
    name = _name(token)
    hides = name in CODE_ELEMENTS | CODE_BLOCKS or NO_TRANSLATE.search(token["attributes"])
    return CUT if name in BLOCKS else BREAKS.get(name, OPEN), bool(hides) and name not in BREAKS


def _xml_role(token: Token) -> tuple[str, bool]:
    if _name(token) == "br" and _closes_itself(token):
        return PAUSE, False
    return OPEN, _name(token) in XML_CODE or bool(NO_TRANSLATE.search(token["attributes"]))


def _ends(tokens: Sequence[Token]) -> dict[int, int]:
    """The place of each start tag's end tag."""
    ends: dict[int, int] = {}
    started: dict[str, list[int]] = {}
    for at, token in enumerate(tokens):
        own = started.setdefault(_name(token), [])
        if token["end"] and own:
            ends[own.pop()] = at
        elif token["name"] and not token["end"] and not _closes_itself(token):
            own.append(at)
    return ends


def _name(token: Token) -> str:
    return (token["name"] or "").lower()


def _closes_itself(token: Token) -> bool:
    """The slash of <a href=/home/> belongs to the address."""
    attributes = token["attributes"]
    return attributes.endswith("/") and not re.search(r"=[^\s\"']*$", attributes[-200:])


def _decoded(entity: str) -> str:
    text = html.unescape(entity)
    return MARK if text == entity or CODE.search(text) else text


def _kept(entity: str) -> str:
    """Where nothing is escaped afterwards, an entity has to be kept as it is written."""
    return EMPTY if html.unescape(entity).strip() else PAUSE
