"""Writing first translations: free, under a raw pattern, or by templates."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from lasyn.models.interface import Source
from lasyn.options import SearchOptions, Templates
from lasyn.pipeline.segment import Draft, Segment

NOTHING_FITS = "nothing fits the control within the length limit"
# From sentences, their pieces, the options and any templates, to each sentence's translations.
Search = Callable[
    [list[str], list[Source], SearchOptions, list[Templates] | None], list[list[Draft]]
]


def draft(segments: Sequence[Segment], search: Search) -> list[Segment]:
    """With `outputs`. Segments that have the same options share a search."""
    results, groups = list(segments), defaultdict(list)
    for at, each in enumerate(segments):
        if each.sources:
            groups[each.free_options if each.options.careful else each.options].append(at)
    for options, places in groups.items():
        group = [segments[at] for at in places]
        texts = [text for each in group for text in each.sentences]
        sources = [ids for each in group for ids in each.sources]
        templates = [each.templates or "" for each in group for _ in each.sources]
        given = None if group[0].templates is None else templates
        found = iter(search(texts, sources, options, given))
        for at, each in zip(places, group, strict=True):
            results[at] = joined(each, list(islice(found, len(each.sources))))
    return results


def joined(segment: Segment, found: list[list[Draft]]) -> Segment:
    """Output k has each sentence's k-th translation, or its last."""
    if not all(found):
        return replace(segment, error=NOTHING_FITS)
    ranks = range(max(map(len, found)))
    return replace(
        segment, outputs=tuple(tuple(own[min(k, len(own) - 1)] for own in found) for k in ranks)
    )


def drafts_of(segment: Segment, at: int) -> list[Draft]:
    """One sentence's. Outputs repeat its last draft where another sentence has more."""
    return list({id(output[at]): output[at] for output in segment.outputs}.values())
