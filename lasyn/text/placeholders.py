"""Finding the text that must come back byte for byte: placeholders, addresses and code.

Every repeat here is bounded or starts at a word's beginning, so the time is linear in the line.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, Literal

from lasyn.errors import InputError
from lasyn.supervision import check_in

Span = tuple[int, int]  # characters, from the first to one past the last
MAX_PATTERNS, MAX_PATTERN_CHARACTERS = 50, 1000
MAX_UNROLLED = 100_000  # characters of all the patterns, with their repeats written out
SECONDS = 1.0  # for one pattern on one line
# The patterns take the noncharacters U+FDD0 to U+FDDF for spaces, since they stand for tags.
TAG = "\ufdd0-\ufddf"

CONVERSION = r"[-+#0']{0,4}(?:\d{1,3}|\*)?(?:\.(?:\d{1,3}|\*))?(?:hh?|ll?|[Lqjzt])?"
PRINTF = (
    rf"%(?:\([^()\s]{{1,80}}\)|\d{{1,2}}\$){CONVERSION}[A-Za-z@]"
    rf"|%{CONVERSION}(?:[diouxXeEfFgGaAcsSpmr@]|<PRI\w{{1,12}}>)"
)
BRACES = r"\{[^{}]{0,200}(?:\{[^{}]{0,200}\}[^{}]{0,200}){0,3}\}"
# What a program fills in, and so may neither come nor go.
FORMAT = "|".join(
    [
        r"%%|%[A-Za-z_][\w.]{2,60}%(?![\w(])",  # Windows, Symfony
        rf"(?<![0-9]){PRINTF}",
        r"(?<![0-9])%(?:L?\d{1,2}|[-_^:]?[A-Za-z](?![^\W\d]))",  # Qt, strftime
        r"\{\{\{[^{}]{0,200}\}\}\}|\{%[^%]{0,400}%\}",
        rf"[$%#]?{BRACES}",
        r"\$t?\([^()]{1,200}\)|\$[A-Za-z_]\w{0,60}\$?",
        r"(?<![\w$])\$[1-9](?![\w$]|[.,]\d| (?:m|b|tr)illion)",
        r"(?:(?<![\w:])|(?<=\dx)):[A-Za-z_][A-Za-z0-9_]{0,60}",  # Laravel, SQL
    ]
)
NAME = r"[^\W_][\w-]{0,80}"
CODE = "|".join(
    [
        rf"(?<!`)(?P<ticks>`{{1,3}})(?![`\s])(?:(?!'\B)[^`{TAG}]|'(?=[^`]{{0,80}}`\B)){{1,400}}"
        r"(?P=ticks)(?!\w)",
        rf"(?<![\w+.-])(?:[A-Za-z][\w+.-]{{0,20}}://|www\.|mailto:)"
        rf"(?:[^\s<>\"“”«»`(){TAG}]|\([^\s()]{{0,200}}\))*(?<![.,;:!?'’\]*])",
        rf"(?<![\w.+%'-])\w[\w.+%'-]{{0,63}}@{NAME}(?:\.{NAME}){{0,8}}",
        # Paths, flags, handles and hashtags.
        r"(?<![\w/\\.~<-])(?:~?/|\.\.?/|[A-Za-z]:\\|\\\\)[\w.*$-][\w./\\*$~-]*(?<!\.)",
        r"(?<![\w-])(?:--[a-z][\w-]+(?:=[\w,/-]+)?|(?<![^\s(\['\"“‘])-[A-Za-z](?![\w-]))",
        r"(?<![\w&@#])[@#][^\W\d]\w+",
        r"(?<![^\s(\['\"“‘])\*?\.[a-z][a-z0-9]{1,20}\b",
        r"\b(?=YY|DD|MM|HH|yy|dd|hh)[YMDHSymdhs]{2,4}(?:[-/.:][YMDHSymdhs]{2,4}){1,5}\b",
        r"(?<![\w:]):[a-z0-9_+-]{1,40}:(?![\w:])",  # an emoji's short code
        # Names of files, hosts, variables and functions.
        r"(?<![\w./-])(?:[\w-]{1,80}/){0,20}\w[\w-]{1,80}(?:(?:\.(?=[a-z]\w)|::)\w[\w-]{0,80})+"
        r"(?:\(\)|(?::\d{2,5})?/[\w/.?=&%#~+-]*(?<![.?]))?",
        r"(?<!\w)(?:\w+\(\)|(?=\w*[^\W_]_+[^\W_]|__\w)\w+|[a-z]{2,}[A-Z][a-z]\w*)",
    ]
)
# A line with none of these has no protected text, and needs no closer look.
HINT = re.compile(r"[%{$`@#_/\\]|:[\w:]|\.[a-z]|\(\)|(?<!\w)-[A-Za-z-]|[a-z][A-Z]|[YDMydm]{2}[-.]")
PROTECTED = re.compile(f"{CODE}|{FORMAT}")
FORMATS = re.compile(FORMAT)
# These are filled in one after another, so they must keep their order.
UNNUMBERED = re.compile(rf"%%|%(?:{CONVERSION})[A-Za-z@]|\{{(?:[:!][^{{}}]*)?\}}")
NUMBER = re.compile(
    r"#|.*%(?:\(\w*\)|\d+\$)?[-+#0'\d.*hlLqjzt]*(?:[diuf]|<PRI[diu]\w*>).{0,3}|%n"
    r"|\{[^{}]*(?::[^{}]*[dfn,%]|,\s*number[^{}]*)\}|[\d¼-¾⅐-⅞].*"
)
COUNTING = re.compile(
    "n|nb|cnt|count|counter|num|number|total|amount|size|min|max|minimum|maximum|limit|length"
    "|digits|percent|seconds|minutes|hours|days|width|height|id|line|index"
)
DATING = re.compile("date|datetime|timestamp|deadline")


def find(text: str, patterns: Sequence[str] = ()) -> list[Span]:
    """The protected parts of `text`, in order. Those that overlap are one."""
    spans = [m.span() for m in PROTECTED.finditer(text)] if HINT.search(text) else []
    return merged([*spans, *_users(text, patterns)])


def merged(spans: Sequence[Span]) -> list[Span]:
    found: list[Span] = []
    for start, end in sorted(each for each in spans if each[0] < each[1]):
        if found and start < found[-1][1]:
            start, end = found[-1][0], max(end, found.pop()[1])
        found.append((start, end))
    return found


def kind_of(placeholder: str) -> Literal["number", "date", "name"]:
    """What will fill it, as far as its type or its name says."""
    if NUMBER.fullmatch(placeholder):
        return "number"
    words = re.findall("[A-Z]?[a-z]+|[A-Z]+", re.sub(r"\)\w$", "", placeholder))
    named = FORMATS.search(placeholder) and not UNNUMBERED.fullmatch(placeholder)
    if named and any(COUNTING.fullmatch(each.lower()) for each in words):
        return "number"
    return "date" if named and any(DATING.fullmatch(each.lower()) for each in words) else "name"


def unnumbered(text: str) -> list[str]:
    return [each for each in FORMATS.findall(text) if UNNUMBERED.fullmatch(each) and each != "%%"]


@lru_cache(8)
def compiled(patterns: tuple[str, ...]) -> list[Any]:
    """Users' patterns. A server's clients may send them, and `regex` has a time limit."""
    import regex

    if len(patterns) > MAX_PATTERNS or max(map(len, patterns)) > MAX_PATTERN_CHARACTERS:
        raise InputError(
            f"--protect takes up to {MAX_PATTERNS} patterns "
            f"of up to {MAX_PATTERN_CHARACTERS:,} characters"
        )
    regex.purge()  # its own cache would keep hundreds, however large
    found, size = [], 0
    for pattern in patterns:
        if re.search(r"\(\?[\w-]*x", pattern):  # comments could hide a count from the next check
            raise InputError(f"--protect {pattern}: the verbose flag is not supported")
        if (size := size + _unrolled(pattern)) > MAX_UNROLLED:
            raise InputError(
                f"--protect {pattern}: its repeats multiply to over {MAX_UNROLLED:,} characters"
            )
        try:
            found.append(regex.compile(pattern))
        except (regex.error, RecursionError, ValueError, KeyError) as error:
            raise InputError(f"--protect {pattern}: {error}") from error
    return found


def _unrolled(pattern: str) -> int:
    """A bound on its compiled size. A repeat is copied once more than it must match."""
    repeats = re.findall(r"(\)?)(?:\+|\{(\d+)(?:,\d*)?\})", pattern)
    copies = [(bool(group), int(least or 1) + 1) for group, least in repeats]
    single = max((count for group, count in copies if not group), default=1)
    return len(pattern) * single * math.prod(count for group, count in copies if group)


def _users(text: str, patterns: Sequence[str]) -> Iterator[Span]:
    for each in compiled(tuple(patterns)) if patterns else ():
        check_in()
        try:
            yield from (m.span() for m in each.finditer(text, timeout=SECONDS, concurrent=True))
        except TimeoutError as error:
            raise InputError(f"--protect {each.pattern}: takes over {SECONDS:g} s") from error
