"""Carrying a control's changes into a given sentence, whose other characters stay as they are."""

import re
from collections import Counter
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import combinations

import numpy as np

from lasyn.pipeline.align import Alignment, words_of
from lasyn.pipeline.frame import TAGS, Frame
from lasyn.pipeline.place import Inline, Insert, tree
from lasyn.text.coded import OPEN, SLOT
from lasyn.text.placeholders import Span

STEM = 3  # letters by which a changed word is recognised
MOST_COMPARED = 8  # words in a changed stretch


class Patch:
    """The difference between a frame's plain text and a new one, word by word."""

    def __init__(self, frame: Frame, new: str) -> None:
        self.frame, self.old, self.new = frame, frame.plain, new
        self.pairs = list(self._pairs())  # in order; an empty side was inserted or deleted

    def kept(self) -> Iterator[Insert]:
        """Each unchanged character as the line writes it, which may be an entity or an escape."""
        frame = self.frame
        written = {
            frame.offsets[at]: "" if frame.text[at] in TAGS else frame.written[at]
            for at, part in enumerate(frame.parts)
            if part and frame.text[at] != SLOT
        }
        for (start, end), (first, last) in self.pairs:
            if self.old[start:end] == self.new[first:last]:
                shift = first - start
                own = (at for at in range(start, end) if at in written)
                yield from (Insert(at + shift, at + shift + 1, written[at]) for at in own)

    def tags(self) -> list[Insert] | None:
        """The tags where they stood. None if words have moved into or out of an element."""
        frame, offsets, done = self.frame, {}, 0
        for at, code in enumerate(frame.text):
            if code in TAGS or not frame.parts[at]:
                done = offsets[at] = max(done, self._moved(frame.offsets[at], code == OPEN))
        if not all(self._holds(each, offsets) for each in tree(frame.text)):
            return None
        return [Insert(x, x, frame.written[at], at) for at, x in offsets.items()]

    def alignment(self) -> Alignment:
        """A word comes from the same word anywhere, or else from the one in whose place it is."""
        old, new = words_of(self.old), words_of(self.new)
        weights = np.full((len(new), len(old)), 1e-6)
        before = {after: own for own, after in self.pairs}
        for row, span in enumerate(new):
            word = self.new[slice(*span)].lower()
            for column, own in enumerate(old):
                other = self.old[slice(*own)].lower()
                alike = min(len(word), len(other)) > STEM and other[: STEM + 1] in word
                weights[row, column] += (before.get(span) == own) + 9 * (word == other) + 3 * alike
        return Alignment(old, new, weights / weights.sum(1, keepdims=True))

    def _pairs(self) -> Iterator[tuple[Span, Span]]:
        """Each word's pair follows that of the spaces before it."""
        old, new = words_of(self.old), words_of(self.new)
        sides = [self.old[slice(*x)] for x in old], [self.new[slice(*x)] for x in new]
        left = right = 0
        for at, to in _matched(*sides):
            before = (left, left) if at is None else old[at]
            after = (right, right) if to is None else new[to]
            yield (left, before[0]), (right, after[0])
            yield before, after
            left, right = before[1], after[1]

    def _moved(self, offset: int, opens: bool) -> int:
        """A start tag stays with the text after it, and any other tag with the text before."""
        for (start, end), (first, last) in self.pairs:
            if opens and start <= offset < end and first < last:
                return min(first + offset - start, last)
            if opens and offset < start and self.new[first:last].strip():
                return first
            if not opens and start < end and offset <= end:
                return last if offset == end else min(first + offset - start, last)
        return len(self.new)

    def _holds(self, node: Inline, offsets: dict[int, int]) -> bool:
        """Whether an element still has a word, and no word has crossed its tags."""
        old = self.frame.offsets
        opens, closes = node.open is not None, node.close is not None
        start, first = (old[node.open or 0], offsets[node.open or 0]) if opens else (0, 0)
        end, last = (old[node.close or 0], offsets[node.close or 0]) if closes else (None, None)
        inside, now = _words(self.old[start:end]), _words(self.new[first:last])
        all_old, all_new = _words(self.old), _words(self.new)
        crossed = any(inside[x] != now[x] for x in all_old if all_old[x] == all_new[x] == 1)
        whole = not crossed and bool(now or not inside)
        return whole and all(self._holds(each, offsets) for each in node.children)


def _matched(old: list[str], new: list[str]) -> Iterator[tuple[int | None, int | None]]:
    """The places of the words that stand for each other, in order. None for a missing one."""
    before, after = ([word[:STEM].lower() for word in side] for side in (old, new))
    for _, i, j, k, m in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
        if j - i >= m - k:
            partners = dict(zip(_likest(old[i:j], new[k:m]), range(k, m), strict=True))
            yield from ((i + at, partners.get(at)) for at in range(j - i))
        else:
            partners = dict(zip(_likest(new[k:m], old[i:j]), range(i, j), strict=True))
            yield from ((partners.get(at), k + at) for at in range(m - k))


def _likest(many: list[str], few: list[str]) -> tuple[int, ...]:
    """Which of `many` the `few` stand for, by their first and last letters and their lengths."""

    def likeness(places: tuple[int, ...]) -> float:
        pairs = zip((many[at].lower() for at in places), map(str.lower, few), strict=True)
        return sum(
            2 * (x[0] == y[0]) + (x[-1] == y[-1]) - 0.1 * abs(len(x) - len(y)) for x, y in pairs
        )

    if len(many) > MOST_COMPARED:
        return tuple(range(len(few)))
    return max(reversed(list(combinations(range(len(many)), len(few)))), key=likeness)


def _words(text: str) -> Counter[str]:
    return Counter(re.findall(r"\w+", text.lower()))
