"""Scoring translations of test pictures, always beside the unchanged input."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path

import torch
from torch import Tensor

from imagetrans import datasets
from imagetrans.errors import ImagetransError
from imagetrans.gallery import Figure, grid, write_gallery
from imagetrans.methods.base import Method
from imagetrans.pictures import StrPath, pictures_under, write_picture
from imagetrans.runs import Run, load_method
from imagetrans.tensors import from_unit, to_unit
from transmetrics import images
from transmetrics.intervals import Estimate, bootstrap
from transmetrics.judge import train_judge
from transmetrics.tables import markdown_table

MOST = 1000  # test pictures of a domain, and real pictures that KID compares with
JUDGE_MOST = 20_000
FORMATS = {"judge": ".1%", "KID x 1000": ".1f"}
Direction = tuple[str, str]


@dataclass(frozen=True)
class Pictures:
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


@dataclass(frozen=True)
class Report:
    """One row of figures for each system. `str` gives a Markdown table."""

    rows: list[dict[str, object]]
    judge_accuracy: Estimate  # on real test pictures
    judge_task: str
    features: str | None

    def __str__(self) -> str:
        notes = f"Judge: {self.judge_task}; right on {self.judge_accuracy:.1%} of real pictures."
        if self.features:
            notes += f"\nDistances and KID: {self.features}; not comparable with other networks'."
        return f"{markdown_table(self.rows, FORMATS)}\n\n{notes}\nIntervals are 95%."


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
    ) -> None:
        self.directions, self.features = directions, features
        self.test = {name: Pictures.load(folder, size, MOST) for name, folder in test.items()}
        targets = list(dict.fromkeys(target for _, target in directions))
        classes = {frozenset(pictures.classes()) for pictures in self.test.values()}
        self.by_class = len(targets) == len(classes) == 1 and len(min(classes) - {""}) > 1
        self.labels = sorted(min(classes)) if self.by_class else list(test)
        judged = targets if self.by_class else list(test)
        most = min(JUDGE_MOST, 10**8 // size**2 // len(judged))
        real = {name: Pictures.load(train[name], size, most) for name in judged}
        self.extract = load_extractor(features) if features else None
        if self.extract:
            self.real = {t: self.extract(datasets.spread(real[t].values, MOST)) for t in targets}
        self.judge = train_judge(
            torch.cat([pictures.values for pictures in real.values()]),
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

    def hits(self, outputs: Tensor, source: Pictures, target: str) -> Tensor:
        return (self.judge.predict(outputs) == self.truth(source, target)).float()

    def score(
        self,
        system: Callable[[Tensor, str, str], Tensor],
        rows: Tensor | None = None,
        paired: bool = False,
    ) -> dict[str, object]:
        """Figures for `system(pictures, source, target)`, on all test pictures or some `rows`."""
        columns: dict[str, dict[str, list[Tensor]]] = {}
        sets = []
        for source, target in self.directions:
            inputs = self.test[source] if rows is None else self.test[source].take(rows)
            outputs = to_unit(from_unit(system(inputs.values, source, target)))  # as in a file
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
        # A picture's translations are not independent, so pictures are what is resampled.
        row: dict[str, object] = {
            column: bootstrap(torch.cat([torch.stack(v).mean(0) for v in by_source.values()]))
            for column, by_source in columns.items()
        }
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


def load_extractor(name: str) -> images.Extractor:
    try:
        return images.Extractor(name)
    except (OSError, RuntimeError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ImagetransError(
            f"cannot load the network {name} ({reason}); --features None scores without one"
        ) from None


def unchanged(pictures: Tensor, source: str, target: str) -> Tensor:
    return pictures


def system_of(method: Method) -> Callable[[Tensor, str, str], Tensor]:
    @torch.no_grad()
    def system(pictures: Tensor, source: str, target: str) -> Tensor:
        domain = method.domains.index(target)
        return torch.cat([method.to_domain(batch, domain) for batch in pictures.split(16)])

    return system


def locate(
    run: Run, data: Path, source: str | None
) -> tuple[dict[str, Path], dict[str, Path], list[Direction]]:
    """Each domain's training and test folders, and the directions to score."""
    test = data / "test" if (data / "test").is_dir() else data
    train = test.parent / "train"
    if not train.is_dir():
        train = Path(run.data).parent if run.method == "ost" else Path(run.data)
    names = list(run.domains)
    directions = list(permutations(names, 2))
    if run.method == "ost":
        others = [name for name in datasets.subfolders(test) if name != names[0]]
        if source is None and len(others) != 1:
            raise ImagetransError(f"{test}: choose --source from {', '.join(others) or 'none'}")
        source = datasets.normal(source or others[0])
        names, directions = [source, *names], [(source, names[0])]
    elif source is not None:
        directions = [pair for pair in directions if pair[0] == datasets.normal(source)]
        if not directions:
            raise ImagetransError(f"no domain {source!r}; this run has {', '.join(names)}")
    datasets.folder_domains(test, names)
    found = datasets.subfolders(train), datasets.subfolders(test)
    return (
        {n: found[0].get(n, train / n) for n in names},
        {n: found[1][n] for n in names},
        directions,
    )


def evaluate(
    run: StrPath,
    data: StrPath,
    *,
    source: str | None = None,
    features: str | None = images.DEFAULT_NETWORK,
    paired: bool = False,
    judge_steps: int = 800,
    out: StrPath | None = None,
) -> Report:
    """Score a run on `data`, which holds train/ and test/, each with a folder for each domain.

    `out` is a folder for a gallery of the first test pictures.
    """
    if judge_steps < 10:
        raise ImagetransError(f"--judge-steps must be 10 or more, not {judge_steps}")
    stored, method = load_method(run)
    train, test, directions = locate(stored, Path(data), source)
    evaluator = Evaluator(train, test, directions, stored.config.size, features, judge_steps)
    systems = {"unchanged input": unchanged, stored.method: system_of(method)}
    rows = [{"system": name} | evaluator.score(s, paired=paired) for name, s in systems.items()]
    if out is not None:
        figures = []
        for index, name in enumerate(dict.fromkeys(first for first, _ in directions)):
            with torch.no_grad():
                shown = method.samples(evaluator.test[name].values[:12])
            write_picture(grid(list(shown.values())), Path(out) / f"source-{index}.png")
            figures.append(Figure(f"From {name}", f"source-{index}.png", list(shown)))
        write_gallery(Path(out) / "evaluation.html", "The first test pictures", figures)
    task = "names the class" if evaluator.by_class else "names the target domain"
    return Report(rows, evaluator.judge_accuracy, task, features)
