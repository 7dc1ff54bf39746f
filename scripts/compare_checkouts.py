"""Whether two checkouts translate alike, free and under each control, and the ratio of their times.

For a change that should alter no output. The two take turns, and CPU time is counted.
"""

import argparse
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

WORKER = """
import json, sys, time, lasyn
model = lasyn.load(sys.argv[1])
print(json.dumps([{}, *({each.name: each.value} for each in model.controls())]), flush=True)
for lines, options in map(json.loads, sys.stdin):
    start = time.process_time()
    found = [(each.text, each.status) for each in model.translate(lines, **options)]
    print(json.dumps([found, time.process_time() - start]), flush=True)
"""


def start(checkout: Path, model: str) -> Any:
    environment = os.environ | {"PYTHONPATH": str(checkout.resolve()), "OMP_NUM_THREADS": "1"}
    command, pipe = [sys.executable, "-c", WORKER, model], subprocess.PIPE
    return subprocess.Popen(command, cwd=checkout, env=environment, stdin=pipe, stdout=pipe)


def ask(worker: Any, lines: list[str], options: dict[str, str]) -> Any:
    worker.stdin.write(json.dumps([lines, options]).encode() + b"\n")
    worker.stdin.flush()
    return json.loads(worker.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("old", "new", "sentences"):
        parser.add_argument(name, type=Path)
    parser.add_argument("model")
    args = parser.parse_args()
    lines = args.sentences.read_text("utf-8").splitlines()
    with start(args.old, args.model) as old, start(args.new, args.model) as new:
        requests, totals = json.loads(old.stdout.readline()), [0.0, 0.0]
        new.stdout.readline()
        for options in requests:
            answers, times = zip(*(ask(each, lines, options) for each in (old, new)), strict=True)
            same = sum(one == other for one, other in zip(*answers, strict=True))
            totals = [total + time for total, time in zip(totals, times, strict=True)]
            print(options or "free", f"{same} of {len(lines)} alike, {times[1] / times[0]:.2f}")
    print(f"time, new over old: {totals[1] / totals[0]:.3f}")


if __name__ == "__main__":
    main()
