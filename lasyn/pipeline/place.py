"""Putting a sentence's tags among the words of its translation.

Each element gets a run of its parent's words that no sibling has, so the result is well formed
whatever the alignment says. T target words have T + 1 boundaries.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from lasyn.pipeline.align import Alignment, run_gains
from lasyn.pipeline.frame import TAGS, Frame
from lasyn.text.coded import CLOSE, MARK, OPEN, PAUSE
from lasyn.text.placeholders import Span

STRAY_PUNCTUATION = 1.0  # paid by a run with punctuation at an end where its source has none
SPLIT_WORD = 1.0  # paid by a mark inside a hyphenated word, or a tag before an apostrophe


class Insert(NamedTuple):
    """The translation's characters from `start` to `end` give way to `text`."""

    start: int
    end: int
    text: str
    origin: int = -1  # the character of the frame that it comes from


@dataclass
class Inline:
    """An element or a mark, by its characters in the frame. A tag may lie in another sentence."""

    open: int | None
    close: int | None
    children: list["Inline"] = field(default_factory=list)


def tree(text: str) -> list[Inline]:
    stack = [Inline(None, None)]
    for at, code in enumerate(text):
        if code == OPEN:
            stack.append(Inline(at, None))
            stack[-2].children.append(stack[-1])
        elif code == CLOSE and len(stack) > 1:
            stack.pop().close = at
        elif code == CLOSE:
            stack[0].children = [Inline(None, at, stack[0].children)]
        elif code in (MARK, PAUSE):
            stack[-1].children.append(Inline(at, at))
    return stack[0].children


class Placement:
    """The tags of one frame in one translation. With `spaced`, an element starts at a space."""

    def __init__(self, frame: Frame, target: str, alignment: Alignment, spaced: bool) -> None:
        self.frame, self.target, self.alignment = frame, target, alignment
        words = self.words = alignment.target
        self.emptied: list[str] = []  # the start tags of elements for which no word was left
        self.is_word = np.array([target[start:end][:1].isalnum() for start, end in words], bool)
        self.has_space = np.ones(len(words) + 1, bool)  # (T + 1,)
        self.has_space[1:-1] = [x[1] < y[0] for x, y in zip(words, words[1:], strict=False)]
        self.cost = np.where(self.has_space | (not spaced), 0.0, 1e3)  # (T + 1,)
        self.cost[:-1] += [SPLIT_WORD * (target[start] in "'’") for start, _ in words]
        self.inserts = list(self._place(tree(frame.text), 0, len(words), (0, len(target))))

    def _place(self, nodes: list[Inline], first: int, stop: int, room: Span) -> Iterator[Insert]:
        """Siblings, among the words from `first` to `stop`, which have the characters `room`."""
        runs = self._runs(nodes, first, stop)
        allowed = np.zeros(len(self.words) + 1, bool)
        allowed[first : stop + 1] = True
        for at, (begin, end) in runs.items():
            allowed[begin + 1 : end] = False
            allowed[begin] &= nodes[at].open is not None
            allowed[end] &= nodes[at].close is not None
        spots = dict(runs)
        for at, node in enumerate(nodes):
            if at not in runs:
                pinned = first if node.open is None else stop if node.close is None else None
                boundary = self._boundary(node, allowed) if pinned is None else pinned
                allowed[:boundary] = False  # marks keep their order
                spots[at] = boundary, boundary
        done = room[0]
        for at in sorted(spots, key=lambda at: (*spots[at], at)):
            node, (begin, end) = nodes[at], spots[at]
            if begin < end:
                start, finish = max(done, self.words[begin][0]), self.words[end - 1][1]
                yield from self._tag(node.open, start)
                yield from self._place(node.children, begin, end, (start, finish))
                yield from self._tag(node.close, finish)
                done = finish
            else:
                found = list(self._point(node, begin, (done, room[1])))
                done = found[-1].end
                yield from found

    def _runs(self, nodes: list[Inline], first: int, stop: int) -> dict[int, Span]:
        """The words of each element that has any. The surest chooses first."""
        gains = {}
        for at, node in enumerate(nodes):
            start, end = self._source(node)
            if text := self.frame.plain[start:end].strip():
                table = run_gains(self.alignment.inside(start, end))
                table -= self.cost[:-1, None] + self.cost[1:]
                table[~self.is_word] -= STRAY_PUNCTUATION * text[0].isalnum()
                table[:, ~self.is_word] -= STRAY_PUNCTUATION * text[-1].isalnum()
                gains[at] = table[first:stop, first:stop]
                if node.open is None:
                    gains[at][1:] = -np.inf
                if node.close is None:
                    gains[at][:, :-1] = -np.inf
        runs = {}
        while gains:
            pinned = [at for at in gains if None in (nodes[at].open, nodes[at].close)]
            at = max(pinned or gains, key=lambda at: gains[at].max(initial=-np.inf))
            table = gains.pop(at)
            if table.max(initial=-np.inf) == -np.inf:
                self.emptied.append(self.frame.written[nodes[at].open or nodes[at].close or 0])
                continue
            begin, last = map(int, np.unravel_index(table.argmax(), table.shape))
            runs[at] = first + begin, first + last + 1
            for other in gains.values():
                other[: last + 1, begin:] = -np.inf
        return runs

    def _source(self, node: Inline) -> Span:
        offsets = self.frame.offsets
        return offsets[node.open or 0], offsets[-1 if node.close is None else node.close]

    def _sides(self, node: Inline) -> tuple[bool, bool]:
        """Whether the source has a space before it, and after it."""
        text, others = self.frame.text, TAGS
        before = text[max(0, (node.open or 0) - 50) : node.open or 0].rstrip(others)
        after = text[(node.close or len(text)) + 1 :][:50].lstrip(others)
        return before.endswith(" "), after.startswith(" ")

    def _boundary(self, node: Inline, allowed: np.ndarray) -> int:
        """Where a mark goes: by the word that it touches, or else between its two sides' words."""
        offset, alignment = self._source(node)[0], self.alignment
        left = alignment.inside(0, offset)
        score = np.concatenate([[0], np.cumsum(2 * left - 1)])  # (T + 1,)
        before, after = self._sides(node)
        plain = self.frame.plain
        parts = self.frame.parts[node.open or 0] == " "
        if not plain[:offset].strip() or not plain[offset:].strip():
            score += 1e3 * np.arange(len(score)) * (1 if plain[:offset].strip() else -1)
        elif before and not after:
            score = 0.05 * score + np.append(alignment.inside(offset, offset + 1), 0)
        elif not before and not parts:
            score = 0.05 * score + np.insert(alignment.inside(offset - 1, offset), 0, 0)
        else:
            score -= 2.0 * ~self.has_space
        score[1:-1] -= SPLIT_WORD * (~self.has_space[1:-1] & self.is_word[1:])
        return int(np.where(allowed, score, -np.inf).argmax())

    def _point(self, node: Inline, boundary: int, room: Span) -> Iterator[Insert]:
        """All of a node that has no words of its own, with the spaces that its source has."""
        frame, words = self.frame, self.words
        start = words[boundary - 1][1] if boundary else 0
        end = words[boundary][0] if boundary < len(words) else len(self.target)
        before, after = self._sides(node)
        own = range(node.open or 0, len(frame.text) if node.close is None else node.close + 1)
        if not any(frame.parts[at] == " " for at in own if frame.text[at] in TAGS):
            start = end = end if before and not after and start < end else start
        start, end = (min(max(each, room[0]), room[1]) for each in (start, end))
        if before and start and self.target[start - 1] != " ":
            yield Insert(start, start, " ")
        yield from (Insert(start, start, frame.written[x], x) for x in own if frame.text[x] in TAGS)
        yield Insert(start, end, " " * (after and self.target[end : end + 1].isalnum()))

    def _tag(self, at: int | None, offset: int) -> Iterator[Insert]:
        if at is not None:
            yield Insert(offset, offset, self.frame.written[at], at)
