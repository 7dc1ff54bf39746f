"""Timing two pieces of work in turns, so that a busy machine slows both alike."""

import os
import resource
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from torch.profiler import ProfilerActivity, profile

Work = Callable[[], object]
Row = dict[str, object]


def seconds(work: Work) -> float:
    """CPU time on one thread, which other programs disturb the least; otherwise wall time."""
    on_gpu = torch.cuda.is_initialized()
    clock = time.perf_counter if on_gpu or torch.get_num_threads() > 1 else cpu_time
    start = clock()
    work()
    if on_gpu:
        torch.cuda.synchronize()
    return clock() - start


def cpu_time() -> float:
    """Of this process and of its children that have ended."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def tensor_peak(work: Work) -> float:
    """The most megabytes that torch's tensors grow by during the work."""
    if torch.cuda.is_initialized():
        torch.cuda.reset_peak_memory_stats()
        before = torch.cuda.memory_allocated()
        work()
        return (torch.cuda.max_memory_allocated() - before) / 2**20
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as trace:
        work()
    events = trace.profiler.kineto_results.events()  # type: ignore[union-attr]
    changes = sorted((e.start_ns(), e.nbytes()) for e in events if e.name() == "[memory]")
    return float(torch.tensor([size for _, size in changes]).cumsum(0).max()) / 2**20


class Command:
    """A whole process as a piece of work. `peak` is its last run's resident megabytes."""

    def __init__(self, *argv: object) -> None:
        self.argv, self.peak = [str(each) for each in argv], 0.0

    def __call__(self) -> None:
        quiet = subprocess.DEVNULL
        with subprocess.Popen(self.argv, stdin=quiet, stdout=quiet, stderr=quiet) as process:
            # A child's own rusage starts from its parent's size, so its status is polled.
            status = Path(f"/proc/{process.pid}/status")
            while not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT):
                sizes = [line for line in status.read_text().splitlines() if "VmHWM" in line]
                self.peak = int(sizes[0].split()[1]) / 1024 if sizes else self.peak
                time.sleep(0.1)
        if process.returncode:
            raise subprocess.CalledProcessError(process.returncode, self.argv)


def compare(
    measure: str, beside: str, pair: Sequence[Work], rounds: int, memory: bool = True
) -> Row:
    """The median ratio of the first's time to the second's, its range, and peak memory."""
    # Measuring tensors first also warms both up.
    peaks = [tensor_peak(w) if memory and not isinstance(w, Command) else 0.0 for w in pair]
    times = [[seconds(work) for work in pair] for _ in range(rounds)]
    peaks = [getattr(work, "peak", peak) for work, peak in zip(pair, peaks, strict=True)]
    ratios = [ours / theirs for ours, theirs in times]
    digits = 3 if max(ratios) < 0.1 else 2
    low, middle, high = (f"{f(ratios):.{digits}f}" for f in (min, statistics.median, max))
    return {
        "measure": measure,
        "beside": beside,
        "seconds": " / ".join(
            f"{statistics.median(each):.3g}" for each in zip(*times, strict=True)
        ),
        "time ratio": f"{middle} ({low} to {high})",
        "peak MB": " / ".join(f"{peak:.0f}" for peak in peaks) if memory else None,
    }
