"""Cutting a client's text into the lines to translate, and putting their translations back."""

import html
import re
from collections.abc import Iterable
from html.parser import HTMLParser

UNTRANSLATED = {"script", "style", "code", "pre", "kbd", "samp", "textarea"}
VOID = {"area", "br", "embed", "hr", "img", "input", "link", "meta", "source", "track", "wbr"}


class PlainText:
    """Text whose line breaks and indentation are kept."""

    def __init__(self, text: str) -> None:
        self.lines = text.split("\n")

    def join(self, translations: Iterable[str]) -> str:
        return "\n".join(map(_in_place_of, self.lines, translations))


class Markup(HTMLParser):
    """HTML, in which each run of text between two tags is a line. All else stays as it is."""

    def __init__(self, text: str) -> None:
        super().__init__()
        self.lines: list[str] = []
        self._text = text
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._spans: list[list[int]] = []  # where each of the lines starts and ends in the text
        self._open = False  # whether the last span's end is still to be found
        self._skipped: list[str] = []  # the open untranslated element, once for each nesting
        self.feed(text)
        self.close()

    def join(self, translations: Iterable[str]) -> str:
        parts: list[str] = []
        done = 0
        for (start, end), translation in zip(self._spans, translations, strict=True):
            parts += (
                self._text[done:start],
                _in_place_of(self._text[start:end], html.escape(translation, quote=False)),
            )
            done = end
        return "".join(parts) + self._text[done:]

    def handle_data(self, data: str) -> None:
        if self._open:
            self.lines[-1] += data
        elif not self._skipped and any(map(str.isalpha, data)):
            self._spans.append([self._offset(), len(self._text)])
            self.lines.append(data)
            self._open = True

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self._end_text()
        starts = tag in UNTRANSLATED or (("translate", "no") in attrs and tag not in VOID)
        if tag in self._skipped or (starts and not self._skipped):
            self._skipped.append(tag)

    def handle_endtag(self, tag: str) -> None:
        self._end_text()
        if tag in self._skipped:
            self._skipped.pop()

    def _end_text(self, data: str = "") -> None:
        if self._open:
            self._spans[-1][1], self._open = self._offset(), False

    handle_comment = handle_decl = handle_pi = unknown_decl = _end_text  # type: ignore[assignment]

    def _offset(self) -> int:
        line, column = self.getpos()
        return self._line_starts[line - 1] + column


def _in_place_of(source: str, translation: str) -> str:
    """The translation, within the spaces that were around its source."""
    before, _, after = source.partition(source.strip() or "\0")
    return before + translation + after
