"""Regular expressions over word tags, compiled to automata.

The construction is Glushkov's, then subsets. Automata libraries offer no cap on the number of
states, and a pattern of twenty words can need a million.
"""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from lasyn.errors import InputError
from lasyn.search.automata.automaton import DEAD, UNREACHABLE, Automaton
from lasyn.text.tagset import TagSet

MAX_CHARACTERS = 4000
MAX_TAGS = 400  # after {m,n} is written out
MAX_NESTING = 40
MAX_STATES = 1000
OPERATORS = r"()\[\]|*+?{}"
BOUNDS = {"*": (0, None), "+": (1, None), "?": (0, 1)}


class _Token(NamedTuple):
    """A tag, a count or an operator of a pattern."""

    kind: str  # "tag", "count", "" at the end, or the operator itself
    text: str
    column: int


class _Part(NamedTuple):
    """A subexpression, by the positions that can start and end it. Sets are bit masks."""

    first: int
    last: int
    empty: bool


NOTHING = _Part(0, 0, True)


def compile_pattern(pattern: str, tagset: TagSet, forbidden: Sequence[str] = ()) -> Automaton:
    """The automaton of the tag sequences that match as a whole and hold no forbidden tag."""
    try:
        banned = {tag for name in forbidden for tag in tagset.select(name)}
    except InputError as error:
        raise InputError(f"forbidden tags: {error}") from error
    try:
        if len(pattern) > MAX_CHARACTERS:
            raise InputError(f"longer than {MAX_CHARACTERS:,} characters")
        parser = _Parser(pattern, tagset)
        automaton = _determinise(parser, parser.whole(), banned)
        after_one = np.append(automaton.distance, UNREACHABLE)[automaton.next[0]]
        if after_one.min() == UNREACHABLE:
            raise InputError("no sentence can match" + (" without forbidden tags" * bool(banned)))
    except InputError as error:
        raise InputError(f"pattern {pattern[:60]!r}: {error}") from error
    return automaton.minimal()


def _tokens(pattern: str, tagset: TagSet) -> list[_Token]:
    # A tag such as German's $( is taken whole; one that is only an operator needs a backslash.
    odd = [tag for tag in tagset.word_tags if re.search(f".[{OPERATORS}]", tag)]
    known = "".join(re.escape(tag) + "|" for tag in sorted(odd, key=len, reverse=True))
    scanner = rf"(?P<tag>{known}(?:\\.|[^\s{OPERATORS}])+)|(?P<count>\{{[0-9, ]*\}})|\[\^|\S"
    tokens = [
        _Token(match.lastgroup or match[0], match[0], match.start() + 1)
        for match in re.finditer(scanner, pattern)
    ]
    return [*tokens, _Token("", "the end", len(pattern) + 1)]


class _Parser:
    """Reads a pattern by recursive descent. Each tag in it becomes a numbered position."""

    def __init__(self, pattern: str, tagset: TagSet) -> None:
        self.tagset, self.tokens, self.at, self.depth = tagset, _tokens(pattern, tagset), 0, 0
        self.tags: list[set[int]] = [set()]  # what each position matches; 0 is the start
        self.follow = [0]

    def whole(self) -> _Part:
        part = self._choice()
        self._take("")
        return self._join(_Part(1, 1, False), part)

    def _take(self, *kinds: str) -> _Token:
        token = self.tokens[self.at]
        if token.kind not in kinds:
            found = f"found {token.text}" if token.kind else "the pattern ends"
            wanted = {"": "nothing more", "tag": "a tag"}.get(kinds[0], kinds[0])
            raise InputError(f"column {token.column}: expected {wanted} but {found}")
        self.at += 1
        return token

    def _next_is(self, *kinds: str) -> bool:
        return self.tokens[self.at].kind in kinds

    def _choice(self) -> _Part:
        part = self._sequence()
        while self._next_is("|"):
            self.at += 1
            other = self._sequence()
            part = _Part(part.first | other.first, part.last | other.last, part.empty | other.empty)
        return part

    def _sequence(self) -> _Part:
        part = self._repeat()
        while not self._next_is("|", ")", ""):
            part = self._join(part, self._repeat())
        return part

    def _repeat(self) -> _Part:
        start = self.at
        part = self._atom()
        if not self._next_is("count", *BOUNDS):
            return part
        least, most = _bounds(self._take("count", *BOUNDS))
        end, result, copies = self.at, NOTHING, max(least, 1) if most is None else most
        for copy in range(copies):
            if copy:  # each copy needs positions of its own, so the atom is read again
                self.at = start
                part = self._atom()
            if most is None and copy == copies - 1:
                self._join(part, part)
            result = self._join(result, part._replace(empty=part.empty or copy >= least))
        self.at = end
        return result

    def _atom(self) -> _Part:
        token = self._take("tag", "(", "[", "[^")
        if token.kind == "(":
            self.depth += 1
            if self.depth > MAX_NESTING:
                raise InputError(f"groups nest deeper than {MAX_NESTING}")
            part = self._choice()
            self._take(")")
            self.depth -= 1
            return part
        tags = self._named(token if token.kind == "tag" else self._take("tag"))
        if token.kind != "tag":
            while self._next_is("tag"):
                tags |= self._named(self._take("tag"))
            self._take("]")
        if len(self.tags) > MAX_TAGS:
            raise InputError(f"more than {MAX_TAGS} tags, counting repeats")
        self.tags.append(set(self.tagset.word_tags.values()) - tags if token.kind == "[^" else tags)
        self.follow.append(0)
        position = 1 << (len(self.tags) - 1)
        return _Part(position, position, False)

    def _named(self, token: _Token) -> set[int]:
        if token.text == "_":
            return set(self.tagset.word_tags.values())
        return self.tagset.select(re.sub(r"\\(.)", r"\1", token.text))

    def _join(self, left: _Part, right: _Part) -> _Part:
        for position in _members(left.last):
            self.follow[position] |= right.first
        return _Part(
            left.first | (right.first if left.empty else 0),
            right.last | (left.last if right.empty else 0),
            left.empty and right.empty,
        )


def _bounds(token: _Token) -> tuple[int, int | None]:
    if token.kind != "count":
        return BOUNDS[token.kind]
    match = re.fullmatch(r"\{(?=.*\d)(\d{0,4})(?:(,)(\d{0,4}))?\}", token.text.replace(" ", ""))
    if match:
        least = int(match[1] or 0)
        most = (int(match[3]) if match[3] else None) if match[2] else least
        if most is None or most >= least:
            return least, most
    raise InputError(f"column {token.column}: write a count as {{2}}, {{2,}} or {{2,5}}")


def _members(mask: int) -> list[int]:
    return [index for index in range(mask.bit_length()) if mask >> index & 1]


def _determinise(parser: _Parser, whole: _Part, banned: set[int]) -> Automaton:
    matching = [
        sum(1 << at for at, tags in enumerate(parser.tags) if tag in tags and tag not in banned)
        for tag in range(len(parser.tagset))
    ]
    subsets, numbers, table = [1], {0: DEAD, 1: 0}, []
    for subset in subsets:
        ahead = 0
        for position in _members(subset):
            ahead |= parser.follow[position]
        for target in dict.fromkeys(ahead & positions for positions in matching):
            if target not in numbers:
                numbers[target] = len(subsets)
                subsets.append(target)
        if len(subsets) > MAX_STATES:
            raise InputError(f"needs more than {MAX_STATES:,} states; simplify it")
        table.append([numbers[ahead & positions] for positions in matching])
    return Automaton(np.array(table), np.array([bool(each & whole.last) for each in subsets]))


@lru_cache(64)
def wanted_pattern(pattern: str | None, forbidden: str, tagset: TagSet) -> Automaton:
    """From the options `tag_pattern` and `forbid_tags`."""
    return compile_pattern("_*" if pattern is None else pattern, tagset, forbidden.split())
