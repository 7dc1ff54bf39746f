"""What a control adds to translating, and what revising takes, as shares of the free pass.

All three run in turn on the same lines, in CPU seconds. Each round has lines of its own.
"""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import torch
from trial import NAMES, Row, Trial, shipped

from transmetrics.formality import unmarked

ROUNDS = 3
# The control, the corpus, the prefix of its references, and the lines in a round.
CASES: list[tuple[dict[str, Any], str, str, int]] = [
    ({"formality": "informal"}, "formality", "formal.", 20),
    ({"tense": "past"}, "news", "", 12),
]


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def spread(ratios: list[float]) -> str:
    return f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"


def rows(trial: Trial, language: str) -> Iterator[Row]:
    model = shipped(language)
    for options, corpus, prefix, count in CASES:
        sources = trial.lines(language, corpus, "en")
        drafts = list(map(unmarked, trial.lines(language, corpus, prefix + language)))
        model.translate(sources[-8:], **options)  # loads the dictionaries
        added, revised = [], []
        for start in range(ROUNDS):
            part = slice(start, -8, (len(sources) - 8) // count + 1)
            free = cpu_seconds(partial(model.translate, sources[part]))
            steered = cpu_seconds(partial(model.translate, sources[part], **options))
            added.append(steered / free - 1)
            revised.append(
                cpu_seconds(partial(model.revise, drafts[part], sources[part], **options)) / free
            )
        yield {
            "English to": NAMES[language],
            "control": " ".join(f"`--{name} {value}`" for name, value in options.items()),
            "lines": f"{ROUNDS} × {count}",
            "the control adds": spread(added),
            "revising takes": spread(revised),
        }


if __name__ == "__main__":
    torch.set_num_threads(1)
    trial = Trial(__doc__)
    trial.table("control-pace", [x for code in trial.languages for x in rows(trial, code)], {})
