"""The studies of OST on digits."""

import copy
import random
from pathlib import Path
from typing import Any

import torch
from image_study import Row, Study, System, trained
from PIL import Image
from sklearn.datasets import load_digits
from torch import Tensor

from imagetrans.config import Runtime
from imagetrans.datasets import decode
from imagetrans.each import adapt_many
from imagetrans.errors import ImagetransError
from imagetrans.evaluation import Pictures, system_of, unchanged
from imagetrans.pictures import find_pictures
from imagetrans.synthetic import digit
from imagetrans.tensors import square, to_unit
from imagetrans.training import PhaseOne

DIGITS = (("svhn", "mnist"), ("mnist", "svhn"))
OST_ABLATIONS: dict[str, Row] = {
    "OST, full": {},
    "no augmentation": {"augment": False},
    "no cycle": {"cycle": "none"},
    "no selective backpropagation": {"shared": "all"},
    "shared layers frozen": {"shared": "frozen"},
    "two-way cycle": {"cycle": "two-way"},
}


def one_shot(run: Path, others: Tensor | None = None, **settings: Any) -> System:
    """A separate phase II for every picture, on it and on its row of `others`."""

    def system(pictures: Tensor, source: str, target: str) -> Tensor:
        first = PhaseOne(run, settings)
        side = (first.config.load_size,) * 2
        loaded = torch.nn.functional.interpolate(pictures, side, mode="bicubic").clamp(-1, 1)
        examples = ((loaded + 1) * 127.5).round().byte()[:, None]
        if others is not None:
            examples = torch.cat([examples, others], 1)
        outputs = []
        for picture, method in zip(pictures, adapt_many(first, examples, Runtime()), strict=True):
            if isinstance(method, ImagetransError):
                raise method
            outputs.append(system_of(method)(picture[None], source, target))
        return torch.cat(outputs)

    return system


def digits(study: Study) -> None:
    """The default method, on every test picture."""
    rows: list[Row] = []
    shown = []
    for source, target in DIGITS:
        run = study.train(f"ost-{target}", "ost", f"digits/train/{target}", "digits-cpu")
        evaluator = study.evaluator("digits", 32, (source, target))
        adapted = study.adapt(run, f"digits/train/{source}")
        systems = {
            "unchanged input": unchanged,
            "phase I alone": trained(run),
            "phase II on one training picture": trained(adapted),
            "phase II on each picture": one_shot(run, seed=study.seed),
        }
        for name, system in systems.items():
            head = {"direction": f"{source} → {target}", "system": name}
            rows.append(study.row(head, evaluator.score, system))
        test = evaluator.test[source]
        firsts = [test.classes().index(label) + i for label in evaluator.labels for i in range(2)]
        shown += [test.values[firsts], systems[name](test.values[firsts], source, target)]
    study.publish("digits", rows)
    study.picture("ost-digits.png", shown)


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
            run = study.train(f"ost-{target}", "ost", f"digits/train/{target}", "digits-cpu")
            evaluator = copy.copy(study.evaluator("digits", 32, pair))
            evaluator.test, evaluator.directions = {source: pictures}, [(source, target)]
            systems = {"unchanged input": unchanged, "one-shot": one_shot(run, seed=study.seed)}
            for name, system in systems.items():
                head = {"direction": f"{source} → {target}", "system": name}
                rows.append(study.row(head, evaluator.score, system))
    study.publish("other-sources", rows, "content", "style")


def ost_claims(study: Study) -> None:
    """The published method and its ablations, on `--shots` test pictures."""
    rows: list[Row] = []
    for source, target in DIGITS:
        run = study.train(f"paper-{target}", "ost", f"digits/train/{target}", "paper-digits-cpu")
        evaluator = study.evaluator("digits", 32, (source, target))
        chosen = torch.linspace(0, len(evaluator.test[source].names) - 1, study.shots).long()
        systems = {"unchanged input": unchanged, "phase I alone": trained(run)}
        systems |= {n: one_shot(run, seed=study.seed, **s) for n, s in OST_ABLATIONS.items()}
        pool, _ = decode(list(find_pictures(study.data / "digits/train" / source))[::10], 32)
        chance = torch.Generator().manual_seed(study.seed)
        for count in (10, 100):
            others = pool[torch.randint(len(pool), (len(chosen), count - 1), generator=chance)]
            systems[f"OST, {count} examples"] = one_shot(run, others, seed=study.seed)
        for name, count in (("one source picture", 1), ("all pictures", 0)):
            # With all pictures, one run serves both directions.
            pair = (source, target) if count else DIGITS[0]
            baseline = study.train(
                f"cyclegan-{pair[0]}-{count}",
                *("cyclegan", "digits/train", "digits-cpu"),
                domains=pair,
                source_pictures=count,
            )
            systems[f"CycleGAN, {name}"] = trained(baseline)
        for name, system in systems.items():
            head = {"direction": f"{source} → {target}", "system": name, "pictures": len(chosen)}
            rows.append(study.row(head, evaluator.score, system, chosen))
    study.publish("ost-claims", rows, "content", "style", "pictures")
