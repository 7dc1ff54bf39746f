"""Line breaks: which ones end a segment, and where the others go in its translation."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from lasyn.documents.tokens import Token, visible

ENDED = re.compile(r"[.!?:;…。！？][\"'”’»)\]]*$")
LISTED = re.compile(r"[-*+•–#>|]+ |\(?(?:\d{1,3}|[a-z])[.)] |--?\w")
# A placeholder, a tag, a link's target, and the spaces of French punctuation.
UNBREAKABLE = re.compile(r"\{[^{}]*\}|<[^<>]*>|\]\([^()]*\)| [?!:;»%](?!\w|\()|« ")
FULL_LINE = 50  # characters from which a line may have been wrapped for its length
SHORT_LINE = 3  # words up to which a line may be an item of a list
AFTER_PUNCTUATION = 6  # characters that a break moves, to follow a comma or a full stop
Breaks = Sequence[tuple[float, Token]]  # each after its share of the text
MayStart = Callable[[Sequence[Token], int], bool]  # whether a line may start at this token


def is_newline(token: Token) -> bool:
    return token.kind == "space" and ("\n" in token.text or "\r" in token.text)


def with_breaks(tokens: list[Token]) -> list[Token]:
    """For plain text: a gap is a "break" unless it is a space, or a sentence wraps there."""
    ends = [at for at, token in enumerate(tokens) if is_newline(token)]
    bounds = zip([-1, *ends], [*ends, len(tokens)], strict=True)
    lines = [visible(tokens[start + 1 : end]) for start, end in bounds]
    wraps = {
        at for n, at in enumerate(ends) if _wraps(lines[max(n - 1, 0) : n + 3], *lines[n : n + 2])
    }
    found, depth = [], 0
    for at, token in enumerate(tokens):
        depth += (token.kind == "open") - (token.kind == "close")
        if token.kind == "space" and not depth:
            if is_newline(token):
                ends_here = at not in wraps or len(f"|{token.text}|".splitlines()) > 2
            else:  # columns
                ends_here = "\t" in token.text or len(token.text) > 2
            token = token._replace(kind="break") if ends_here else token
        found.append(token)
    return found


def _wraps(near: list[str], line: str, following: str) -> bool:
    if not line or not following or ENDED.search(line) or LISTED.match(following):
        return False
    if not any(map(str.isalpha, line)) or not any(map(str.isalpha, following)):
        return False
    if line.endswith(","):
        return True
    if following[0].islower():
        return len(line.split()) > SHORT_LINE or bool(ENDED.search(following))
    no_room = len(line) + len(following.split()[0]) + 1 >= max(map(len, near))
    return len(line) >= FULL_LINE and no_room and any(". " in f"{each} " for each in near)


def shares(tokens: Sequence[Token]) -> Breaks:
    """The line breaks among `tokens`."""
    ends = list(accumulate(map(width, tokens)))
    return [(end / ends[-1], x) for end, x in zip(ends, tokens, strict=True) if is_newline(x)]


def width(token: Token) -> int:
    return {"text": len(token.text), "atom": len(token.text) or 4, "space": 1}.get(token.kind, 0)


def rewrap(
    old: Sequence[Token], new: Sequence[Token], may_start: MayStart | None = None
) -> list[Token]:
    """`new` on as many lines as `old`, as far as it has the words for them."""
    return spread(new, shares(old), may_start)


def spread(
    tokens: Sequence[Token], breaks: Breaks, may_start: MayStart | None = None
) -> list[Token]:
    """With each of `breaks` in place of the space that is nearest to its share."""
    found, ends = list(tokens), list(accumulate(map(width, tokens)))
    gaps = [at for at in _gaps(tokens) if not may_start or may_start(tokens, at + 1)]
    first = 0
    for number, (share, token) in enumerate(breaks[: len(gaps)]):
        last = max(first, len(gaps) - len(breaks) + number)  # the later breaks need gaps too
        goal = share * ends[-1]
        near = bisect_left(gaps, goal, first, last, key=ends.__getitem__)
        _, chosen = min(
            (abs(ends[gaps[n]] - goal) - AFTER_PUNCTUATION * _pauses(tokens[gaps[n] - 1]), n)
            for n in range(max(first, near - 2), min(last, near + 1) + 1)
        )
        found[gaps[chosen]], first = token, chosen + 1
    return found


def _pauses(token: Token) -> bool:
    return token.text in tuple(",.;:!?")


def _gaps(tokens: Sequence[Token]) -> Iterator[int]:
    """The spaces at which a line may end."""
    shown = [x.text if x.kind == "text" else " " * (x.kind == "space") for x in tokens]
    bound = {at for x in UNBREAKABLE.finditer("".join(shown)) for at in range(*x.span())}
    for at, end in enumerate(accumulate(map(len, shown[:-1]))):
        if at and tokens[at].kind == "space" and end - 1 not in bound:
            yield at
