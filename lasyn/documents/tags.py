"""What HTML's elements mean for a sentence, in a page and within any other format."""

import re

from lasyn.documents.tokens import Escaped, Kind, Token


def elements(names: str) -> frozenset[str]:
    return frozenset(names.split())


INLINE = elements(
    "a abbr acronym b bdi bdo big cite code data del dfn em font i img ins kbd mark math nobr q rp "
    "rt ruby s samp small span strike strong sub sup svg time tt u var wbr"
)
BLOCKS = elements(
    "address article aside audio base blockquote body br canvas caption center col colgroup dd "
    "details dialog div dl dt embed fieldset figcaption figure footer form frame frameset h1 h2 h3 "
    "h4 h5 h6 head header hr html iframe legend li link main menu meta nav noscript object ol "
    "optgroup option p pre script section select style summary table tbody td template textarea "
    "tfoot th thead title tr ul video xmp"
)
# Those that a program's message may hold. Others, such as <title> or <link>, are its own there.
MESSAGE_BLOCKS = elements("blockquote br div h1 h2 h3 h4 h5 h6 hr li ol p pre table td th tr ul")
VOID = elements("area base br col embed hr img input link meta param source track wbr")
TAG = r"""(?P<tag><(?P<slash>/?)(?P<name>[\w:-]+)(?:[\s.](?:[^<>"']|"[^"<]*"|'[^'<]*')*+|/)?>)"""


def tag_token(string: Escaped, match: re.Match[str]) -> Token:
    """For a match of `TAG` within a message or a subtitle, where any name may be a span's."""
    name = match["name"].lower()
    kind: Kind = "close" if match["slash"] else "open"
    if name in MESSAGE_BLOCKS:
        kind = "break"
    elif match["tag"].endswith("/>") or name in ("img", "wbr"):
        kind = "mark" if name == "wbr" else "atom"
    return string.token(kind, *match.span(), None if kind == "atom" else name)
