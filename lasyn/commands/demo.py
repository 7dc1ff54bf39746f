"""`lasyn demo`: the whole job on a synthetic grammar, through the commands that users run."""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

from lasyn.data.synthetic import write_corpus
from lasyn.errors import InputError
from lasyn.files import check_file, is_page, locked

MODULES = {
    "lasyn": "lasyn",
    "fairseq-train": "fairseq_cli.train",
    "fairseq-generate": "fairseq_cli.generate",
}
MARK = ".lasyn-demo"  # says that the folder is a demo's
PROGRESS = re.compile(r"train_inner.* loss=([\d.]+).* num_updates=(\d+)")
SENTENCE = "kato nigra birdon sekvas ."
CONTROLS = (
    "",
    "--tag-pattern '_* VBN IN _*'",
    "--tag-pattern 'EX _*'",
    "--variants 4 --html page.html",
)


def run_demo(out: Path, updates: int, overwrite: bool = False) -> None:
    if updates < 1:
        raise InputError("--updates must be at least 1")
    check_file(out / "page.html", "lasyn demo", is_page, overwrite)
    if not overwrite and out.exists() and any(out.iterdir()) and not (out / MARK).exists():
        raise InputError(f"{out} is not empty; choose another --out, or pass --overwrite")
    with locked(out):
        (out / MARK).touch()
        # fairseq would resume from the earlier demo's checkpoints.
        for name in (
            "checkpoints/checkpoint_last.pt",
            "checkpoints/checkpoint_best.pt",
            "page.html",
        ):
            (out / name).unlink(missing_ok=True)
        _demonstrate(out, updates, " --overwrite" * overwrite)


def _demonstrate(out: Path, updates: int, overwrite: str) -> None:
    print(f"Writing a synthetic corpus. Commands run in {out}, and log to log.txt there.")
    for seed, (split, pairs) in enumerate((("train", 4000), ("valid", 100), ("test", 100))):
        write_corpus(out / split, pairs, seed)
    (out / "sentence.txt").write_text(SENTENCE + "\n", "utf-8")
    (out / "log.txt").write_bytes(b"")

    _run(
        out,
        "lasyn prepare --source-lang xx --target-lang en --train train --valid valid --test test "
        "--tags-from tags --vocab-size 300 --out data" + overwrite,
    )
    _run(
        out,
        "fairseq-train data --user-dir lasyn --task lasyn --arch lasyn_tiny --criterion lasyn_em "
        "--encoder-layers 2 --decoder-layers 2 --encoder-embed-dim 64 --encoder-ffn-embed-dim 128 "
        "--dropout 0 --em-steps 2 --tag-weight 0.5 --label-smoothing 0.05 "
        "--optimizer lasyn_muon --lr 0.005 --lr-scheduler polynomial_decay "
        f"--warmup-updates {min(30, updates // 2)} --log-format simple --log-interval 25 "
        f"--total-num-update {updates} --max-update {updates} --batch-size 48 --num-workers 0 "
        "--distributed-world-size 1 --no-epoch-checkpoints --save-dir checkpoints",
    )
    generated = _run(
        out,
        "fairseq-generate data --user-dir lasyn --task lasyn --path checkpoints/checkpoint_last.pt "
        "--latent-score gold --print-alignment --num-workers 0",
    )
    print(
        "\n".join(
            line for line in generated.splitlines() if line[:4] in ("S-0\t", "D-0\t", "A-0\t")
        )
    )
    (out / "test.out").write_text(generated, "utf-8")
    print(_run(out, "lasyn evaluate test.out --reference test.en"), end="")
    _run(out, "lasyn export checkpoints/checkpoint_last.pt --out model" + overwrite)
    print(f"\nsentence.txt: {SENTENCE}")
    for control in CONTROLS:
        translated = _run(out, f"lasyn translate model --input sentence.txt {control}")
        print(translated.replace("\t", "\n"), end="")
    print(f"\nOpen {out / 'page.html'} to see the variants with their tags.")


def _run(folder: Path, command: str) -> str:
    print(f"\n$ {command}", flush=True)
    # fairseq finds an editable install only by its path.
    user_dir = f"--user-dir {shlex.quote(str(Path(__file__).parents[1]))}"
    name, *arguments = shlex.split(command.replace("--user-dir lasyn", user_dir))
    # The model is too small to gain from threads, and on busy cores they make it crawl.
    environment = os.environ | {"OMP_NUM_THREADS": "1", "MKL_NUM_THREADS": "1"}
    printed = []
    with (
        (folder / "log.txt").open("a", buffering=1, encoding="utf-8") as log,
        subprocess.Popen(
            # By module, so that it works where the environment's programs are not on the PATH.
            [sys.executable, "-X", "utf8", "-u", "-m", MODULES[name], *arguments],
            cwd=folder,
            env=environment,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT if name == "fairseq-train" else log,
            encoding="utf-8",
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                printed.append(line)
                log.write(line)
                if progress := PROGRESS.search(line):
                    print(f"update {progress[2]}: loss {progress[1]}", flush=True)
            process.wait()
        finally:
            process.terminate()  # if we are stopped, training must not go on
    if process.returncode:
        last = (folder / "log.txt").read_text("utf-8").rstrip().rpartition("\n")[2]
        reason = last.removeprefix("lasyn: error: ")
        raise InputError(f"{name} failed in {folder} ({reason}); see log.txt there")
    return "".join(printed)
