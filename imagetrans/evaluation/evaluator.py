"""Scoring translations with a small judge that sees colour, and with feature distances."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import torch
import torch.nn.functional as F
from torch import Tensor

from imagetrans.data import datasets
from imagetrans.data.pictures import pictures_under
from imagetrans.data.tensors import from_unit, to_unit
from imagetrans.errors import ImagetransError
from imagetrans.evaluation import tricks
from imagetrans.evaluation.tricks import System
from imagetrans.methods.base import Method
from transmetrics import images
from transmetrics.intervals import Estimate, bootstrap
from transmetrics.judge import train_judge

MOST = 1000  # test pictures of a domain, and real pictures that KID compares with
JUDGE_MOST = 20_000
Direction = tuple[str, str]


@dataclass(frozen=True)
class Pictures:
    """Some pictures of one domain, decoded to squares."""

    values: Tensor  # (N, 3, H, W) in [-1, 1]
    names: list[Path]  # relative to the domain's folder

    @classmethod
    def load(cls, folder: Path, size: int, most: int) -> "Pictures":
        datasets.require_folder(folder)
        paths = list(pictures_under(folder))
        if not paths:
            raise ImagetransError(f"no pictures in {folder}")
        rows = datasets.spread(torch.arange(len(paths)), most)
        pixels, kept = datasets.decode([paths[row] for row in rows], size)
        return cls(to_unit(pixels), [path.relative_to(folder) for path in kept])

    def classes(self) -> list[str]:
        return [name.parts[0] if len(name.parts) > 1 else "" for name in self.names]

    def take(self, rows: Tensor) -> "Pictures":
        return Pictures(self.values[rows], [self.names[row] for row in rows])


class Evaluator:
    """A judge and real features, made once to score any number of systems.

    With one target whose pictures lie in the same class subfolders as the source's, the judge
    names the class. Otherwise it names the domain.
    """

    def __init__(
        self,
        train: Mapping[str, Path],
        test: Mapping[str, Path],
        directions: list[Direction],
        size: int,
        features: str | None = images.DEFAULT_NETWORK,
        judge_steps: int = 800,
        judge_size: int | None = None,
    ) -> None:
        self.directions, self.features = directions, features
        self.judge_size = judge_size or size  # the judge shrinks larger pictures to this side
        self.test = {name: Pictures.load(folder, size, MOST) for name, folder in test.items()}
        targets = list(dict.fromkeys(target for _, target in directions))
        classes = {frozenset(pictures.classes()) for pictures in self.test.values()}
        self.by_class = len(targets) == len(classes) == 1 and len(min(classes) - {""}) > 1
        self.labels = sorted(min(classes)) if self.by_class else list(test)
        judged = targets if self.by_class else list(test)
        most = min(JUDGE_MOST, 10**8 // size**2 // len(judged))
        real = {name: Pictures.load(train[name], size, most) for name in judged}
        typical = {name: datasets.spread(real[name].values, MOST) for name in targets}
        self.trick_name = "grey, polarity and contrast" if self.by_class else "tint"
        self.trick = (tricks.stretched if self.by_class else tricks.tint)(typical)
        self.extract = load_extractor(features) if features else None
        if self.extract:
            self.real = {t: self.extract(typical[t]) for t in targets}
        self.judge = train_judge(
            torch.cat([shrunk(pictures.values, self.judge_size) for pictures in real.values()]),
            torch.cat([self.truth(pictures, name) for name, pictures in real.items()]),
            judge_steps,
            flip=not self.by_class,
        )
        hits = [self.hits(self.test[name].values, self.test[name], name) for name in judged]
        self.judge_accuracy = bootstrap(torch.cat(hits))

    def truth(self, source: Pictures, target: str) -> Tensor:
        names = source.classes() if self.by_class else [target] * len(source.names)
        if unknown := set(names) - set(self.labels):
            raise ImagetransError(f"{target}: class {min(unknown)!r} is not among the test classes")
        return torch.tensor([self.labels.index(name) for name in names])

    def answers(self, outputs: Tensor) -> Tensor:
        return self.judge.predict(shrunk(outputs, self.judge_size))

    def hits(self, outputs: Tensor, source: Pictures, target: str) -> Tensor:
        return (self.answers(outputs) == self.truth(source, target)).float()

    def confusion(self, outputs: Tensor, source: Pictures, target: str) -> Tensor:
        """Counts: a row for each right answer, and a column for each of the judge's."""
        count = len(self.labels)
        pairs = self.truth(source, target) * count + self.answers(outputs)
        return pairs.bincount(minlength=count * count).view(count, count)

    def score(
        self,
        system: System,
        rows: Tensor | None = None,
        paired: bool = False,
    ) -> dict[str, object]:
        """Figures for a system, on all test pictures or on some `rows`.

        It leaves the judge's answers in `last_confusion`.
        """
        columns: dict[str, dict[str, list[Tensor]]] = {}
        sets, self.last_confusion = (
            [],
            torch.zeros(len(self.labels), len(self.labels), dtype=torch.long),
        )
        for source, target in self.directions:
            inputs = self.test[source] if rows is None else self.test[source].take(rows)
            outputs = to_unit(from_unit(system(inputs.values, source, target)))  # as in a file
            self.last_confusion += self.confusion(outputs, inputs, target)
            values = {"judge": self.hits(outputs, inputs, target)}
            if self.extract:
                made = self.extract(outputs)
                values["content"] = images.content_distance(made, self.extract(inputs.values))
                values["style"] = images.style_distance(made, self.real[target])
                sets.append((made.pooled, self.real[target].pooled))
            if paired:
                values["error"] = (outputs - self.pairs(inputs, target)).abs().mean((1, 2, 3)) / 2
            for column, value in values.items():
                columns.setdefault(column, {}).setdefault(source, []).append(value)
        row: dict[str, object] = {name: by_picture(values) for name, values in columns.items()}
        if self.by_class:
            answers = self.last_confusion.sum(0)
            share = float(answers.max() / answers.sum())
            row["commonest answer"] = f"{self.labels[int(answers.argmax())]} ({share:.0%})"
        if sets and all(len(part) >= 4 for pair in sets for part in pair):
            kid = images.kid(sets)
            row["KID x 1000"] = Estimate(1000 * kid.value, 1000 * kid.low, 1000 * kid.high)
        return row

    def pairs(self, inputs: Pictures, target: str) -> Tensor:
        truth = self.test[target]
        index = {name.with_suffix(""): row for row, name in enumerate(truth.names)}
        for name in inputs.names:
            if name.with_suffix("") not in index:
                raise ImagetransError(f"--paired: {target} has no picture named like {name}")
        return truth.values[[index[name.with_suffix("")] for name in inputs.names]]


def by_picture(by_source: Mapping[str, list[Tensor]]) -> Estimate:
    """The mean of each source's (N,) values, one tensor for each target, with its interval.

    A picture's translations are not independent, so whole pictures are resampled.
    """
    return bootstrap(torch.cat([torch.stack(values).mean(0) for values in by_source.values()]))


def shrunk(pictures: Tensor, side: int) -> Tensor:
    if pictures.shape[3] <= side:
        return pictures
    return F.interpolate(pictures, (side, side), mode="bilinear", antialias=True)


def load_extractor(name: str) -> images.Extractor:
    try:
        return images.Extractor(name)
    except (OSError, RuntimeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ImagetransError(
            f"cannot load the network {name} ({reason}); --features None scores without one"
        ) from None


def system_of(method: Method) -> System:
    @torch.no_grad()
    def system(pictures: Tensor, source: str, target: str) -> Tensor:
        domain = method.domains.index(target)
        return torch.cat(
            [
                method.to_domain(batch, domain)
                for batch in pictures.split(max(1, 2**16 // pictures[0, 0].numel()))
            ]
        )

    return system
