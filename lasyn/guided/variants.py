"""Variants on a grafted model: the free translation rebuilt, and the best of its paraphrases."""

from collections.abc import Sequence
from typing import Any, cast

import numpy as np

from lasyn.guided.anchor import fixed_words
from lasyn.guided.editor import BEAMS, Editor, Sentence, Task
from lasyn.guided.interface import Reading
from lasyn.guided.recorder import EncoderCache
from lasyn.guided.request import Request
from lasyn.search.options import SearchOptions
from lasyn.search.variants import overlap


def constructions(
    editor: Editor, sentences: Sequence[Sentence], options: SearchOptions, cache: EncoderCache
) -> list[list[Reading]]:
    """Each sentence in the other constructions that its language offers, such as the passive."""
    tasks = [
        (at, Task(each, Request(editor.forms, [control])))
        for at, each in enumerate(sentences)
        for control in editor.controls
        if control.variant_of
        and control.variant_of.accepts(classes := control.classify(each.free.words, each.free.tags))
        and not control.satisfied.accepts(classes)
    ]
    results: list[list[Reading]] = [[] for _ in sentences]
    searched = editor.search([task for _, task in tasks], options, cache, BEAMS[:1])
    for (at, _), found in zip(tasks, searched, strict=True):
        results[at] += [found.normalised(options.lenpen, editor.model.specials)] if found else []
    return results


def pick_variants(
    source: str, pool: Sequence[Reading], built: Sequence[Reading], count: int, diversity: float
) -> list[Reading]:
    """The first of `pool`, then the constructions, then those that add most for their score."""
    unique: dict[tuple[str, ...], Reading] = {}
    for each in (*pool[:1], *built, *pool[1:]):
        unique.setdefault(tuple(each.words), each)
    found = list(unique.values())
    if not found:
        return []
    alike, scores = overlap(cast(Any, found)), np.array([each.score for each in found])
    kept = [sorted(each.words[at] for at in fixed_words(each.words, source)) for each in found]
    shapes = [
        [tag for word, tag in zip(each.words, each.tags, strict=True) if word[:1].isalnum()]
        for each in found
    ]
    picked = [0]
    while len(picked) < min(count, len(found)):
        worth = scores - diversity * alike[:, picked].mean(1)
        ranks = {
            at: (
                found[at] in built,
                kept[at] == kept[0],  # the same names, numbers and sentence ends
                all(shapes[at] != shapes[other] for other in picked),
                worth[at],
            )
            for at in range(len(found))
            if at not in picked
        }
        picked.append(max(ranks, key=ranks.__getitem__))
    return [found[0], *sorted((found[at] for at in picked[1:]), key=lambda each: -each.score)]
