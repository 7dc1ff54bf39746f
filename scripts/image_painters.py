"""The studies of CD-GAN on four painters."""

from itertools import combinations, permutations
from pathlib import Path

import torch
from image_study import Row, Study, cost, trained
from torch import Tensor

from imagetrans.evaluation import system_of, unchanged
from imagetrans.runs import load_method

PAINTERS = ("cezanne", "monet", "ukiyoe", "vangogh")
BARE = {"reconstruction": 0.0, "latent": 0.0, "classification": 0.0}
CDGAN_ABLATIONS: dict[str, Row] = {
    "GAN + cycle": BARE,
    "+ reconstruction": BARE | {"reconstruction": 10.0},
    "+ latent consistency": BARE | {"latent": 0.1},
    "+ classification": BARE | {"classification": 0.1},
    "all losses, depth 1": {},
    "all losses, depth 4": {"share": 4},
    "all losses, classification weight 2": {"classification": 2.0},  # the default's weight
}
CHANGES: dict[str, Row] = {
    "default": {},
    "`--no-diff-augment`": {"diff_augment": False},
    "`--average 0`": {"average": 0.0},
    "`--no-projection`": {"projection": False},
    "`--no-modulate`": {"modulate": False},
    "`--resize-conv 0`": {"resize_conv": 0},
    "`--no-skip`": {"skip": False},
}


def painter_rows(study: Study, runs: dict[str, list[Path]], size: int) -> list[Row]:
    evaluator = study.evaluator("painters", size, *permutations(PAINTERS, 2))

    def measure(folders: list[Path]) -> Row:
        if not folders:
            return evaluator.score(unchanged)
        methods = [load_method(folder)[1] for folder in folders]

        def system(pictures: Tensor, source: str, target: str) -> Tensor:
            method = next(m for m in methods if {source, target} <= set(m.domains))
            return system_of(method)(pictures, source, target)

        return evaluator.score(system) | cost(*folders)

    systems: dict[str, list[Path]] = {"unchanged input": [], **runs}
    return [study.row({"system": n, "size": size}, measure, f) for n, f in systems.items()]


def painters(study: Study) -> None:
    """The default CD-GAN beside the paper's. The presets' steps take about equal time."""
    runs = {
        f"`{preset}`": [
            study.train(f"cdgan-{preset}", "cdgan", "painters/train", preset, domains=PAINTERS)
        ]
        for preset in ("cpu", "paper-cpu")
    }
    evaluator = study.evaluator("painters", 64, *permutations(PAINTERS, 2))
    default = trained(runs["`cpu`"][0])

    def halfway(pictures: Tensor, source: str, target: str) -> Tensor:
        return pictures.lerp(default(pictures, source, target), 0.5)

    rows = painter_rows(study, runs, 64)
    rows.insert(2, study.row({"system": "`cpu`, `--strength 0.5`"}, evaluator.score, halfway))
    study.publish("painters", rows, "size")
    first = torch.cat([evaluator.test[name].values[:3] for name in PAINTERS])
    for preset, name in (("cpu", "cdgan-painters.jpg"), ("paper-cpu", "cdgan-paper.jpg")):
        with torch.no_grad():
            shown = load_method(study.runs / f"cdgan-{preset}")[1].samples(first)
        study.picture(name, list(shown.values()))


def cdgan_claims(study: Study) -> None:
    """The paper's losses one at a time, at 32 pixels, and six CycleGANs that share one budget."""
    # At the papers' own rates, runs this short would all still be near their random start.
    common: Row = {"domains": PAINTERS, "size": 32, "steps": 1200, "lr": 5e-4, "critic_lr": 5e-4}
    runs = {
        name: [study.train(f"cdgan-{i}", "cdgan", "painters/train", "paper-cpu", **common | more)]
        for i, (name, more) in enumerate(CDGAN_ABLATIONS.items())
    }
    sixth = common | {"steps": common["steps"] // 6, "blocks": 4}
    runs["CycleGAN for each pair"] = [
        study.train(
            f"cyclegan-{a}-{b}", "cyclegan", "painters/train", "cpu", **sixth | {"domains": (a, b)}
        )
        for a, b in combinations(PAINTERS, 2)
    ]
    study.publish("cdgan-claims", painter_rows(study, runs, 32), "size")


def cdgan_changes(study: Study) -> None:
    """The default, without one of our changes at a time, at 32 pixels."""
    common: Row = {"domains": PAINTERS, "size": 32, "steps": 1200}
    runs = {
        name: [study.train(f"cdgan-change-{i}", "cdgan", "painters/train", "cpu", **common | more)]
        for i, (name, more) in enumerate(CHANGES.items())
    }
    study.publish("cdgan-changes", painter_rows(study, runs, 32), "size", "steps", "parameters")
