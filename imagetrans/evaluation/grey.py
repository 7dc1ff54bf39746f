"""Scoring with a judge that sees no colour, so that a tint cannot pass."""

from collections.abc import Callable, Mapping
from pathlib import Path

import torch
from torch import Tensor

from imagetrans.data.tensors import from_unit, to_unit
from imagetrans.devices import has_fast_bf16
from imagetrans.errors import ImagetransError
from imagetrans.evaluation.evaluator import Direction, Pictures, by_picture
from imagetrans.evaluation.tricks import System
from transmetrics.images import kid
from transmetrics.intervals import bootstrap
from transmetrics.judge import GreyFeatures, LinearJudge, source_is_nearest

SIZE = 256  # pictures are translated at this side
MOST_REAL, MOST_TEST = 200, 100  # of each domain


def load_grey_features(name: str) -> Callable[[Tensor], Tensor]:
    try:
        return GreyFeatures(name, has_fast_bf16(torch.device("cpu")))
    except (OSError, RuntimeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ImagetransError(f"cannot load the grey judge's network {name} ({reason})") from None


class GreyEvaluator:
    """A judge among all domains of `train`, made once to score any number of systems.

    `extract` gives features of pictures, and must be no network that a translator trained with.
    """

    def __init__(
        self,
        train: Mapping[str, Path],
        test: Mapping[str, Path],
        extract: Callable[[Tensor], Tensor],
        size: int = SIZE,
    ) -> None:
        self.extract, self.domains = extract, list(train)
        self.real = {n: extract(Pictures.load(f, size, MOST_REAL).values) for n, f in train.items()}
        self.test = {name: Pictures.load(f, size, MOST_TEST).values for name, f in test.items()}
        self.inputs = {name: extract(pictures) for name, pictures in self.test.items()}
        labels = [torch.full((len(rows),), index) for index, rows in enumerate(self.real.values())]
        self.judge = LinearJudge(torch.cat(list(self.real.values())), torch.cat(labels))
        self.judge_accuracy = bootstrap(
            torch.cat([self.hits(f, n) for n, f in self.inputs.items()])
        )

    def hits(self, features: Tensor, domain: str) -> Tensor:
        return (self.judge.predict(features) == self.domains.index(domain)).float()

    def score(
        self, system: System, directions: list[Direction], rows: Tensor | None = None
    ) -> dict[str, object]:
        """Figures for a system, on all test pictures of each source or on some `rows`."""
        named: dict[str, list[Tensor]] = {}
        kept: dict[str, list[Tensor]] = {}
        sets = []
        for source, target in directions:
            chosen = torch.arange(len(self.test[source])) if rows is None else rows
            inputs = self.test[source][chosen]
            outputs = to_unit(from_unit(system(inputs, source, target)))  # as in a file
            same = torch.equal(outputs, inputs)
            made = self.inputs[source][chosen] if same else self.extract(outputs)
            named.setdefault(source, []).append(self.hits(made, target))
            nearest = source_is_nearest(made, self.inputs[source], chosen)
            kept.setdefault(source, []).append(nearest.float())
            sets.append((made, self.real[target]))
        row: dict[str, object] = {"grey judge": by_picture(named), "source kept": by_picture(kept)}
        if all(len(part) >= 4 for pair in sets for part in pair):
            row["grey KID"] = kid(sets)
        return row
