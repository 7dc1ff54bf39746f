"""OST's default for shapes, on digits."""

import copy
import random
from pathlib import Path

import torch
from PIL import Image
from sklearn.datasets import load_digits
from study import UNCHANGED, Entry, Row, Study, one_shot, trained
from torch import Tensor

from imagetrans.data.synthetic import digit
from imagetrans.data.tensors import square, to_unit
from imagetrans.evaluation.evaluator import Direction, Pictures

DIGITS = (("svhn", "mnist"), ("mnist", "svhn"))


def baselines(study: Study, pair: Direction) -> dict[str, Entry]:
    evaluator = study.evaluator("digits", 32, pair)
    return {"unchanged input": UNCHANGED, evaluator.trick_name: Entry(evaluator.trick, "trick")}


def digit_rows(
    study: Study, pair: Direction, entries: dict[str, Entry], chosen: Tensor | None = None
) -> list[Row]:
    """A row for each entry, on all test pictures of the source or on the `chosen` ones."""
    score, key = study.evaluator("digits", 32, pair).score, (study.data / "digits", pair, chosen)
    return [
        study.row(
            {"direction": " → ".join(pair), "system": name},
            (key, entry.key),
            score,
            entry.system,
            chosen,
        )
        for name, entry in entries.items()
    ]


def default_run(study: Study, target: str) -> Path:
    return study.train("ost", study.data / "digits/train" / target, "digits-cpu")


def digits(study: Study) -> None:
    rows: list[Row] = []
    shown = []
    for pair in DIGITS:
        source, target = pair
        run = default_run(study, target)
        each = one_shot(run, seed=study.seed)
        entries = baselines(study, pair) | {
            "phase I alone": trained(run),
            "phase II on one training picture": trained(
                study.adapt(run, study.data / "digits/train" / source)
            ),
            "phase II on each picture": each,
        }
        rows += digit_rows(study, pair, entries)
        evaluator = study.evaluator("digits", 32, pair)
        test = evaluator.test[source]
        firsts = [test.classes().index(label) + i for label in evaluator.labels for i in range(2)]
        shown += [test.values[firsts], each.system(test.values[firsts], *pair)]
    study.publish("digits", rows, "commonest answer")
    study.picture("ost-digits.png", shown)


def digit_judge(study: Study) -> None:
    """How the MNIST judge's answers are spread, on pictures with equally many of each digit."""
    evaluator, rows = study.evaluator("digits", 32, DIGITS[0]), []
    svhn = evaluator.test["svhn"]
    shown = {"real MNIST": (evaluator.test["mnist"].values, evaluator.test["mnist"])}
    for name, entry in baselines(study, DIGITS[0]).items():
        shown[f"SVHN, {name}"] = entry.system(svhn.values, *DIGITS[0]), svhn
    for name, (values, truth) in shown.items():
        counts = evaluator.confusion(values, truth, "mnist")
        answers = dict(zip(evaluator.labels, counts.sum(0).tolist(), strict=True))
        rows.append({"pictures": name, **answers, "right": int(counts.trace())})
    study.publish("digit-judge", rows)


def other_digits(study: Study) -> dict[str, Pictures]:
    """Source domains that played no part in choosing any setting: 500 pictures of each."""

    def labelled(images: list[Image.Image], labels: list[int]) -> Pictures:
        values = to_unit(torch.stack([square(image.convert("RGB"), 32) for image in images]))
        return Pictures(values, [Path(str(label), str(i)) for i, label in enumerate(labels)])

    chance, uci = random.Random(study.seed), load_digits()
    scans = [Image.fromarray((image * 255 / 16).astype("uint8")) for image in uci.images[:500]]
    printed = [digit(i % 10, True, chance) for i in range(500)]
    # As MNIST-M is made (Ganin et al. 2016): the digit inverts a patch of a photograph.
    mnist = Pictures.load(study.data / "digits/test/mnist", 32, 500)
    photos = Pictures.load(study.data / "painters/train/photo", 256, 200).values
    corners = [(chance.randrange(224), chance.randrange(224)) for _ in mnist.names]
    patches = [chance.choice(photos)[:, y : y + 32, x : x + 32] for y, x in corners]
    return {
        "UCI scans": labelled(scans, uci.target[:500].tolist()),
        "synthetic print": labelled(printed, [i % 10 for i in range(500)]),
        "synthetic on photos": Pictures(
            (torch.stack(patches) - mnist.values).abs() - 1, mnist.names
        ),
    }


def other_sources(study: Study) -> None:
    """The runs of `digits` on further source domains."""
    rows: list[Row] = []
    for source, pictures in other_digits(study).items():
        for pair in DIGITS:
            target = pair[1]
            evaluator = copy.copy(study.evaluator("digits", 32, pair))
            evaluator.test, evaluator.directions = {source: pictures}, [(source, target)]
            entries = baselines(study, pair)
            entries["one-shot"] = one_shot(default_run(study, target), seed=study.seed)
            for name, entry in entries.items():
                head = {"direction": f"{source} → {target}", "system": name}
                key = study.data / "digits", pictures.values, target, entry.key
                rows.append(study.row(head, key, evaluator.score, entry.system))
    study.publish("other-sources", rows, "content", "style", "commonest answer")
