"""OST's texture preset: photos to paintings, and label maps to facades."""

from pathlib import Path

import torch
from painters import PAINTERS, grey_row, tint
from study import UNCHANGED, Entry, Row, Study, cost, one_shot, trained
from torch import Tensor

from imagetrans import Painter
from imagetrans.data.tensors import from_unit, to_bytes, to_image, to_unit
from imagetrans.evaluation.grey import SIZE

SHORT_PHASE_ONE = 800  # steps


def one_shot_painters(study: Study) -> None:
    rows: list[Row] = []
    photos = study.grey("painters").test["photo"][:4]
    shown = [photos]
    for target in ("vangogh", "ukiyoe"):
        run = study.train("ost", study.data / "painters/train" / target, "texture")
        adapted = study.adapt(run, study.data / "painters/train/photo")
        each = one_shot(run, seed=study.seed)
        entries = {
            "unchanged input": (UNCHANGED, {}),
            "tint": (tint(study, "painters"), {}),
            "phase I alone": (trained(run), cost(run)),
            "phase II on one training photo": (trained(adapted), cost(adapted)),
            "phase II on each photo": (each, {}),
        }
        for name, (entry, spent) in entries.items():
            head = {"target": PAINTERS[target], "system": name}
            rows.append(grey_row(study, head, entry, target) | spent)
        shown.append(each.system(photos, "photo", target))
    study.publish("one-shot", rows)
    study.picture("ost-painters.jpg", shown)


def then_paint(first: Entry, like: Path, strength: float) -> Entry:
    def system(pictures: Tensor, source: str, target: str) -> Tensor:
        painter, made = Painter(like), from_unit(first.system(pictures, source, target))
        return to_unit(torch.stack([to_bytes(painter(to_image(p), strength)) for p in made]))

    return Entry(system, (first.key, "paint", like, strength))


def paint_as_phase_two(study: Study) -> None:
    """`paint`, with the target's pictures, after phase I and in place of both phases."""
    like = study.data / "painters/train/vangogh"
    first = trained(study.train("ost", like, "texture", steps=SHORT_PHASE_ONE))
    entries = {
        "phase I alone": first,
        "phase I, then `paint --strength 0.5`": then_paint(first, like, 0.5),
        "phase I, then `paint`": then_paint(first, like, 1.0),
        "`paint` alone": then_paint(UNCHANGED, like, 1.0),
    }
    rows = [grey_row(study, {"system": name}, entry, "vangogh") for name, entry in entries.items()]
    study.publish("paint-phase", rows)


def facades(study: Study) -> None:
    """A source that phase I handles badly: flat label maps."""
    data, direction = study.data / "facades", ("labels", "photo")
    run = study.train("ost", data / "train/photo", "texture", steps=1500)
    adapted = study.adapt(run, data / "train/labels", steps=300, lr=6e-4)

    def measure(entry: Entry) -> Row:
        # The two domains are too easy to tell apart to need a trained colour judge.
        distances = study.evaluator("facades", SIZE, direction, steps=10)
        return study.grey("facades").score(entry.system, [direction]) | distances.score(
            entry.system, paired=True
        )

    entries = {
        "unchanged input": UNCHANGED,
        "tint": tint(study, "facades"),
        "phase I alone": trained(run),
        "phase II on one training label map": trained(adapted),
    }
    rows = [
        study.row({"system": n}, ("facades", data, e.key), measure, e) for n, e in entries.items()
    ]
    study.publish("facades", rows, "judge", "content", "style")
    labels, photos = (study.grey("facades").test[name][:5] for name in direction)
    outputs = [trained(folder).system(labels, *direction) for folder in (run, adapted)]
    study.picture("ost-facades.jpg", [labels, *outputs, photos])
