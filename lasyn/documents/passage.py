"""A stretch of a file's prose: what the translator gets of it, and how its answer goes back."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from lasyn.documents.accelerators import Accelerator
from lasyn.documents.tokens import WORDS, Token, visible
from lasyn.documents.wrapping import is_newline, rewrap

CODE = re.compile(r'<g id="(\d+)">|(</g>)|<x id="(\d+)" ?/>')
STAND_IN = re.compile(r"(\{n?\d+\})")
UNWRITABLE = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # in XML


class Passage(NamedTuple):
    """A segment as `Translator.translate` or `Translator.revise` takes it."""

    text: str
    markup: str | None = None
    source: str | None = None  # what a text to revise is the translation of, if the file says


class Unfit(Exception):
    """A translation cannot go into its place. The message says why."""


@dataclass(frozen=True)
class Style:
    """How prose is written at some place of a file."""

    escape: Callable[[str], str] = str
    markup: str | None = None  # if the text has inline markup of its own, which is not in tokens
    accelerator: Accelerator | None = None
    wrap: Callable[[Sequence[Token], Sequence[Token]], list[Token]] = rewrap
    check: Callable[[Sequence[Token], Sequence[Token]], None] | None = None  # raises `Unfit`


class Stretch:
    """Tokens that are translated together. All their spans are closed within them.

    A span reaches the translator as <g>, a mark as <x/>, and an atom as a placeholder.
    """

    def __init__(self, tokens: list[Token], style: Style, place: str) -> None:
        self.tokens, self.style, self.place = tokens, style, place
        self.source: str | None = None
        self._tagged = any(each.kind in ("open", "mark") for each in tokens)
        self._codes = list(self._coded())
        self._text, self._label = "".join(self._codes), None
        if style.accelerator and not self._tagged:
            self._text, self._label = style.accelerator.take(self._text)

    @property
    def passage(self) -> Passage:
        source = self.source and self._quoted(self.source)
        return Passage(self._text, "xml" if self._tagged else self.style.markup, source)

    @property
    def plain(self) -> str:
        text = visible(self.tokens)
        return self.style.accelerator.take(text)[0] if self.style.accelerator else text

    def rewritten(self, answer: str, revising: bool) -> list[Token]:
        """The tokens that spell `answer` in the file. Raises `Unfit`."""
        if answer == self._text:
            return self.tokens
        if not answer.strip() or set(UNWRITABLE.findall(answer)) - set(self._text):
            raise Unfit("the translation is empty, or has a control character")
        if self._label and self.style.accelerator:
            answer = self.style.accelerator.put(answer, self._label)
        new = self._parse(answer.strip(" "))
        new = self._patched(new) if revising else self.style.wrap(self.tokens, self._respelled(new))
        if self.style.check:
            self.style.check(self.tokens, new)
        return new

    def _quoted(self, text: str) -> str:
        return html.escape(text, quote=False) if self._tagged else text

    def _coded(self) -> Iterator[str]:
        """Each token as the translator sees it."""
        ids, text = count(1), visible(self.tokens)
        free = (number for number in count(1) if f"{number}}}" not in text)
        for token in self.tokens:
            match token.kind:
                case "text":
                    yield self._quoted(token.text)
                case "space":
                    yield " "
                case "atom":
                    # The name tells the translator when a number will stand there.
                    yield f"{{{'n' * (token.text == '#' or token.text.isdigit())}{next(free)}}}"
                case "open":
                    yield f'<g id="{next(ids)}">'
                case "close":
                    yield "</g>"
                case _:
                    yield f'<x id="{next(ids)}"/>'

    def _parse(self, answer: str) -> list[Token]:
        """The answer's tokens, among which each of our spans, marks and atoms stands once."""
        waiting: dict[str, Token] = {}
        closers: dict[str, Token] = {}
        stack: list[str] = []
        for code, token in zip(self._codes, self.tokens, strict=True):
            if token.kind == "close":
                closers[stack.pop()] = token
            elif token.kind not in ("text", "space"):
                waiting[code] = token
                stack += [code] * (token.kind == "open")
        atoms = {code for code, token in waiting.items() if token.kind == "atom"}
        found: list[Token] = []
        try:
            for part, is_code in self._parts(answer, atoms):
                if not is_code:
                    found += self._words(part)
                elif part == "</g>":
                    found.append(closers[stack.pop()])
                else:
                    found.append(waiting.pop(part))
                    stack += [part] * (part in closers)
        except LookupError:
            raise Unfit("the translation has a tag or a placeholder too many") from None
        if waiting or stack:
            raise Unfit("the translation lacks a tag or a placeholder")
        return found

    def _parts(self, answer: str, atoms: set[str]) -> Iterator[tuple[str, bool]]:
        done = 0
        for match in [*(CODE.finditer(answer) if self._tagged else ()), None]:
            text = answer[done : match.start() if match else None]
            if self._tagged and "<" in text:
                raise Unfit("the translation has a tag too many")
            for part in STAND_IN.split(html.unescape(text) if self._tagged else text):
                yield part, part in atoms
            if match:
                done = match.end()
                yield match[0].replace(" />", "/>"), True

    def _words(self, text: str) -> Iterator[Token]:
        for match in WORDS.finditer(text):
            if match.lastgroup == "space":
                yield Token("space", " ", " ")
            else:
                yield Token("text", self.style.escape(match[0]), match[0])

    def _respelled(self, new: list[Token]) -> list[Token]:
        """A sign that the source spells by an escape, such as &copy;, is spelled so again."""
        signs = Counter(x for x in self.tokens if x.kind == "text" and not x.text.isalnum())
        usual = {x.text: x for x, _ in reversed(signs.most_common()) if x.raw}
        escaped = {text: x for text, x in usual.items() if x.raw != text and "\n" not in x.raw}
        return [escaped.get(x.text, x) if x.kind == "text" else x for x in new]

    def _patched(self, new: list[Token]) -> list[Token]:
        """The old tokens wherever `new` has the same, so that only the changed words differ."""
        from rapidfuzz.distance import Levenshtein

        old = self.tokens
        before, after = ([(x.kind, x.kind == "space" or x.text) for x in y] for y in (old, new))
        found: list[Token] = []
        owed: list[Token] = []  # line breaks that stood among deleted words
        for step in Levenshtein.opcodes(before, after):
            same, was = step.tag == "equal", old[step.src_start : step.src_end]
            owed += (each for each in was if not same and _ends_line(each))
            _pay(owed, found)
            for at, token in enumerate(new[step.dest_start : step.dest_end]):
                found.append(was[at] if same and token.kind in ("text", "space") else token)
                _pay(owed, found)
        return found


def _pay(owed: list[Token], found: list[Token]) -> None:
    """Put a line break in place of the last token, if that is a plain space."""
    if owed and found and found[-1].kind == "space" and not _ends_line(found[-1]):
        found[-1] = owed.pop(0)


def _ends_line(token: Token) -> bool:
    """Of the text, or only of the file, as in a PO file's long strings."""
    return is_newline(token) or (token.kind == "space" and "\n" in token.raw)
