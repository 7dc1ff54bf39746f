"""The papers' own methods and ablations, at budgets where the full method beats its input."""

from itertools import combinations, permutations
from pathlib import Path

import torch
from digits import DIGITS, baselines, digit_rows
from painters import PAINTERS
from study import UNCHANGED, Entry, Row, Study, cost, one_shot, trained
from torch import Tensor

from imagetrans.methods.unit import UNIT
from imagetrans.runs import MODEL, load_method

OST_ABLATIONS: dict[str, Row] = {
    "OST, full": {},
    "no augmentation": {"augment": False},
    "no cycle": {"cycle": "none"},
    "two-way cycle": {"cycle": "two-way"},
    "no selective backpropagation": {"shared": "all"},
    "shared layers frozen": {"shared": "frozen"},
}
BARE = {"reconstruction": 0.0, "latent": 0.0, "classification": 0.0}
CDGAN_ABLATIONS: dict[str, Row] = {
    "GAN + cycle": BARE,
    "+ reconstruction": BARE | {"reconstruction": 10.0},
    "+ latent consistency": BARE | {"latent": 0.1},
    "+ classification": BARE | {"classification": 0.1},
    "all losses": {},
}
# At the paper's own rates, runs this short would all still be near their random start.
CDGAN_BUDGET: Row = {"size": 32, "blocks": 2, "steps": 600, "lr": 1e-3, "critic_lr": 1e-3}


def ost_claims(study: Study) -> None:
    """SVHN to MNIST, with a separate phase II for each of `--shots` test pictures."""
    pair = DIGITS[0]
    run = study.train("ost", study.data / "digits/train/mnist", "paper-digits-cpu")
    count = len(study.evaluator("digits", 32, pair).test["svhn"].names)
    entries = baselines(study, pair) | {"phase I alone": trained(run)}
    entries |= {name: one_shot(run, seed=study.seed, **s) for name, s in OST_ABLATIONS.items()}
    rows = digit_rows(study, pair, entries, torch.linspace(0, count - 1, study.shots).long())
    study.publish("ost-claims", rows, "direction", "content", "style")


def from_known_source(runs: list[Path]) -> Entry:
    """As the papers translate: with the source domain's own encoder."""
    models = [load_method(run)[1] for run in runs]

    @torch.no_grad()
    def system(pictures: Tensor, source: str, target: str) -> Tensor:
        model = next(m for m in models if {source, target} <= set(m.domains))
        assert isinstance(model, UNIT)
        start, end = map(model.domains.index, (source, target))
        return model.decode(model.encode(pictures, start), end)

    return Entry(system, ("known source", [run / MODEL for run in runs]))


def cdgan_claims(study: Study) -> None:
    """The paper's losses one at a time, among the four painters at 32 pixels."""
    evaluator = study.evaluator("painters", 32, *permutations(PAINTERS, 2))

    def row(name: str, entry: Entry) -> Row:
        key = "cdgan-claims", study.data / "painters", entry.key
        return study.row({"system": name}, key, evaluator.score, entry.system)

    rows = [row("unchanged input", UNCHANGED), row("tint", Entry(evaluator.trick, "tint"))]
    for name, losses in CDGAN_ABLATIONS.items():
        settings = {**CDGAN_BUDGET, **losses, "domains": tuple(PAINTERS)}
        run = study.train("cdgan", study.data / "painters/train", "paper-cpu", **settings)
        rows.append(row(name, trained(run)) | cost(run))
    budget: Row = CDGAN_BUDGET | {"decay": False}
    data = study.data / "painters/train"
    bank = study.train("unit", data, "cpu", **budget, domains=tuple(PAINTERS))
    pairs = list(combinations(PAINTERS, 2))
    budget["steps"] //= len(pairs)
    units = [study.train("unit", data, "cpu", **budget, domains=pair) for pair in pairs]
    rows.append(row("UNIT, a model for each pair", from_known_source(units)) | cost(*units))
    rows.append(row("Domain-Bank", from_known_source([bank])) | cost(bank))
    rows.append(row("Domain-Bank, not told the source", trained(bank)) | cost(bank))
    study.publish("cdgan-claims", rows, "style", "steps")
