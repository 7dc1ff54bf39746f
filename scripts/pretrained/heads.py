"""The shipped heads' held-out accuracy, and what `lasyn graft` costs on one thread."""

import json
import os
import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from trial import NAMES, Row, Trial

from lasyn.storage.model_folder import find_model
from lasyn.text.lines import read_lines

# The base, and how many Tatoeba and news pairs.
RUNS = [
    ("google-t5/t5-small", 400, 400),
    ("google-t5/t5-small", 4000, 4000),
    ("google/flan-t5-base", 400, 400),
]
PREFIX = "translate English to German: "


def accuracies(trial: Trial) -> Iterator[Row]:
    for language in trial.languages:
        folder = find_model(f"t5-small-en-{language}", ["graft.json"])
        found = json.loads((folder / "graft.json").read_bytes())["training"]["accuracy"]
        for system in ("head", "commonest tag"):
            ruled, plain = found[system], found[f"{system}, against spaCy alone"]
            yield {
                "language": NAMES[language],
                "tagger": system,
                "words": plain["words"],
                "finite verbs": plain["finite_verbs"],
                "words, with the rules": ruled["words"],
                "finite verbs, with the rules": ruled["finite_verbs"],
            }


def cost(trial: Trial, base: str, everyday: int, news: int) -> Row:
    with TemporaryDirectory(dir=trial.work) as name:
        folder = Path(name)
        for side in ("en", "de"):
            lines = [
                line
                for corpus, count in (("tatoeba", everyday), ("news", news))
                for line in list(read_lines(trial.data / f"en-de/{corpus}.train.{side}"))[-count:]
            ]
            (folder / f"train.{side}").write_text("\n".join(lines) + "\n", "utf-8")
        command = ["time", "-f", "%U %S %M", sys.executable, "-m", "lasyn", "graft", base]
        command += ["--train", f"{folder}/train", "--source-lang", "en", "--target-lang", "de"]
        command += [
            "--tagger",
            trial.taggers["de"],
            "--task-prefix",
            PREFIX,
            "--out",
            f"{folder}/m",
        ]
        one_thread = os.environ | {"OMP_NUM_THREADS": "1"}
        done = subprocess.run(command, env=one_thread, capture_output=True, text=True, check=True)
        training = json.loads((folder / "m/graft.json").read_bytes())["training"]
    user, system, kilobytes = map(float, done.stderr.split()[-3:])
    return {
        "base": f"`{base}`",
        "pairs": everyday + news,
        "CPU minutes": (user + system) / 60,
        "peak GB": kilobytes / 2**20,
        "held-out words": training["accuracy"]["head, against spaCy alone"]["words"],
    }


if __name__ == "__main__":
    trial = Trial(__doc__)
    table = list(accuracies(trial))
    trial.table("tags", table, dict.fromkeys(table[0], ".1%"))
    costs = [trial.kept(run, partial(cost, trial, *run)) for run in RUNS]
    formats = {"pairs": ",", "CPU minutes": ".1f", "peak GB": ".2f", "held-out words": ".1%"}
    trial.table("grafting", costs, formats)
