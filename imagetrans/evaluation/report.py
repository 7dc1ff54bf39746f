"""`evaluate`: finding a run's test pictures, and the table of its scores."""

import logging
from dataclasses import dataclass, field
from itertools import permutations
from pathlib import Path

import torch

from imagetrans.data import datasets
from imagetrans.data.pictures import StrPath, encode_picture, pictures_under
from imagetrans.errors import ImagetransError
from imagetrans.evaluation import grey
from imagetrans.evaluation.evaluator import Direction, Evaluator, system_of
from imagetrans.evaluation.tricks import unchanged
from imagetrans.methods.base import Method
from imagetrans.output.gallery import Figure, gallery, gallery_files, grid
from imagetrans.output.ownership import Writer
from imagetrans.runs import Run, load_method
from imagetrans.settings import SMALL_PICTURE
from transmetrics.images import DEFAULT_NETWORK
from transmetrics.intervals import Estimate
from transmetrics.judge import GREY_NETWORK
from transmetrics.tables import markdown_table

log = logging.getLogger("imagetrans")
FORMATS = {
    **dict.fromkeys(("judge", "grey judge", "source kept"), ".1%"),
    **{"KID x 1000": ".1f", "grey KID": ".2f"},
}
TITLE = "The first test pictures"
Folders = dict[str, Path]  # by domain


@dataclass(frozen=True)
class Report:
    """The figures of a run. `str` gives a Markdown table with its notes."""

    rows: list[dict[str, object]]  # the unchanged input, then the run
    trick: dict[str, object]  # the row of the cheapest trick
    judge_accuracy: Estimate  # on real test pictures
    judge_task: str
    features: str | None
    grey_judge_accuracy: Estimate | None = None
    # Where the judge names classes: for each true class, its answers on the run's translations.
    confusion: dict[str, dict[str, int]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        lines = [markdown_table([self.rows[0], self.trick, *self.rows[1:]], FORMATS), ""]
        lines.append(
            f"Judge: {self.judge_task}; right on {self.judge_accuracy:.1%} of real pictures."
        )
        if self.features:
            lines.append(
                f"Distances and KID: {self.features}; not comparable with other networks'."
            )
        lines += [*self.notes, "Intervals are 95%."]
        if self.confusion:
            rows = [{"true class": name, **answers} for name, answers in self.confusion.items()]
            lines += ["", "The judge's answers on the translations:", "", markdown_table(rows)]
        return "\n".join(lines)


def find_splits(run: Run, data: Path) -> tuple[Folders, Folders]:
    """The training folder and the test folder of every domain that has one."""
    if datasets.joined_folders(data):
        return datasets.domain_folders(data, "train"), datasets.domain_folders(data, "test")
    test = data / "test" if (data / "test").is_dir() else data
    train = test.parent / "train"
    if any(map(datasets.split_folders, datasets.subfolders(test).values())):
        train = test  # each domain's folder holds its own splits
    elif not train.is_dir() and run.data:  # an export does not know its training folder
        train = Path(run.data).parent if len(run.domains) == 1 else Path(run.data)
    return datasets.domain_folders(train, "train"), datasets.domain_folders(test, "test")


def find_directions(run: Run, test: Folders, data: Path, source: str | None) -> list[Direction]:
    """The (source, target) pairs to score, under the names that the run has for its domains."""
    if len(run.domains) == 1:
        target = run.domains[0]
        others = [name for name in test if test[name] != test.get(target)]
        if source is None and len(others) != 1:
            raise ImagetransError(f"{data}: choose --source from {', '.join(others) or 'none'}")
        return [(datasets.normal(source or others[0]), target)]
    directions = list(permutations(run.domains, 2))
    if source is not None:
        directions = [pair for pair in directions if pair[0] == datasets.normal(source)]
        if not directions:
            raise ImagetransError(f"no domain {source!r}; this run has {', '.join(run.domains)}")
    return directions


def locate(run: Run, data: Path, source: str | None) -> tuple[Folders, Folders, list[Direction]]:
    """All domains' training and test folders, and the directions to score."""
    train, test = find_splits(run, data)
    for name in run.domains:  # a run that was trained on the folder trainB calls its domain that
        if name not in test and (parts := datasets.split_name(name)) and parts[1] in test:
            test[name], train[name] = test.pop(parts[1]), train.pop(parts[1], data / name)
    directions = find_directions(run, test, data, source)
    for name in dict.fromkeys([directions[0][0], *run.domains]):
        for split, folders in (("test", test), ("training", train)):
            if name not in folders:
                found = ", ".join(folders) or "none"
                raise ImagetransError(
                    f"{data}: no domain {name!r} in the {split} set; found {found}"
                )
        if test[name].resolve() == train[name].resolve():
            log.warning("%s holds the training pictures, so the scores are too good", test[name])
    return train, test, directions


def evaluate(
    run: StrPath,
    data: StrPath,
    *,
    source: str | None = None,
    features: str | None = DEFAULT_NETWORK,
    paired: bool = False,
    judge_steps: int = 800,
    out: StrPath | None = None,
    grey_judge: str | None = GREY_NETWORK,
    overwrite: bool = False,
) -> Report:
    """Score a run on `data`, which holds train/ and test/, each with a folder for each domain.

    `out` is a folder for a gallery of the first test pictures.
    """
    if judge_steps < 10:
        raise ImagetransError(f"--judge-steps must be 10 or more, not {judge_steps}")
    stored, method = load_method(run)
    config, writer = stored.config, Writer("evaluate", overwrite)
    train, test, directions = locate(stored, Path(data), source)
    sources = list(dict.fromkeys(first for first, _ in directions))
    if out is not None:
        page = Path(out) / "evaluation.html"
        grids = {name: Path(out) / f"source-{index}.png" for index, name in enumerate(sources)}
        writer.check([page, *grids.values()], gallery_files(page, TITLE).__contains__)
    used = stored.domains if len(stored.domains) > 1 else directions[0]
    evaluator = Evaluator(
        {name: train[name] for name in used},
        {name: test[name] for name in used},
        directions=directions,
        size=config.view_size,
        features=features,
        judge_steps=judge_steps,
        judge_size=64 if config.textured else None,
    )
    systems = {
        "unchanged input": unchanged,
        evaluator.trick_name: evaluator.trick,
        stored.method: system_of(method),
    }
    rows = [{"system": name} | evaluator.score(s, paired=paired) for name, s in systems.items()]
    notes, accuracy, confusion = [], None, {}
    if features and config.textured and features == DEFAULT_NETWORK:
        notes.append("This run's critics read that network, so trust the grey figures more.")
    if evaluator.by_class:
        labels, counts = evaluator.labels, evaluator.last_confusion.tolist()
        confusion = {
            name: dict(zip(labels, row, strict=True))
            for name, row in zip(labels, counts, strict=True)
        }
    elif features and grey_judge and (judge := grey_evaluator(stored, train, test, grey_judge)):
        for row, system in zip(rows, systems.values(), strict=True):
            row |= judge.score(system, directions)
        accuracy = judge.judge_accuracy
        notes.append(
            f"Grey judge: {grey_judge} on grey pictures, among {', '.join(judge.domains)}; "
            f"right on {accuracy:.1%} of real pictures."
        )
    if out is not None:
        write_gallery(writer, page, grids, method, evaluator)
    task = "names the class" if evaluator.by_class else "names the target domain"
    return Report(
        rows[::2], rows[1], evaluator.judge_accuracy, task, features, accuracy, confusion, notes
    )


def grey_evaluator(run: Run, train: Folders, test: Folders, name: str) -> grey.GreyEvaluator | None:
    """The grey judge among all domains of the data set, if the run works on large pictures."""
    config = run.config
    if not config.native or config.view_size <= SMALL_PICTURE:
        return None
    domains = [n for n in test if n in train and any(pictures_under(test[n]))]
    side = datasets.typical_side([path for n in domains for path in pictures_under(test[n])])
    try:
        extract = grey.load_grey_features(name)
    except ImagetransError as error:
        log.warning("%s; scoring without it", error)
        return None
    size = config.view_size if config.textured else max(min(side, grey.SIZE) // 8 * 8, config.size)
    return grey.GreyEvaluator(
        {n: train[n] for n in domains}, {n: test[n] for n in domains}, extract, size
    )


@torch.no_grad()
def write_gallery(
    writer: Writer, page: Path, grids: dict[str, Path], method: Method, evaluator: Evaluator
) -> None:
    figures = []
    for source, path in grids.items():
        shown = method.samples(evaluator.test[source].values[:12])
        writer.write(path, encode_picture(grid(list(shown.values())), path))
        figures.append(Figure(f"From {source}", path.name, list(shown)))
    writer.write(page, gallery(TITLE, figures))
