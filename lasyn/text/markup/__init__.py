"""Reading each kind of markup into codes, and writing prose so that it stays prose."""

import html
from collections.abc import Callable
from typing import NamedTuple

from lasyn.text.coded import Coded, Edit, check_depth
from lasyn.text.markup import markdown, tags


class Markup(NamedTuple):
    edits: Callable[[str], list[Edit]]  # raises if the line is not well formed
    escape: Callable[[str], str]

    def read(self, line: str) -> Coded:
        coded = Coded.of(line).edited(self.edits(line))
        check_depth(coded.text)
        return coded


def _escape(text: str) -> str:
    return html.escape(text, quote=False)


MARKUPS = {
    None: Markup(tags.in_plain_text, str),
    "html": Markup(tags.in_html, _escape),
    "xml": Markup(tags.in_xml, _escape),
    "markdown": Markup(markdown.edits, markdown.escape),
}
