"""Measure `lasyn serve` under several clients or a greedy one, and write the docs' table."""

import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import tyro
from tyro.conf import Positional

from lasyn.text.lines import read_lines
from transmetrics.tables import markdown_table, replace_table

Row = tuple[str, str]  # a measure and its result
PAGE = Path(__file__).parents[1] / "docs/serving.md"
SHORT_WORDS = 10
NOUNS = (
    "Haus Baum Auto Hund Katze Tisch Stuhl Buch Fenster Tür Garten Stadt Land Fluss Berg Meer Wald "
    "Brot Milch Wasser Kind Frau Mann Schule Kirche Brücke Zug Schiff Sonne Mond Stern Himmel Erde "
    "Feuer Wind Schnee Blume Vogel Fisch Pferd Apfel Lampe Bett Uhr Brief Geld Amt Musik Bild Weg"
)
GREEDY: dict[str, dict[str, Any]] = {
    "50 required words": {"q": "It rains. " * 20, "require": NOUNS.split()},
    "1,250 long patterns": {
        "q": "Hi. " * 1250,
        "beam": 16,
        "tag_pattern": "_{190}",
        "max_len_b": 200,
    },
}


@dataclass
class Load:
    """Throughput and memory under several clients."""

    model: Positional[str]
    sentences: Positional[Path]
    """Short sentences in the model's source language, one a line."""
    clients: int = 8
    round_size: int = 32
    """Requests in a round. Each round has new sentences."""
    rounds: int = 5
    requests: int = 1000
    """For the memory, after the rounds."""
    page: Path | None = PAGE

    def run(self) -> None:
        lines = read_lines(self.sentences)
        with _server(self.model) as (process, client):
            pid, ask = process.pid, partial(_ask, client)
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


@dataclass
class Greed:
    """What a greedy request does to another client, and how soon it stops."""

    model: Positional[str]
    """From English into German."""
    sentences: Positional[Path]
    """English sentences, one a line. The short ones are used."""
    seconds: int = 60
    """The server's deadline."""
    page: Path | None = PAGE

    def run(self) -> None:
        lines = (each for each in read_lines(self.sentences) if len(each.split()) <= SHORT_WORDS)
        columns = {name: dict(self._measure(body, lines)) for name, body in GREEDY.items()}
        rows = (
            {
                "during a request with": measure,
                **{name: own[measure] for name, own in columns.items()},
            }
            for measure in next(iter(columns.values()))
        )
        print(table := markdown_table(rows))
        if self.page:
            replace_table(self.page, "greedy", table)

    def _measure(self, body: dict[str, Any], lines: Iterator[str]) -> Iterator[Row]:
        # At the default limit on work, the second request would be refused at once.
        flags = "--max-work", "20000", "--max-seconds", str(self.seconds)
        with ThreadPoolExecutor(1) as pool, _server(self.model, *flags) as (process, client):
            pid, post = process.pid, partial(client.post, "/translate", json=body)

            def stopped() -> None:
                while client.get("/health").json()["running"]:
                    time.sleep(0.02)

            _ask(client, [next(lines)], 1)  # warms up
            idle, waits, answer = _resident(pid), [], pool.submit(post)
            Path(f"/proc/{pid}/clear_refs").write_text("5")  # forgets the peak of loading
            while not wait([answer], 1).done:
                waits.append(_timed(pid, partial(_ask, client, [next(lines)], 1)))
            late = _timed(pid, stopped)
            yield "its status", str(answer.result().status_code)
            yield "another client's sentences", str(len(waits))
            yield "their median wait", _seconds(np.median(waits, 0))
            yield "their longest wait", _seconds(np.max(waits, 0))
            yield "MB: idle, peak", f"{idle}, {_resident(pid, 'VmHWM')}"
            yield "from its answer to the search's end", _seconds(late)
            with suppress(httpx.ReadTimeout):
                post(timeout=5)
            yield "from its client's leaving to the search's end", _seconds(_timed(pid, stopped))
            pool.submit(post)
            time.sleep(5)
            process.terminate()
            # An ended process keeps its clocks until it is reaped.
            ended = partial(os.waitid, os.P_PID, pid, os.WEXITED | os.WNOWAIT)
            yield "from SIGTERM to the server's end", _seconds(_timed(pid, ended))


def _timed(pid: int, action: Callable[[], object]) -> np.ndarray:
    start = _clocks(pid)
    action()
    return np.subtract(_clocks(pid), start)


def _seconds(clocks: np.ndarray) -> str:
    return f"{clocks[0]:.1f} s ({clocks[1]:.1f})"


@contextmanager
def _server(model: str, *flags: str) -> Iterator[tuple[subprocess.Popen[str], httpx.Client]]:
    argv = [sys.executable, "-m", "lasyn", "serve", model, "--port", "0", *flags]
    with subprocess.Popen(argv, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            (url,) = re.findall(r"http://\S+", process.stdout.readline())
            with httpx.Client(base_url=url, timeout=600, trust_env=False) as client:
                yield process, client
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


def _resident(pid: int, field: str = "VmRSS") -> int:
    (size,) = re.findall(rf"{field}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(size) // 1024


if __name__ == "__main__":
    tyro.cli(Load | Greed).run()  # type: ignore[call-overload]
