"""Translating a list of lines, each under its own request."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import islice

from lasyn.engines.interface import Engine
from lasyn.engines.lines import Line
from lasyn.guided.recorder import EncoderCache
from lasyn.guided.request import Sentence
from lasyn.search.options import SearchOptions

WINDOW = 400  # lines whose encoder states are kept together for a second search


def translate_lines(engine: Engine, lines: Sequence[Line], free: SearchOptions) -> None:
    """Fill in the lines. `free` is their options without any control."""
    groups = defaultdict(list)
    for line in lines:
        if line.sources:
            groups[None if line.options.careful else line.options].append(line)
    for options, group in groups.items():
        size = len(group) if options and not options.variants else WINDOW
        group.sort(key=lambda line: -max(map(len, line.sources)) if size == WINDOW else 0)
        for start in range(0, len(group), size):
            cache: EncoderCache | None = None if options else {}
            _search(engine, group[start : start + size], options or free, cache)
            if not options:
                _edit(engine, [line for line in group[start : start + size] if line.outputs], cache)


def _search(
    engine: Engine, lines: list[Line], options: SearchOptions, cache: EncoderCache | None
) -> None:
    texts = [text for line in lines for text in line.sentences]
    sources = [ids for line in lines for ids in line.sources]
    templates = None
    if lines[0].templates is not None:
        templates = [line.templates or "" for line in lines for _ in line.sources]
    found = iter(engine.search(texts, sources, options, templates, cache))
    for line in lines:
        line.take(list(islice(found, len(line.sources))))


def _edit(engine: Engine, lines: list[Line], cache: EncoderCache | None) -> None:
    """Apply the request to each of a line's free outputs. The first one decides the status."""
    outputs = [(line, output) for line in lines for output in line.outputs]
    sources = [ids for line, _ in outputs for ids in line.sources]
    tagged = iter(engine.for_editing(sources, [each for _, output in outputs for each in output]))
    requests = [
        (list(map(Sentence, line.sentences, line.sources, tagged)), line.options)
        for line, _ in outputs
    ]
    outcomes, specials = iter(engine.editor.edit(requests, cache)), engine.editor.model.specials
    for line in lines:
        own = list(islice(outcomes, len(line.outputs)))
        line.status = own[0].status
        if own[0].warning:
            line.warnings.append(own[0].warning)
            continue
        line.free = line.outputs[0] if line.status == "met" else None
        edited = (
            [
                new.normalised(line.options.lenpen, specials) if new else old
                for old, new in zip(output, outcome.changed, strict=True)
            ]
            for output, outcome in zip(line.outputs, own, strict=True)
            if outcome.changed
        )
        unique: dict[tuple[str, ...], list] = {}
        for output in edited:
            unique.setdefault(tuple(word for each in output for word in each.words), output)
        line.outputs = list(unique.values())
