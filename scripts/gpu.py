"""Check LaSyn on a GPU within ten minutes: the CUDA tests, each main command, and the benchmarks.

It prints a table, and exits with status 1 unless every step passed in time.
"""

import contextlib
import io
import shlex
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice, product
from pathlib import Path
from typing import Any

import tyro
from timing import seconds

import lasyn
from lasyn import cli
from transmetrics.tables import markdown_table

ROOT = Path(__file__).resolve().parents[1]
GRAFTED, OWN = "t5-small-en-de", "multi30k-de-en"
PARTS = (
    ("The committee", "My sister", "Our new teacher", "A man in a red coat", "The old company"),
    ("approves", "reads", "sends you", "does not understand", "is looking for"),
    ("the budget", "a long letter", "your report", "three of the books", "the last page"),
    (".", " today.", " in the morning.", " before the meeting starts.", " because it is late."),
)
CAPTION = "Ein Mann liest im Park ein Buch.\n"
Step = Callable[[], str]  # gives what it found, or raises


class OutOfTime(BaseException):
    pass


@dataclass
class Gpu:
    device: str = "cuda"
    """With cpu, the script itself can be tried on a machine without a GPU."""
    lines: int = 625
    """For the throughput; the commands get a tenth."""
    limit: int = 580
    """Seconds, after which the steps that are left are not run."""
    tagger: str | None = None
    """A German spaCy model, to run lasyn graft too."""
    multi30k: tuple[Path, Path] | None = None
    """The data and the stock checkpoint of benchmark.py, to run its parts for a GPU too."""

    def run(self) -> None:
        self.end, rows = time.monotonic() + self.limit, []
        self.sources = ["{} {} {}{}".format(*each) for each in islice(product(*PARTS), self.lines)]
        self.home = Path.cwd()
        signal.signal(signal.SIGALRM, _out_of_time)
        with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
            Path("in.txt").write_text("".join(f"{each}\n" for each in self.sources[::10]))
            Path("caption.txt").write_text(CAPTION)
            for name, step in self.steps():
                start = time.monotonic()
                result, note = self.attempt(step)
                spent = f"{time.monotonic() - start:.0f}"
                rows.append({"step": name, "result": result, "seconds": spent, "note": note})
                print(name, result, file=sys.stderr, flush=True)
        print(markdown_table(rows))
        sys.exit(any(row["result"] != "passed" for row in rows))

    def attempt(self, step: Step) -> tuple[str, str]:
        if (left := int(self.end - time.monotonic())) < 1:
            return "not run", "out of time"
        signal.alarm(left)
        try:
            return "passed", step()
        except OutOfTime:
            return "stopped", "out of time"
        except (Exception, SystemExit) as error:
            return "failed", repr(error)[-200:]
        finally:
            signal.alarm(0)

    def steps(self) -> Iterator[tuple[str, Step]]:
        """The quick ones first. Each command's text is compared with a CPU's in fp32."""
        commands = [
            f"translate {GRAFTED} --input in.txt",
            f"translate {GRAFTED} --input in.txt --variants 3 --formality informal --ban Budget",
            f"revise {GRAFTED} --input drafts.txt --source in.txt --tense past",
            f"document {GRAFTED} in.txt --out out.txt --overwrite",
            f"score {GRAFTED} --source in.txt --target drafts.txt",
        ]
        for command in commands:
            for precision in ("fp32", "bf16"):
                yield f"{command}, {precision}", partial(self.compared, command, precision)
        for flags in ("", " --tag-pattern 'EX _*'", " --variants 3"):
            command = f"translate {OWN} --input caption.txt{flags}"
            yield command, partial(self.compared, command, "fp32")
        for precision in ("fp32", "bf16"):
            yield f"throughput, {precision}", partial(self.throughput, precision)
        yield "the CUDA tests", partial(_python, "-m", "pytest", "-q", "tests/lasyn/test_cuda.py")
        for precision in ("fp32", "bf16") if self.tagger else ():
            yield f"graft, {precision}", partial(self.graft, precision)
        if self.multi30k:
            data, stock = (str(self.home / each) for each in self.multi30k)
            for precision, parts in (("fp32", "search head training"), ("bf16", "training")):
                flags = f"--device {self.device} --precision {precision} --rounds 3 --parts {parts}"
                script = "scripts/benchmark.py", data, "--transformer", stock, *flags.split()
                yield f"benchmark.py, {precision}", partial(_python, *script)

    def compared(self, command: str, precision: str) -> str:
        kept = Path(f"{hash(command)}.cpu")
        if not kept.exists():
            kept.write_text(_lasyn(command), "utf-8")
        if not Path("drafts.txt").exists():
            Path("drafts.txt").write_bytes(kept.read_bytes())
        expected = kept.read_text("utf-8").splitlines()
        found = _lasyn(f"{command} --device {self.device} --precision {precision}").splitlines()
        same = sum(_alike(*pair) for pair in zip(found, expected, strict=True))
        note = f"{same} of {len(expected)} lines as on a CPU"
        if precision == "fp32" and same < 0.9 * len(expected):
            raise AssertionError(note)
        return note

    def throughput(self, precision: Any) -> str:
        translate = lasyn.load(GRAFTED, self.device, precision=precision).translate
        translate(self.sources[:2])
        return f"{len(self.sources) / seconds(partial(translate, self.sources)):.0f} lines a second"

    def graft(self, precision: str) -> str:
        Path("train.en").write_text("".join(f"{each}\n" for each in self.sources))
        flags = "--train train --source-lang en --target-lang de --tagger "
        flags += shlex.quote(self.tagger or "")
        place = f"--out {precision} --device {self.device} --precision {precision}"
        return _lasyn(f"graft google-t5/t5-small {flags} {place} --epochs 1").strip()[-100:]


def _lasyn(command: str) -> str:
    """What a command prints or writes. It runs in this process, which starts CUDA only once."""
    with contextlib.redirect_stdout(io.TextIOWrapper(buffer := io.BytesIO())) as out:
        cli.main(shlex.split(command))
        out.flush()
        printed = buffer.getvalue().decode()
    return Path("out.txt").read_text("utf-8") if command.startswith("document") else printed


def _alike(one: str, other: str) -> bool:
    try:
        return abs(float(one) - float(other)) < 0.01
    except ValueError:
        return one == other


def _python(*argv: str) -> str:
    done = subprocess.run([sys.executable, *argv], cwd=ROOT, capture_output=True, text=True)
    print(done.stdout, file=sys.stderr)
    if done.returncode:
        raise RuntimeError((done.stdout + done.stderr).strip()[-200:])
    return done.stdout.strip().splitlines()[-1]


def _out_of_time(*_: object) -> None:
    raise OutOfTime


if __name__ == "__main__":
    tyro.cli(Gpu, description=__doc__).run()
