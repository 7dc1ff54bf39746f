"""Letting the model choose where an outline has several spellings.

Each other spelling is compared with the first on a few pieces, from where the two texts part. A
sentence whose outline has no choice costs no pass of the model.
"""

import math
from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

import numpy as np

from lasyn.controls.outline import Slot
from lasyn.controls.reader import Reader, Sentence, Tagged, owners
from lasyn.controls.writing import write
from lasyn.languages.forms import Forms
from lasyn.models.interface import Reading, Source

LOOKAHEAD = 4  # pieces after a spelling that count towards its score
MOST_RIVALS = 48  # for one sentence
TAG_WEIGHT = 4.0  # of the log probability that a word has the tag that its slot asks for


class Choice(NamedTuple):
    """A sentence whose outline is to be filled."""

    sentence: Sentence
    tagged: Tagged
    slots: list[Slot]


class Text(NamedTuple):
    """One way to fill an outline."""

    words: list[str]  # one for each slot; empty if it is left out
    draft: str


def choose(choices: Sequence[Choice], reader: Reader, forms: Forms) -> list[Text]:
    """The likeliest text for each."""
    firsts = [_text(x, [slot.cheapest for slot in x.slots], forms) for x in choices]
    rivals = [_rivals(*each, forms) for each in zip(choices, firsts, strict=True)]
    rows: list[tuple[Source, list[int], slice]] = []
    windows: list[list[slice]] = []  # of the first text, for each rival
    for choice, first, own in zip(choices, firsts, rivals, strict=True):
        pieces = reader.pieces(first.draft) if own else []
        windows.append([])
        for _, rival in own:
            other = reader.pieces(rival.draft)
            window, its_window = _windows(pieces, other)
            windows[-1].append(window)
            rows.append(_row(choice, other, its_window, reader))
        if own:
            scored = slice(min(x.start for x in windows[-1]), max(x.stop for x in windows[-1]))
            rows.append(_row(choice, pieces, scored, reader))
    readings, results = iter(reader.force(rows)), []
    for choice, first, own, spans in zip(choices, firsts, rivals, windows, strict=True):
        found = [next(readings) for _ in range(len(own) + bool(own))]
        words, gains = list(first.words), [0.0] * len(first.words)
        for (at, rival), reading, window in zip(own, found, spans, strict=False):
            gain = sum(reading.step_scores) - sum(found[-1].step_scores[window])
            gain += _cost(choice.slots[at], at, first, found[-1], reader)
            gain -= _cost(choice.slots[at], at, rival, reading, reader)
            if gain > gains[at]:
                words[at], gains[at] = rival.words[at], gain
        results.append(_text(choice, words, forms) if any(gains) else first)
    return results


def _text(choice: Choice, words: list[str], forms: Forms) -> Text:
    placed = [(slot.place, word) for slot, word in zip(choice.slots, words, strict=True)]
    # The capital goes to the first word that is written.
    for at, slot in enumerate(choice.slots):
        later = (index for index in range(at, len(words)) if words[index])
        if slot.opens and (index := next(later, None)) is not None:
            place, word = placed[index]
            placed[index] = place, word[:1].upper() + word[1:]
    return Text(words, write(choice.tagged, placed, forms))


def _rivals(choice: Choice, first: Text, forms: Forms) -> list[tuple[int, Text]]:
    """The texts that differ from the first in one slot, each with that slot's place."""
    found: dict[str, tuple[int, Text]] = {}
    for at, slot in enumerate(choice.slots):
        for word in slot.choices:
            if word != first.words[at] and len(found) < MOST_RIVALS:
                text = _text(choice, [*first.words[:at], word, *first.words[at + 1 :]], forms)
                found.setdefault(text.draft, (at, text))
    return [each for draft, each in found.items() if draft != first.draft]


def _windows(one: list[int], other: list[int]) -> tuple[slice, slice]:
    """The pieces in which two texts differ, and a few that follow in both."""
    start = len(commonprefix([one, other]))  # type: ignore[type-var]
    shared = len(commonprefix([one[start:][::-1], other[start:][::-1]]))  # type: ignore[type-var]
    rest = max(0, shared - LOOKAHEAD)
    return slice(start, len(one) - rest), slice(start, len(other) - rest)


def _row(
    choice: Choice, pieces: list[int], scored: slice, reader: Reader
) -> tuple[Source, list[int], slice]:
    """What follows the scored pieces is left out."""
    kept = pieces[: min(scored.stop, len(pieces) - 1, reader.model.backbone.max_target - 1)]
    return choice.sentence.source, [*kept, pieces[-1]], scored


def _cost(slot: Slot, at: int, text: Text, reading: Reading, reader: Reader) -> float:
    spelling = slot.choices[text.words[at]]
    if spelling.test is None or reading.log_posteriors is None or not reading.words:
        return spelling.cost
    index = owners(reader.split(text.draft), reading.words)[sum(map(bool, text.words[:at])) :][:1]
    wanted = list(map(spelling.test.has_tag, reader.model.tagset.names))
    share = np.exp(reading.log_posteriors[index][:, wanted]).sum()
    return spelling.cost - TAG_WEIGHT * math.log(max(share, 1e-9))
