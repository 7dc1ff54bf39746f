"""SubRip and WebVTT. A sentence may run over lines and cues, and is spread over them again."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from lasyn.documents.document import Direction, LineCounter, ParsedDocument, newline_of
from lasyn.documents.limits import Malformed, decode
from lasyn.documents.passage import Style, Unfit
from lasyn.documents.tags import TAG, tag_token
from lasyn.documents.tokens import Escaped, Token, paired, scan, visible
from lasyn.documents.tree import escape
from lasyn.documents.wrapping import ENDED, is_newline, shares, spread, width

TIME = r"((?:\d{1,9}:)?\d{1,2}:\d{1,2}[.,]\d{1,3})"
TIMING = re.compile(rf"[ \t]*{TIME}[ \t]*-->[ \t]*{TIME}")
LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
SPECIAL = re.compile(
    r"(?P<turn>(?:^|(?<=[\r\n>}]))(?:[-–—]|>>|&gt;&gt;)[ \t]*|</?v(?:[ .][^<>]*)?>|[♪♫])"
    r"|(?P<mark>\{\\[^{}]*\}|<\d[\d:.]*>)|" + TAG
)
LINE_WIDTH = 42  # characters, by the usual subtitling guidelines
LONGEST_PAUSE = 1.5  # seconds between two cues of one sentence
MOST_CUES = 4  # of one sentence: speech without punctuation has to be cut somewhere
CUE_END = "\n\n"  # the text of the space that stands for all between two cues


class Cue(NamedTuple):
    start: int  # of its text in the file
    end: int
    shown: float  # seconds
    hidden: float


def read(data: bytes, name: str, direction: Direction) -> ParsedDocument:
    document = ParsedDocument(name, direction)
    text = document.text = decode(data)
    web = text.removeprefix("\ufeff").startswith("WEBVTT")
    if name.lower().endswith(".vtt") and not web:
        raise Malformed("does not start with WEBVTT", 1)
    newline = Token("space", newline_of(text), "\n")
    style = Style(
        escape if web else str,
        wrap=lambda old, new: _wrap(old, new, newline),
        check=_check,
    )
    line = LineCounter(text)
    for start, end, tokens in _sentences(text, list(_cues(text, web)), web):
        document.replace(start, end, document.add(tokens, style, line(start)))
    return document


def _cues(text: str, web: bool) -> Iterator[Cue]:
    lines = list(LINE.finditer(text, text.startswith("\ufeff")))
    timings = [
        at for at, line in enumerate(lines) if "-->" in line[1] and not line[1].strip()[0].isalpha()
    ]
    if not web and (
        stray := [x for x in lines[: timings[0] if timings else None] if x[1].strip()][
            bool(timings) :
        ]
    ):
        raise Malformed(
            "is not a SubRip file: it has text before any cue's times",
            LineCounter(text)(stray[0].start()),
        )
    for at, following in pairwise([*timings, len(lines)]):
        if not (times := TIMING.match(lines[at][1])):
            raise Malformed("these are not the times of a cue", at + 1)
        own = lines[at + 1 : following]
        if web:  # comments and the next cue's name may follow a blank line
            own = own[: next((n for n, line in enumerate(own) if not line[1]), None)]
        elif following < len(lines) and own and own[-1][1].strip("\ufeff \t").isdigit():
            own.pop()
        if filled := [line for line in own if line[1].strip()]:
            if lost := [x for x in filled if re.match(rf"\s*{TIME}\W+{TIME}", x[1])]:
                raise Malformed(
                    "these are not the times of a cue", LineCounter(text)(lost[0].start())
                )
            yield Cue(filled[0].start(), filled[-1].end(1), *map(_seconds, times.groups()))


def _seconds(time: str) -> float:
    parts = reversed(time.replace(",", ".").split(":"))
    return sum(float(part) * 60**power for power, part in enumerate(parts))


def _tokens(raw: str, web: bool) -> list[Token]:
    string = Escaped.plain(raw)

    def special(match: re.Match[str]) -> list[Token]:
        if match["tag"]:
            return [tag_token(string, match)]
        return [Token("break" if match["turn"] else "mark", match[0])]

    tokens = paired(scan(string, SPECIAL, special, entities=web), "break")
    return _merged([x._replace(text="\n") if is_newline(x) else x for x in tokens])


def _merged(tokens: list[Token]) -> list[Token]:
    """A span that closes before a line's end and opens again after it is one span."""
    found: list[Token] = []
    opened: list[str] = []
    closed = ""
    for token in tokens:
        if token.kind == "close":
            closed = opened.pop()
        elif token.kind == "open":
            opened.append(token.raw)
            if token.raw == closed and is_newline(found[-1]) and found[-2].kind == "close":
                raw = found[-2].raw + found[-1].raw + token.raw
                found[-2:] = [found[-1]._replace(raw=raw)]
                continue
        found.append(token)
    return found


def _sentences(text: str, cues: list[Cue], web: bool) -> Iterator[tuple[int, int, list[Token]]]:
    """The range and the tokens of each cue, or of several cues that share a sentence."""
    group: list[Cue] = []
    tokens: list[Token] = []
    for cue in cues:
        own = _tokens(text[cue.start : cue.end], web)
        near = 0 < len(group) < MOST_CUES and cue.shown - group[-1].hidden <= LONGEST_PAUSE
        if near and _continues(tokens, own):
            between = Token("space", text[group[-1].end : cue.start], CUE_END)
            group, tokens = [*group, cue], _merged([*tokens, between, *own])
            continue
        if group:
            yield group[0].start, group[-1].end, tokens
        group, tokens = [cue], own
    if group:
        yield group[0].start, group[-1].end, tokens


def _continues(before: list[Token], after: list[Token]) -> bool:
    """Only if both are plain or in one style, since a span cannot reach from cue to cue."""
    one, other = visible(before), visible(after)
    if len(one.split()) < 2 or len(other.split()) < 2 or ENDED.search(one) or one[-1] in ")]":
        return False
    tags = [[x.raw for x in side if x.kind not in ("text", "space")] for side in (before, after)]
    styled = len(tags[0]) == 2 and all(
        x[0].kind == "open" and x[-1].kind == "close" for x in (before, after)
    )
    if tags[0] != tags[1] or (tags[0] and not styled):
        return False
    return other[0].islower() or one.endswith(",") or other.split()[0].split("'")[0] == "I"


def _wrap(old: Sequence[Token], new: Sequence[Token], newline: Token) -> list[Token]:
    """Each cue gets its share of the words, on its lines; a single one that is too long on two."""
    ends = [each for each in shares(old) if each[1].text == CUE_END]
    found: list[Token] = []
    for was, now in zip(_by_cue(old), _by_cue(spread(new, ends)), strict=False):
        breaks = [each for each in was if is_newline(each) and each.text != CUE_END]
        if not breaks and sum(map(width, now)) > max(LINE_WIDTH, sum(map(width, was))):
            breaks = [newline]
        even = [((n + 1) / (len(breaks) + 1), each) for n, each in enumerate(breaks)]
        found += spread(now, even)
    return found


def _by_cue(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    ends = [at + 1 for at, token in enumerate(tokens) if token.text == CUE_END]
    return [tokens[start:end] for start, end in pairwise([0, *ends, len(tokens)])]


def _check(old: Sequence[Token], new: Sequence[Token]) -> None:
    if len(_by_cue(old)) != len(_by_cue(new)):
        raise Unfit("the translation has too few words for the cues of its sentence")
    if "-->" in visible(new) and "-->" not in visible(old):
        raise Unfit("the translation has an arrow, which would be read as a cue's times")
