"""Translating under a control, and revising, over the time of the free pass.

All three run in turn on the same lines, in CPU seconds. Each round has lines of its own.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from trial import NAMES, Row, Trial, shipped

from lasyn import Translation
from lasyn.text.lines import read_lines
from transmetrics.formality import unmarked

ROUNDS = 5
# The control, its corpus under DATA, the prefix of its references, and the lines in a round.
CASES: list[tuple[dict[str, Any], str, str, int]] = [
    ({"formality": "informal"}, "en-{}/formality.", "formal.", 50),
    ({"tense": "past"}, "en-{}/news.", "", 40),
    ({"voice": "passive"}, "en-{}/tatoeba.", "", 100),
    ({"gender": "feminine"}, "../controls/gender/en-{}/", "masculine.", 40),
]


def timed(work: Callable[[], list[Translation]]) -> tuple[float, list[Translation]]:
    start, found = time.process_time(), work()
    return time.process_time() - start, found


def spread(ratios: list[float]) -> str:
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def rows(trial: Trial, language: str) -> Iterator[Row]:
    model = shipped(language)
    for options, corpus, prefix, count in CASES:
        stem = corpus.format(language) + trial.split
        sources = list(read_lines(trial.data / f"{stem}.en"))
        drafts = list(map(unmarked, read_lines(trial.data / f"{stem}.{prefix}{language}")))
        step = len(sources) // count
        warm, *parts = (slice(start, step * count, step) for start in range(ROUNDS + 1))
        model.translate(sources[warm], **options)  # loads the dictionaries
        model.revise(drafts[warm], sources[warm], **options)
        steered, revised, changed = [], [], 0
        for part in parts:
            free, _ = timed(partial(model.translate, sources[part]))
            spent, found = timed(partial(model.translate, sources[part], **options))
            steered.append(spent / free)
            changed += sum(each.free is not None for each in found)
            revised.append(
                timed(partial(model.revise, drafts[part], sources[part], **options))[0] / free
            )
        yield {
            "English to": NAMES[language],
            "control": " ".join(f"`--{name} {value}`" for name, value in options.items()),
            "lines": f"{ROUNDS} × {count}",
            "changed": f"{changed / (ROUNDS * count):.0%}",
            "translating under it": spread(steered),
            "revising": spread(revised),
        }


if __name__ == "__main__":
    torch.set_num_threads(1)
    trial = Trial(__doc__)
    trial.table("control-pace", [x for code in trial.languages for x in rows(trial, code)], {})
