"""Cutting tokens into stretches, and writing them out again."""

from collections.abc import Iterator, Mapping, Sequence

from lasyn.documents.passage import Stretch, Style
from lasyn.documents.tokens import Token
from lasyn.supervision import check_in

Prose = list[Token | Stretch]
Done = Mapping[Stretch, list[Token]]  # the new tokens of each stretch that did not fail


def cut(tokens: Sequence[Token], style: Style, place: int | str) -> Prose:
    """`tokens` have passed `paired`. `place` is the line that they start on, or a name."""
    prose, tokens = Prose(), _ended_at_breaks(tokens)
    for part in _parts(tokens, 0, len(tokens), _partners(tokens)):
        if isinstance(part, list):
            check_in()
            prose.append(Stretch(part, style, str(place)))
        else:
            prose.append(part)
        if isinstance(place, int):
            place += sum(x.raw.count("\n") for x in (part if isinstance(part, list) else [part]))
    return prose


def stretches(prose: Prose) -> list[Stretch]:
    return [each for each in prose if isinstance(each, Stretch)]


def flatten(prose: Prose, done: Done) -> Iterator[Token]:
    """The tokens to write. A stretch that failed stays as it was."""
    for part in prose:
        for token in done.get(part, part.tokens) if isinstance(part, Stretch) else [part]:
            yield token._replace(raw=token.nested(done)) if token.nested else token


def render(prose: Prose, done: Done) -> str:
    return "".join(token.raw for token in flatten(prose, done))


def _ended_at_breaks(tokens: Sequence[Token]) -> list[Token]:
    """A span over a break cannot be in one stretch, so its ends are breaks too. A <br> can."""
    found, stack, broken = list(tokens), [], 0
    for at, token in enumerate(tokens):
        if token.kind == "open":
            stack.append(at)
        elif token.kind == "break" and token.text != "br":
            broken = len(stack)
        elif token.kind == "close":
            start = stack.pop()
            if len(stack) < broken:
                broken -= 1
                found[start], found[at] = (tokens[x]._replace(kind="break") for x in (start, at))
    return found


def _partners(tokens: Sequence[Token]) -> dict[int, int]:
    """Where each span that opens is closed."""
    found, stack = {}, []
    for at, token in enumerate(tokens):
        if token.kind == "open":
            stack.append(at)
        elif token.kind == "close":
            found[stack.pop()] = at
    return found


def _parts(
    tokens: Sequence[Token], start: int, end: int, partners: dict[int, int]
) -> Iterator[Token | list[Token]]:
    """The tokens of each stretch as a list, and all others singly."""
    at = start
    while at < end:
        if tokens[at].kind == "break":
            yield from _trimmed(tokens, start, at, partners)
            yield tokens[at]
            start = at + 1
        at = partners.get(at, at) + 1
    yield from _trimmed(tokens, start, end, partners)


def _trimmed(
    tokens: Sequence[Token], start: int, end: int, partners: dict[int, int]
) -> Iterator[Token | list[Token]]:
    """What stands around the text, or spans all of it, need not pass the translator."""
    filled = [at for at in range(start, end) if _is_content(tokens[at])]
    if not any(x.kind == "text" and any(map(str.isalpha, x.text)) for x in tokens[start:end]):
        yield from tokens[start:end]
        return
    first, last = filled[0], filled[-1]
    for at in range(start, filled[0]):
        if partners.get(at, -1) > filled[-1]:
            yield from tokens[start : at + 1]
            yield from _parts(tokens, at + 1, partners[at], partners)
            yield from tokens[partners[at] : end]
            return
        if partners.get(at, -1) > filled[0]:
            first = at
            break
    last = max(partners.get(at, at) for at in range(first, last + 1))
    yield from tokens[start:first]
    yield list(_unbroken(tokens[first : last + 1]))
    yield from tokens[last + 1 : end]


def _is_content(token: Token) -> bool:
    return token.kind == "atom" or (
        token.kind == "text" and bool(token.text.strip("\ufeff").strip())
    )


def _unbroken(tokens: Sequence[Token]) -> Iterator[Token]:
    """A <br> within a span travels as a mark between two words."""
    for token in tokens:
        if token.kind == "break":
            yield token._replace(kind="mark")
            yield Token("space", "", " ")
        else:
            yield token
