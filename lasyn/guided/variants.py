"""Variants on a grafted model: the free translation rebuilt, and the best of its paraphrases."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lasyn.guided.anchor import fixed_words
from lasyn.guided.changes import by_rules
from lasyn.guided.editor import RULE_BEAMS, Editor
from lasyn.guided.interface import Reading
from lasyn.guided.recorder import EncoderCache
from lasyn.guided.request import Request, Sentence
from lasyn.search.options import SearchOptions


def constructions(
    editor: Editor, sentences: Sequence[Sentence], options: SearchOptions, cache: EncoderCache
) -> list[list[Reading]]:
    """Each sentence in the other constructions that its language offers, such as the passive."""
    request = Request(editor.forms)
    changes = [
        (at, by_rules(editor.model, replace(request, controls=[control]), control, each))
        for at, each in enumerate(sentences)
        for control in editor.controls
        if control.definition.variant
    ]
    results: list[list[Reading]] = [[] for _ in sentences]
    searched = editor.run([change for _, change in changes], options, cache, RULE_BEAMS[:1])
    for (at, _), found in zip(changes, searched, strict=True):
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
    alike, scores = _overlaps(found), np.array([each.score for each in found])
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


def _overlaps(found: Sequence[Reading]) -> np.ndarray:
    """(n, n) the F-score of shared n-grams of one to four words."""
    grams = [
        {tuple(each.words[at : at + n]) for n in (1, 2, 3, 4) for at in range(len(each.words))}
        for each in found
    ]
    return np.array([[2 * len(a & b) / max(1, len(a) + len(b)) for b in grams] for a in grams])
