"""Dividing a long input into shares, and doing them in this process or in several."""

import gc
import math
import os
from collections.abc import Callable, Sequence
from functools import cache
from pathlib import Path

from lasyn.models.kernels.memory import recycle_from_now, recycling
from lasyn.pipeline.segment import Segment
from lasyn.results import Translation

SHARE = 8000  # characters, which fill about one batch of a search on a CPU
MAX_WORKERS = 64
Run = Callable[[list[Segment]], list[Translation]]


def shares(lengths: Sequence[int], size: int) -> list[list[int]]:
    """The places of each share's lines: of like length, longest first, and about equal in sum."""
    total, done = sum(lengths) or 1, 0
    count = math.ceil(total / size)
    count += count % 2 * (count > 1)  # an odd share would leave all workers but one idle
    found: list[list[int]] = [[] for _ in range(count)]
    for at in sorted(range(len(lengths)), key=lambda at: -lengths[at]):
        found[min(done * len(found) // total, len(found) - 1)].append(at)
        done += lengths[at]
    return list(filter(None, found))


def in_shares(run: Run, segments: list[Segment], size: int, workers: int) -> list[Translation]:
    """`run` must pickle. Shares are the same for any number of workers, and so is the text."""
    places = shares([len(each.given or each.text) for each in segments], size)
    parts = [[segments[at] for at in each] for each in places]
    if min(workers, len(parts)) > 1:
        answers = _by_workers(run, parts, workers)
    else:
        with recycling():
            answers = list(map(run, parts))
    results: dict[int, Translation] = {}
    for own, found in zip(places, answers, strict=True):
        results |= zip(own, found, strict=True)
    return [results[at] for at in range(len(segments))]


def _by_workers(run: Run, parts: list[list[Segment]], workers: int) -> list[list[Translation]]:
    """joblib keeps its processes for the next call, and divides the cores among them."""
    from joblib import Parallel, delayed
    from joblib.externals.loky import BrokenProcessPool

    try:
        jobs = (delayed(_run_in)(Path.cwd(), run, each) for each in parts)
        return Parallel(workers, backend="loky", batch_size=1)(jobs)
    except BrokenProcessPool as error:
        raise ChildProcessError(
            "a worker could not load the model or was killed; each needs memory for its own copy"
        ) from error


def _run_in(folder: Path, run: Run, segments: list[Segment]) -> list[Translation]:
    os.chdir(folder)  # a glossary's path may be relative
    _prepare_worker()
    return run(segments)


@cache
def _prepare_worker() -> None:
    # joblib collects garbage after each share, and walking the imports would take a tenth of one.
    gc.freeze()
    recycle_from_now()
