"""Where each tag and text of an HTML source stands, and whether it is to be translated."""

import re
from html.parser import HTMLParser
from typing import NamedTuple

from lasyn.documents.limits import Malformed, check_depth
from lasyn.documents.tags import INLINE, VOID, elements
from lasyn.documents.tokens import Kind
from lasyn.supervision import check_in

UNTRANSLATED = elements("code kbd math pre samp script style svg textarea tt var xmp")
# For an element, those that end at its start if they were left open.
ENDS = {"li": "li", "dt": "dt dd", "dd": "dt dd", "td": "td th", "th": "td th", "tr": "td th tr"}
ENDS |= {"option": "option", "body": "head"}
ENDS_PARAGRAPH = re.compile("p|div|h[1-6r]|[ou]l|li|d[ltd]|t[dhr]|table|pre|section|blockquote")
UNFINISHED = re.compile(r"<[A-Za-z!/?]")


class Event(NamedTuple):
    """A tag, a text or a comment. It reaches to the start of the next one."""

    start: int
    line: int
    kind: Kind
    name: str
    attributes: dict[str, str]
    translated: bool


def read_events(text: str, line: int) -> list[Event]:
    """`text` starts on this line of its file."""
    if endless := re.search(r"&#[0-9]{4000}", text):  # Python refuses to read such a number
        at = line + text.count("\n", 0, endless.start())
        raise Malformed("has a character reference with thousands of digits", at)
    return _Events(text, line).events


class _Events(HTMLParser):
    def __init__(self, text: str, line: int) -> None:
        super().__init__()
        self.events: list[Event] = []
        self._first_line = line
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._open = [("", True)]  # each open element, and whether its content is translated
        try:
            self.feed(text)
        except AssertionError:
            raise Malformed("has a declaration that is not HTML", self._line()) from None
        # The parser would need quadratic time for a text of tags that never end.
        if UNFINISHED.match(self.rawdata) or (self.cdata_elem and self.rawdata):
            self._add("break")
        else:
            self.close()
        if not self.events or self.events[0].start:
            self.events.insert(0, Event(0, line, "break", "", {}, True))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._end_implied(tag)
        attributes = {name: value or "" for name, value in reversed(attrs)}
        said = attributes.get("translate", "inherit").lower()
        if "notranslate" in attributes.get("class", "").split():
            said = "no"
        wanted = {"yes": True, "": True, "no": False}.get(said, self._open[-1][1])
        content = wanted and (tag not in UNTRANSLATED or said == "yes")
        content &= tag not in ("script", "style")
        empty = tag in VOID or (self.get_starttag_text() or "").endswith("/>")
        # A text area's content is the user's, but its placeholder is prose.
        translated = wanted if tag == "textarea" else content
        self._add("mark" if empty else "open", tag, attributes, translated)
        if not empty:
            self._open.append((tag, content))
            check_depth(len(self._open) - 1, self._line())

    handle_startendtag = handle_starttag

    def handle_endtag(self, tag: str) -> None:
        found = [at for at, (name, _) in enumerate(self._open) if name == tag]
        self._add("close", tag, translated=self._open[found[-1] if found else -1][1])
        if found:
            del self._open[found[-1] :]

    def handle_data(self, data: str) -> None:
        if not self.events or self.events[-1].kind != "text":
            self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("mark", "!--")

    def handle_pi(self, data: str) -> None:
        self._add("break")

    handle_decl = unknown_decl = handle_pi  # type: ignore[assignment]

    def _end_implied(self, tag: str) -> None:
        ended = ENDS.get(tag, "").split() + ["p"] * bool(ENDS_PARAGRAPH.fullmatch(tag))
        while ended:
            at = max(n for n, (name, _) in enumerate(self._open) if name not in INLINE)
            if self._open[at][0] not in ended:
                break
            del self._open[at:]

    def _line(self) -> int:
        return self._first_line + self.getpos()[0] - 1

    def _add(
        self,
        kind: Kind,
        name: str = "",
        attributes: dict[str, str] | None = None,
        translated: bool | None = None,
    ) -> None:
        check_in()
        line, column = self.getpos()
        translated = self._open[-1][1] if translated is None else translated
        start = self._line_starts[line - 1] + column
        self.events.append(Event(start, self._line(), kind, name, attributes or {}, translated))
