"""Variants on a grafted model: the free translation rebuilt, and the best of its paraphrases."""

from collections.abc import Sequence

import numpy as np

from lasyn.controls.anchor import fixed_words
from lasyn.controls.editor import Editor
from lasyn.controls.named import NamedControl
from lasyn.controls.reader import Reader, Sentence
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
        drafts = (editor.model.vocabulary.decode(pool[0].pieces) for pool in pools)
        sentences, reader = list(map(Sentence, texts, sources, drafts)), Reader(editor.model, cache)
        for sentence, pool in zip(sentences, pools, strict=True):
            reader.remember(sentence, pool[0])
        built = _constructions(editor, sentences, options, reader)
    return [_pick(*each, options) for each in zip(texts, pools, built, strict=True)]


def _constructions(
    editor: Editor, sentences: list[Sentence], options: SearchOptions, reader: Reader
) -> list[list[Reading]]:
    """Each sentence in the other constructions that its language offers, such as the passive."""
    built = [
        (at, sentences[at]._replace(draft=verdict.draft))
        for control in editor.controls
        if isinstance(control, NamedControl) and control.definition.variant
        for at, verdict in enumerate(control.rewrite(sentences, reader))
        if verdict.draft
    ]
    results: list[list[Reading]] = [[] for _ in sentences]
    for (at, _), found in zip(built, reader.read([x for _, x in built], scored=True), strict=True):
        results[at].append(found.normalised(options.lenpen, editor.model.specials))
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
