"""Variants on a grafted model: the free translation rebuilt, and the best of its paraphrases."""

from collections.abc import Sequence

import numpy as np

from lasyn.controls.anchor import fixed_words
from lasyn.controls.editor import RULE_BEAMS, Editor
from lasyn.controls.request import Sentence
from lasyn.models.interface import Reading, Source
from lasyn.models.recorder import EncoderCache
from lasyn.options import SearchOptions
from lasyn.search.variants import pick_variants


def vary(
    editor: Editor,
    texts: list[str],
    sources: list[Source],
    pools: list[list[Reading]],  # each starts with the free translation, unless a pattern is given
    options: SearchOptions,
    cache: EncoderCache | None,
) -> list[list[Reading]]:
    """Each sentence's variants."""
    built: list[list[Reading]] = [[] for _ in pools]
    if not options.patterned:
        sentences = list(map(Sentence, texts, sources, (pool[0] for pool in pools)))
        built = _constructions(editor, sentences, options, cache)
    return [_pick(*each, options) for each in zip(texts, pools, built, strict=True)]


def _constructions(
    editor: Editor, sentences: list[Sentence], options: SearchOptions, cache: EncoderCache | None
) -> list[list[Reading]]:
    """Each sentence in the other constructions that its language offers, such as the passive."""
    changes = [
        (at, editor.attempt(control, each))
        for at, each in enumerate(sentences)
        for control in editor.controls
        if control.definition.variant
    ]
    results: list[list[Reading]] = [[] for _ in sentences]
    searched = editor.run([change for _, change in changes], options, cache, RULE_BEAMS[:1])
    for (at, _), found in zip(changes, searched, strict=True):
        results[at] += [editor.scored(found, options)] if found else []
    return results


def _pick(
    source: str, pool: Sequence[Reading], built: Sequence[Reading], options: SearchOptions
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

    def merit(at: int, picked: list[int]) -> tuple[bool, bool, bool, float]:
        return (
            found[at] in built,
            kept[at] == kept[0],  # the same names, numbers and sentence ends
            all(shapes[at] != shapes[other] for other in picked),
            scores[at] - options.diversity * alike[at, picked].mean(),
        )

    picked = pick_variants(range(len(found)), options.variants or 1, merit)
    return [found[0], *sorted((found[at] for at in picked[1:]), key=lambda each: -each.score)]


def _overlaps(found: Sequence[Reading]) -> np.ndarray:
    """(n, n) the F-score of shared n-grams of one to four words."""
    grams = [
        {tuple(each.words[at : at + n]) for n in (1, 2, 3, 4) for at in range(len(each.words))}
        for each in found
    ]
    return np.array([[2 * len(a & b) / max(1, len(a) + len(b)) for b in grams] for a in grams])
