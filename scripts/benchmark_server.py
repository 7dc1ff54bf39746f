"""Measure `lasyn serve` under several clients and over many requests, and write the docs' table."""

import re
import statistics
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
import tyro
from tyro.conf import Positional

from lasyn.text.lines import read_lines
from transmetrics.tables import markdown_table, replace_table

Row = dict[str, object]


@dataclass
class Benchmark:
    sentences: Positional[Path]
    """Short sentences in the model's source language, one a line."""
    model: str = "t5-small-en-de"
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
            rows = [*self._throughput(ask, lines), self._memory(ask, lines, pid)]
        print(table := markdown_table(rows))
        if self.page:
            replace_table(self.page, "server", table)

    def _throughput(self, ask: partial[list[str]], lines: Iterator[str]) -> Iterator[Row]:
        times, same = [], 0
        for _ in range(self.rounds):
            texts = list(islice(lines, self.round_size))
            start = time.perf_counter()
            together = ask(texts, self.clients)
            middle = time.perf_counter()
            alone = ask(texts, 1)
            times.append((middle - start, time.perf_counter() - middle))
            same += sum(one == other for one, other in zip(together, alone, strict=True))
        ratios = [one / many for many, one in times]
        many, one = (self.round_size / statistics.median(each) for each in zip(*times, strict=True))
        spread = f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
        total = self.rounds * self.round_size
        yield {"measure": "the same translation as for one client", "result": f"{same} of {total}"}
        yield {
            "measure": f"requests a second: {self.clients} clients / one",
            "result": f"{many:.1f} / {one:.1f}",
        }
        yield {"measure": "their ratio: median (range)", "result": spread}

    def _memory(self, ask: partial[list[str]], lines: Iterator[str], pid: int) -> Row:
        step, sizes = self.requests // 5, [_resident(pid)]
        for _ in range(5):
            ask([next(lines) for _ in range(step)], self.clients)
            sizes.append(_resident(pid))
        return {
            "measure": f"resident MB, then after every {step} of {5 * step:,} more requests",
            "result": ", ".join(map(str, sizes)),
        }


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


def _resident(pid: int) -> int:
    (size,) = re.findall(r"VmRSS:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(size) // 1024


if __name__ == "__main__":
    tyro.cli(Benchmark).run()
