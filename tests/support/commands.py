"""Runs a command in a process of its own, forked after the slow imports."""

import importlib
import multiprocessing
import os
import re
import sys
import tempfile
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

MODULES = {"lasyn": ("lasyn.cli", "main")} | {
    f"fairseq-{name}": (f"fairseq_cli.{name}", "cli_main")
    for name in ("train", "generate", "interactive", "validate", "preprocess")
}
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["fairseq", "torch._dynamo", "tyro", "pytest"])


class Done(NamedTuple):
    code: int
    out: str
    err: str

    def lines(self, letter):
        """The fields after fairseq's `X-n`, for each n."""
        found = defaultdict(list)
        for number, rest in re.findall(rf"^{letter}-(\d+)\t(.*)$", self.out, re.MULTILINE):
            found[int(number)].append(rest.split("\t"))
        return dict(sorted(found.items()))

    def refusal(self):
        """The one line that a refused command ends with."""
        assert self.code != 0
        assert "Traceback" not in self.err, self.err
        line = self.err.splitlines()[-1]
        assert line.startswith("lasyn: "), self.err
        return line


def _child(argv, folder, setup):
    for number, name in enumerate(("in", "out", "err")):
        os.dup2(os.open(folder / name, os.O_RDWR), number)
    sys.stdin = open(0, closefd=False)  # noqa: SIM115
    sys.argv = argv
    module, function = MODULES[argv[0]]
    main = getattr(importlib.import_module(module), function)
    if setup:
        exec(setup, {})
    try:
        main()
    except Exception:
        sys.excepthook(*sys.exc_info())
        sys.exit(1)


def start(folder, *argv, stdin=b"", setup=None):
    (folder / "in").write_bytes(stdin.encode() if isinstance(stdin, str) else stdin)
    (folder / "out").write_bytes(b"")
    (folder / "err").write_bytes(b"")
    process = CONTEXT.Process(target=_child, args=([str(each) for each in argv], folder, setup))
    process.start()
    return process


def run(*argv, check=True, **options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        process = start(folder, *argv, **options)
        process.join()
        done = Done(process.exitcode, *((folder / n).read_text("utf-8") for n in ("out", "err")))
    assert not (check and done.code), done.out[-1500:] + done.err[-3000:]
    return done


def refusal(*argv, **options):
    return run(*argv, check=False, **options).refusal()


SMALL = "--encoder-layers 1 --decoder-layers 1 --encoder-embed-dim 32 --encoder-ffn-embed-dim 64"


def train_args(data, out, flags=""):
    fixed = (
        f"--user-dir lasyn --task lasyn --arch lasyn_tiny --criterion lasyn_em {SMALL} --cpu "
        "--optimizer lasyn_muon --lr 0.01 --batch-size 32 --num-workers 0 --dropout 0 "
        "--encoder-normalize-before --decoder-normalize-before "
        "--no-epoch-checkpoints --log-format json --log-interval 1000"
    )
    return ["fairseq-train", data, "--save-dir", out, *fixed.split(), *flags.split()]


def decode_args(command, data, checkpoint, *flags):
    fixed = ["--user-dir", "lasyn", "--task", "lasyn", "--num-workers", "0", "--cpu"]
    return [f"fairseq-{command}", data, "--path", checkpoint, *fixed, *flags]
