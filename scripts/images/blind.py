"""A blind comparison of two models: shuffled sheets to label, and the labels' score.

    python scripts/images/blind.py sheets NEW OLD PHOTOS... --out sheets --key key.json
    python scripts/images/blind.py score labels.json --key key.json

Each photo is painted as one painter, in turns. Labels are {"01": "A", "02": "B", ...}.
"""

import argparse
import json
import random
from itertools import cycle
from pathlib import Path

from painters import PAINTERS, labelled_grid
from PIL import Image, ImageOps

from imagetrans import Translator
from imagetrans.data.pictures import find_pictures, read_picture, write_picture
from transmetrics.intervals import bootstrap

SIDE = 512


def sheets(new: Path, old: Path, photos: list[Path], out: Path, key: Path) -> None:
    models, pairs = (
        [Translator(new), Translator(old)],
        list(zip(find_pictures(photos), cycle(PAINTERS))),
    )
    sides, shuffler, answers = list("AB" * len(pairs))[: len(pairs)], random.SystemRandom(), {}
    shuffler.shuffle(pairs)
    shuffler.shuffle(sides)
    for number, ((path, painter), side) in enumerate(zip(pairs, sides, strict=True), 1):
        photo = read_picture(path)
        photo = ImageOps.fit(photo, (min(*photo.size, SIDE),) * 2, Image.Resampling.LANCZOS)
        a, b = [model(photo, painter) for model in models][:: 1 if side == "A" else -1]
        columns = {f"photo, to paint as {PAINTERS[painter]}": [photo], "A": [a], "B": [b]}
        write_picture(labelled_grid(columns, SIDE), out / f"{number:02}.png")
        answers[f"{number:02}"] = {"new": side, "painter": painter, "folder": path.parent.name}
    key.write_text(json.dumps(answers, indent=1))


def score(labels: Path, key: Path) -> None:
    chosen, answers = (json.loads(path.read_text()) for path in (labels, key))
    groups: dict[str, list[bool]] = {}
    for number, answer in answers.items():
        for group in ("all", answer["folder"], answer["painter"]):
            groups.setdefault(group, []).append(chosen[number] == answer["new"])
    for group, wins in groups.items():
        print(f"{group}: new preferred in {sum(wins)} of {len(wins)}, {bootstrap(wins):.0%}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    commands = parser.add_subparsers(required=True)
    make, count = commands.add_parser("sheets"), commands.add_parser("score")
    make.add_argument("new", type=Path)
    make.add_argument("old", type=Path)
    make.add_argument("photos", type=Path, nargs="+")
    make.add_argument("--out", type=Path, required=True)
    count.add_argument("labels", type=Path)
    for command, work in ((make, sheets), (count, score)):
        command.add_argument("--key", type=Path, required=True)
        command.set_defaults(work=work)
    options = vars(parser.parse_args())
    options.pop("work")(**options)


if __name__ == "__main__":
    main()
