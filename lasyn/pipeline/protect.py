"""Cutting a line into frames, one for each sentence, and the gaps that stay as they are."""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import groupby
from typing import NamedTuple

from lasyn.errors import InputError
from lasyn.options import SearchOptions
from lasyn.pipeline.frame import TAGS, Frame, StandIn
from lasyn.pipeline.literacy import Literacy
from lasyn.text.coded import (
    CLOSE,
    CODE,
    CODES,
    CUT,
    EMPTY,
    LETTER,
    MARK,
    OPEN,
    PAUSE,
    SLOT,
    WORD,
    Coded,
    Edit,
)
from lasyn.text.lines import INVISIBLE, clean
from lasyn.text.markup import MARKUPS
from lasyn.text.placeholders import HINT, Span, find
from lasyn.text.plurals import icu_edits
from lasyn.text.sentences import split_sentences

MAX_CODES = 200  # in one sentence
PICTURES = "\u2190-\u21ff\u2300-\u23ff\u25a0-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff"
# With their skin tones, joiners and flags. Arrows and check marks behave alike.
EMOJI = re.compile(
    f"(?:[{PICTURES}]|[\\d#*]\ufe0f?\u20e3|[^\\w\\s{CODES}]\ufe0f)"
    f"(?:[{PICTURES}\ufe0e\ufe0f\u200d\U000e0020-\U000e007f])*"
    r"|(?<!\S)(?:[:;]-?[)(DP]|<3)(?![^\s.,!])"
)
# Bars between plural forms or cells, with Laravel's counts; a template's logic; escaped breaks.
STRUCTURE = re.compile(
    r"(?:\|+|\A(?=[^|]*\|))(?: ?(?:\{\d+\}|\[[\d*]+, ?[\d*]+\])(?= ))?"
    r"|\{%[^%]{0,400}%\}|\{\{[#/^][^{}]{0,200}\}\}|\{\{else\}\}|(?:\\[nrt])+"
)
SUSPECT = re.compile(f"{HINT.pattern}|[<&|;…\u20e3\ufe0f{CODES}{PICTURES}]|:-?[)(]")
# Placeholders with no word between them are one, with any unit or number that they touch.
BEFORE, AFTER = r"(?:\d{1,20}[.,]?|[A-Za-z]{1,2})?", r"(?:[.,]?\d{1,20}|[A-Za-z]{1,2})?"
COMPOUND = re.compile(
    rf"(?<!{LETTER}){BEFORE}{SLOT}(?:[\dx×/:.,+=*_-]{{0,3}}{SLOT})*+{AFTER}(?!{LETTER})"
)
AROUND = f"[{OPEN}{CLOSE}]{{0,100}}+"
# An empty element stands for a word if it touches none, and is no icon before a sentence.
FREE = re.compile(rf"(?:(?<=[\s(\[\"“„«‘'=/])|\A){AROUND}({EMPTY})(?!{AROUND}[\w{SLOT}{EMPTY}])")
ICON = re.compile(rf"(?:\A|[.!?{CUT}])[\s{TAGS}]{{0,100}}+({EMPTY})(?=[\s{TAGS}]{{0,100}}+(\w))")
# A stand-in that touched a word or another stand-in could not be found again.
GLUED = re.compile(
    rf"(?<={LETTER}|{SLOT})[{TAGS}]{{0,100}}+{SLOT}|{SLOT}(?=[{TAGS}]{{0,100}}+{LETTER})"
)
BEFORE_WORD = re.compile(rf"{PAUSE}(?=[\s{TAGS}\"“‘]{{0,100}}+(\w))")


class Framing(NamedTuple):
    frames: list[Frame]
    gaps: list[str]  # before, between and after them; empty if only spaces part them


def lay_out(line: str, options: SearchOptions, whole: bool, literacy: Literacy) -> Framing:
    """A source line's layout. Its prose is cleaned as any model's input is."""
    text, language, readable = clean(line), literacy.source.code, literacy.reads
    if not _is_suspect(line, options) and all(map(readable, set(text))):
        sentences = [text] if whole and text else split_sentences(text, language)
        if all(map(_is_prose, sentences)):
            return Framing(list(map(Frame, sentences)), [])
    line = line.removeprefix("\ufeff").removesuffix("\r")
    coded = _coded(line, options).sub(f"{INVISIBLE.pattern}|\ufeff", "")
    coded = coded.edited(_composed(coded.text)).sub(r"\s{2,}|[^\S ]", " ")
    coded = coded.edited(_unreadable(coded.text, readable)).sub(rf"(?<=\w)…(?![^{CODES}])", MARK)
    return _layout(line, _settled(coded, whole), whole, language, exact=bool(options.markup))


def lay_out_draft(line: str, options: SearchOptions, language: str | None) -> Framing | None:
    """A given translation's, in which every character stays. None if it is all prose."""
    if not _is_suspect(line, options):
        return None
    coded = _coded(line, options)
    if coded.text == line and not options.markup:
        return None
    return _layout(line, _settled(coded, options.no_split), options.no_split, language, exact=True)


def _is_suspect(line: str, options: SearchOptions) -> bool:
    return bool(options.markup or options.protect or SUSPECT.search(line))


def _coded(line: str, options: SearchOptions) -> Coded:
    coded = MARKUPS[options.markup].read(line)
    coded = coded.edited(icu_edits(coded.text))
    own = find(coded.text, options.protect)
    # What a user protects, or a path such as C:\new, may look like structure.
    inner = {at for start, end in own for at in range(start + 1, end)}
    parts = (each.span() for each in STRUCTURE.finditer(coded.text) if each[0])
    cuts = [(start, end, CUT) for start, end in parts if not {start, end} & inner]
    if cuts:
        coded = coded.edited(x for x in cuts if not CODE.search(coded.text, x[0], x[1]))
        own = find(coded.text, options.protect)
    coded = coded.edited((*part, SLOT) for span in own for part in _between(coded.text, span))
    return coded.sub(EMOJI, PAUSE)


def _between(text: str, span: Span) -> Iterator[Span]:
    """Protected text may hold tags, which stay tags."""
    return (each.span() for each in re.compile(f"[^{CODES}]+").finditer(text, *span))


def _composed(text: str) -> Iterator[Edit]:
    if not unicodedata.is_normalized("NFC", text):
        for word in WORD.finditer(text):
            if (composed := unicodedata.normalize("NFC", word[0])) != word[0]:
                yield *word.span(), composed


def _unreadable(text: str, readable: Callable[[str], bool]) -> Iterator[Edit]:
    """A word with such a letter is protected whole, and a symbol keeps its place."""
    strange = {each for each in set(text) if not readable(each)}
    for word in WORD.finditer(text) if strange else ():
        if strange.intersection(word[0]):
            free = not (text[word.start() - 1 : word.start()] + text[word.end() :][:1]).strip()
            yield *word.span(), SLOT if any(map(str.isalnum, word[0])) else PAUSE if free else MARK


def _settled(coded: Coded, whole: bool) -> Coded:
    """With each code that depends on its neighbours decided."""
    coded = coded.sub(COMPOUND, SLOT)
    icons = {each.start(1) for each in ICON.finditer(coded.text) if each[2].isupper()}
    words = (each.span(1) for each in FREE.finditer(coded.text) if each.start(1) not in icons)
    coded = coded.edited((*span, SLOT) for span in words).sub(EMPTY, MARK)
    coded = coded.edited((x.end() - 1, x.end(), MARK) for x in GLUED.finditer(coded.text))
    starts = (each for each in BEFORE_WORD.finditer(coded.text) if each[1].isupper())
    return coded if whole else coded.edited((*each.span(), CUT) for each in starts)


def _layout(line: str, coded: Coded, whole: bool, language: str | None, exact: bool) -> Framing:
    written = [
        each
        for (start, end), same in groupby(coded.places)
        for each in (line[start:end], *[""] * (len(list(same)) - 1))
    ]
    # Without markup, a gap's white space is tidied as the prose's is.
    kept = [x if x == " " and not exact else y for x, y in zip(coded.text, written, strict=True)]
    frames, gaps, done = [], [], 0
    for start, end in _sentences(coded.text, whole, language):
        start, end = _widened(coded.text, start, end, done)
        if len(CODE.findall(coded.text, start, end)) > MAX_CODES:
            raise InputError(f"a sentence has over {MAX_CODES} tags and protected parts")
        frames.append(Frame(coded.text[start:end], tuple(written[start:end])))
        gaps.append("".join(kept[done:start]))
        done = end
    gaps.append("".join(kept[done:]))
    if not exact:
        gaps[0] = gaps[0].lstrip(" ")
        gaps[-1] = gaps[-1].rstrip(" ")
    return Framing(frames, gaps)


def _sentences(text: str, whole: bool, language: str | None) -> Iterator[Span]:
    """From each sentence's first character of prose to its last."""
    name = "xx" if text == text.lower() else "Xx"  # one letter would look like an initial
    for run in re.finditer(f"[^{CUT}]+", text):
        parts = Frame(run[0], stand_ins=(StandIn(name),) * run[0].count(SLOT)).parts
        plain = "".join(parts)
        owners = [run.start() + at for at, each in enumerate(parts) for _ in each]
        at = 0
        for each in filter(None, [plain.strip()]) if whole else split_sentences(plain, language):
            first = plain.index(each, at)
            at = first + len(each)
            if _is_prose(text[owners[first] : owners[at - 1] + 1]):
                yield owners[first], owners[at - 1] + 1


def _is_prose(text: str) -> bool:
    """Whether there is anything to translate: a letter, or a number's separator."""
    return bool(re.search(r"[^\W\d_]|(?<![\d.])\d+(?:,\d+)*[.,]\d+(?![\d.])", text))


def _widened(text: str, start: int, end: int, least: int) -> Span:
    """With the tags beside a sentence whose partners are inside it."""
    unopened = unclosed = 0
    for tag in re.findall(f"[{OPEN}{CLOSE}]", text[start:end]):
        unopened += tag == CLOSE and not unclosed
        unclosed = unclosed + 1 if tag == OPEN else max(0, unclosed - 1)
    at = start
    while unopened and at > least and text[at - 1] in f" {OPEN}{MARK}{PAUSE}":
        at -= 1
        if text[at] == OPEN:
            start, unopened = at, unopened - 1
    at = end
    while unclosed and at < len(text) and text[at] in f" {CLOSE}{MARK}{PAUSE}":
        at += 1
        if text[at - 1] == CLOSE:
            end, unclosed = at, unclosed - 1
    return start, end
