"""Count each method's good, differently built outputs, from blind labels of variety.py's texts.

Each line of LABELS has a text's id in WORK/blind.tsv, 1 or 0 for whether it is grammatical, the
same for faithful, and a letter that it shares with its sentence's texts that are built alike.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from trial import PAGE, Row

from transmetrics.intervals import bootstrap
from transmetrics.tables import markdown_table, replace_table


def constructions(work: Path, labels: Path) -> dict[tuple[int, str], str | None]:
    """For each sentence's number and text: its letter, or None if it is not good."""
    given = {x[0]: x[1:] for x in map(str.split, labels.read_text("utf-8").splitlines()) if x}
    found = {}
    for line in (work / "blind.tsv").read_text("utf-8").splitlines():
        if not line.startswith("# "):
            name, _, text = line.partition("\t")
            grammatical, faithful, letter = given[name]
            good = grammatical == faithful == "1"
            found[int(name.partition(".")[0]), text] = letter if good else None
    return found


def rows(work: Path, labels: Path) -> Iterator[Row]:
    letters, ours = constructions(work, labels), None
    for name, outputs in json.loads((work / "blind_key.json").read_text("utf-8")).items():
        own = [[letters[at, text] for text in set(texts)] for at, texts in enumerate(outputs)]
        built = np.array([len(set(filter(None, each))) for each in own])
        row: dict[str, object] = {
            "method": name,
            "texts": float(np.mean(list(map(len, own)))),
            "good": sum(bool(x) for each in own for x in each) / sum(map(len, own)),
            "good and differently built": float(built.mean()),
        }
        if ours is None:
            ours = built
        else:
            pairs = np.stack([ours, built], 1)
            row["ours over it"] = bootstrap(pairs, lambda x: x[:, 0].sum() / x[:, 1].sum())
        yield row


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path)
    parser.add_argument("labels", type=Path)
    args = parser.parse_args()
    formats = dict.fromkeys(("texts", "good and differently built", "ours over it"), ".2f")
    print(table := markdown_table(rows(args.work, args.labels), formats | {"good": ".0%"}))
    replace_table(PAGE, "variant labels", table)
