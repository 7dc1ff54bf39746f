"""Measure `lasyn serve` under several clients and over many requests, and write the docs' table."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

import httpx
import numpy as np
import tyro
from tyro.conf import Positional

from lasyn.text.lines import read_lines
from transmetrics.tables import markdown_table, replace_table

Row = tuple[str, str]  # a measure and its result


@dataclass
class Benchmark:
    model: Positional[str]
    sentences: Positional[Path]
    """Short sentences in the model's source language, one a line."""
    clients: int = 8
    round_size: int = 32
    """Requests in a round. Each round has new sentences."""
    rounds: int = 5
    requests: int = 1000
    """For the memory, after the rounds."""
    page: Path | None = Path(__file__).parents[1] / "docs/serving.md"

    def run(self) -> None:
        lines = read_lines(self.sentences)
        with _server(self.model) as (pid, client):
            ask = partial(_ask, client)
            ask(list(islice(lines, self.clients)), self.clients)  # warms up
            rows = [*self._throughput(ask, lines, pid), self._memory(ask, lines, pid)]
        print(table := markdown_table({f"`{self.model}`": k, "result": v} for k, v in rows))
        if self.page:
            replace_table(self.page, self.model, table)

    def _throughput(self, ask: partial[list[str]], lines: Iterator[str], pid: int) -> Iterator[Row]:
        seconds, same = np.zeros((self.rounds, 2, 2)), 0  # (round, many or one, wall or CPU)
        for row in seconds:
            texts, answers = list(islice(lines, self.round_size)), []
            for spent, clients in zip(row, (self.clients, 1), strict=True):
                spent -= _clocks(pid)
                answers.append(ask(texts, clients))
                spent += _clocks(pid)
            same += sum(one == other for one, other in zip(*answers, strict=True))
        yield "the same translation as for one client", f"{same} of {self.rounds * self.round_size}"
        many, one = self.round_size / np.median(seconds[:, :, 1], 0)
        yield f"requests a CPU second: {self.clients} clients / one", f"{many:.1f} / {one:.1f}"
        ratios = (seconds[:, 1] / seconds[:, 0]).T
        for clock, each in zip(("wall clock", "CPU time"), ratios, strict=True):
            spread = f"{np.median(each):.2f} ({each.min():.2f} to {each.max():.2f})"
            yield f"ratio of throughputs, by {clock}", spread

    def _memory(self, ask: partial[list[str]], lines: Iterator[str], pid: int) -> Row:
        step, sizes = self.requests // 5, [_resident(pid)]
        for _ in range(5):
            ask([next(lines) for _ in range(step)], self.clients)
            sizes.append(_resident(pid))
        measure = f"resident MB, then after every {step} of {5 * step:,} more requests"
        return measure, ", ".join(map(str, sizes))


@contextmanager
def _server(model: str) -> Iterator[tuple[int, httpx.Client]]:
    argv = [sys.executable, "-m", "lasyn", "serve", model, "--port", "0"]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            (url,) = re.findall(r"http://\S+", process.stdout.readline())
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                yield process.pid, client
        finally:
            process.terminate()


def _ask(client: httpx.Client, texts: list[str], clients: int) -> list[str]:
    """Each client sends its next text when it has the answer to its last."""

    def one(text: str) -> str:
        response = client.post("/translate", json={"q": text}).raise_for_status()
        return response.json()["translatedText"]

    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(one, texts))


def _clocks(pid: int) -> tuple[float, float]:
    """Seconds on the wall clock, and of the server's CPU time."""
    user, system = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]
    return time.perf_counter(), (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def _resident(pid: int) -> int:
    (size,) = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(size) // 1024


if __name__ == "__main__":
    tyro.cli(Benchmark).run()
