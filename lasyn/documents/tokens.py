"""A file's text as tokens, each of which remembers how the file spells it."""

import html
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from lasyn.documents.limits import check_depth
from lasyn.supervision import check_in

Kind = Literal[
    "text",  # a word, or one other character
    "space",
    "open",  # the start of an inline span, such as <b>
    "close",
    "mark",  # it stands between words, as a bookmark does
    "atom",  # it stands for a word, and is not translated: code, or a variable
    "break",  # no sentence runs across it
]
SPACE = r"(?P<space>[ \t\r\n\f\v]+)"
WORDS = re.compile(rf"{SPACE}|\w+|.", re.DOTALL)
ENTITY = r"&(?:[A-Za-z][A-Za-z0-9]{1,31}|#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6});"
WORDS_AND_ENTITIES = re.compile(rf"{SPACE}|(?P<entity>{ENTITY})|\w+|.", re.DOTALL)


class Token(NamedTuple):
    kind: Kind
    raw: str  # as the file has it
    text: str = ""  # as a reader sees it; for "open" and "close", the name that pairs them
    # Gives `raw` anew from the finished stretches, if there is prose within, such as `alt`.
    nested: Callable[[Mapping[Any, Any]], str] | None = None


class Escaped(NamedTuple):
    """A string as it is read, and how the file spells each of its characters."""

    text: str
    raws: Sequence[str]

    @classmethod
    def plain(cls, text: str) -> "Escaped":
        return cls(text, text)

    @classmethod
    def decoded(cls, raw: str, escape: re.Pattern[str], decode: Callable[[str], str]) -> "Escaped":
        """An escape that decodes to nothing is counted to the character before it."""
        texts: list[str] = []
        raws: list[str] = []
        done = 0
        for match in escape.finditer(raw):
            plain, text, done = raw[done : match.start()], decode(match[0]), match.end()
            texts += plain, text
            raws += plain
            if text:
                raws += match[0], *[""] * (len(text) - 1)
            elif raws:
                raws[-1] += match[0]
        return cls("".join(texts) + raw[done:], [*raws, *raw[done:]] if done else raw)

    @property
    def raw(self) -> str:
        return self.raws if isinstance(self.raws, str) else "".join(self.raws)

    def cut(self, start: int, end: int | None = None) -> "Escaped":
        return Escaped(self.text[start:end], self.raws[start:end])

    def token(self, kind: Kind, start: int, end: int, text: str | None = None) -> Token:
        shown = self.text[start:end] if text is None else text
        return Token(kind, "".join(self.raws[start:end]), shown)


def words(string: Escaped, entities: bool = False) -> Iterator[Token]:
    """Its text and spaces. With `entities`, HTML's character references are read."""
    for match in (WORDS_AND_ENTITIES if entities else WORDS).finditer(string.text):
        check_in()
        text = html.unescape(match[0]) if match.lastgroup == "entity" else match[0]
        kind: Kind = "space" if match.lastgroup == "space" else "text"
        yield string.token(kind, *match.span(), text)


def scan(
    string: Escaped,
    pattern: re.Pattern[str],
    special: Callable[[re.Match[str]], Iterable[Token]],
    entities: bool = False,
) -> list[Token]:
    """Words, and in place of each match of `pattern` what `special` makes of it."""
    tokens: list[Token] = []
    done = 0
    for match in pattern.finditer(string.text):
        tokens += words(string.cut(done, match.start()), entities)
        tokens += special(match)
        done = match.end()
    return [*tokens, *words(string.cut(done), entities)]


def paired(tokens: Iterable[Token], lone: Kind) -> list[Token]:
    """With every "open" and "close" that has no properly nested partner turned into `lone`."""
    found, stack = list(tokens), []
    unpaired: list[int] = []
    for at, token in enumerate(found):
        check_in()
        if token.kind == "open":
            stack.append(at)
            check_depth(len(stack))
        elif token.kind == "close":
            if any(found[each].text == token.text for each in reversed(stack)):
                while found[inner := stack.pop()].text != token.text:
                    unpaired.append(inner)
            else:
                unpaired.append(at)
    for at in (*unpaired, *stack):
        found[at] = found[at]._replace(kind=lone, text=found[at].raw if lone == "atom" else "")
    return found


def visible(tokens: Iterable[Token]) -> str:
    """What a reader sees, on one line."""
    shown = (each.text for each in tokens if each.kind in ("text", "space", "atom"))
    return " ".join("".join(shown).split())
