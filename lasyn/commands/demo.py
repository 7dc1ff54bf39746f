"""`lasyn demo`: the whole job on a synthetic grammar, through the commands that users run."""

import shlex
import shutil
import subprocess
import sys
from pathlib import Path

from lasyn.data.synthetic import write_corpus
from lasyn.errors import InputError

MODULES = {
    "lasyn": "lasyn",
    "fairseq-train": "fairseq_cli.train",
    "fairseq-generate": "fairseq_cli.generate",
}
MARK = ".lasyn-demo"
SENTENCE = "kato nigra birdon sekvas ."
CONTROLS = (
    "",
    "--tag-pattern '_* VBN IN _*'",
    "--tag-pattern 'EX _*'",
    "--variants 4 --html page.html",
)


def run_demo(out: Path, updates: int) -> None:
    if out.exists() and any(out.iterdir()) and not (out / MARK).exists():
        raise InputError(f"{out} is not empty; choose another --out")
    shutil.rmtree(out / "checkpoints", ignore_errors=True)
    out.mkdir(parents=True, exist_ok=True)
    (out / MARK).touch()
    print(f"Writing a synthetic corpus. Commands run in {out}, and log to log.txt there.")
    for seed, (split, pairs) in enumerate((("train", 4000), ("valid", 100), ("test", 100))):
        write_corpus(out / split, pairs, seed)
    (out / "sentence.txt").write_text(SENTENCE + "\n", "utf-8")
    (out / "log.txt").write_bytes(b"")

    _run(
        out,
        "lasyn prepare --source-lang xx --target-lang en --train train --valid valid --test test "
        "--tags-from tags --vocab-size 300 --out data",
    )
    _run(
        out,
        "fairseq-train data --user-dir lasyn --task lasyn --arch lasyn_tiny --criterion lasyn_em "
        "--encoder-layers 2 --decoder-layers 2 --encoder-embed-dim 64 --encoder-ffn-embed-dim 128 "
        "--dropout 0 --em-steps 2 --tag-weight 0.5 --label-smoothing 0.05 "
        "--optimizer lasyn_muon --lr 0.005 --lr-scheduler polynomial_decay --warmup-updates 30 "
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
    _run(out, "lasyn export checkpoints/checkpoint_last.pt --out model")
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
    with (folder / "log.txt").open("a", encoding="utf-8") as log:
        # By module, so that it works where the environment's programs are not on the PATH.
        done = subprocess.run(
            [sys.executable, "-X", "utf8", "-m", MODULES[name], *arguments],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=log,
            encoding="utf-8",
        )
        log.write(done.stdout)
    if done.returncode:
        raise InputError(f"{name} failed; see the end of {folder / 'log.txt'}")
    return done.stdout
