"""SubRip and WebVTT. A sentence may run over lines and cues, and is spread over them again."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, takewhile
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
MEANT_AS_TIMING = re.compile(rf"[\d\s:.,]*+-->|\s*\d\S*+\s*-->|\s*{TIME}\W+{TIME}")
LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
SPECIAL = re.compile(
    r"(?P<turn></?v(?:[ .][^<>]*)?>|[♪♫]|>>|&gt;&gt;)|(?P<mark>\{\\[^{}]*\}|<\d[\d:.]*>)|" + TAG
)
DASHES = ("-", "–", "—")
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
    timings = [at for at, line in enumerate(lines) if MEANT_AS_TIMING.match(line[1])]
    head = [at for at, line in enumerate(lines[: min(timings, default=None)]) if line[1].strip()]
    if not web and len(head) > bool(timings):  # only the first cue's number may stand there
        raise Malformed("is not SubRip: this text belongs to no cue", head[0] + 1)
    for at, following in pairwise([*timings, len(lines)]):
        if not (times := TIMING.match(lines[at][1])):
            raise Malformed("these are not the times of a cue", at + 1)
        own = lines[at + 1 : following]
        if web:  # after a blank line come comments, or the next cue's name
            own = list(takewhile(lambda line: line[1], own))
        elif following < len(lines) and own and own[-1][1].strip("\ufeff \t").isdigit():
            own.pop()
        if filled := [line for line in own if line[1].strip()]:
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

    tokens, fresh = paired(scan(string, SPECIAL, special, entities=web), "break"), True
    for at, token in enumerate(tokens):
        if is_newline(token):
            tokens[at], fresh = token._replace(text="\n"), True
        elif token.kind == "text":  # a dash at the start of a line is another speaker
            tokens[at] = token._replace(kind="break") if fresh and token.text in DASHES else token
            fresh = False
    return _merged(tokens)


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
    marks = (each for each in old if each.kind == "mark")  # their times must stay in order
    new = [next(marks) if each.kind == "mark" else each for each in new]
    ends = [each for each in shares(old) if each[1].text == CUE_END]
    found: list[Token] = []
    for was, now in zip(_by_cue(old), _by_cue(spread(new, ends)), strict=False):
        breaks = [each for each in shares(was) if each[1].text != CUE_END]
        if not breaks and sum(map(width, now)) > max(LINE_WIDTH, sum(map(width, was))):
            breaks = [(0.5, newline)]
        elif len(breaks) == 1 and not ENDED.search(visible(was[: was.index(breaks[0][1])])):
            breaks = [(0.5, breaks[0][1])]
        found += spread(now, breaks)
    return found


def _by_cue(tokens: Sequence[Token]) -> list[Sequence[Token]]:
    ends = [at + 1 for at, token in enumerate(tokens) if token.text == CUE_END]
    return [tokens[start:end] for start, end in pairwise([0, *ends, len(tokens)])]


def _check(old: Sequence[Token], new: Sequence[Token]) -> None:
    if len(_by_cue(old)) != len(_by_cue(new)):
        raise Unfit("the translation has too few words for the cues of its sentence")
    if "-->" in visible(new) and "-->" not in visible(old):
        raise Unfit("the translation has an arrow, which would be read as a cue's times")
