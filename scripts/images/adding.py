"""`add`: one more domain for `painters`, from one painting and from many."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from painters import PAINTERS
from single import crops, grams, stacked
from study import SECONDS, Row, Study, digest, trained
from torch import Tensor

import imagetrans
from imagetrans.data.tensors import from_unit, to_image, to_unit
from imagetrans.evaluation import tricks
from imagetrans.evaluation.evaluator import Pictures
from imagetrans.evaluation.grey import SIZE
from imagetrans.files import write_atomically
from imagetrans.runs import MODEL, SHIPPED, export_files, load_method
from transmetrics.intervals import bootstrap
from transmetrics.judge import LinearJudge, source_is_nearest

RELEARNED = ("vangogh", "ukiyoe")
NAMES = PAINTERS | {"photo": "photo"}


def without(study: Study, domain: str) -> Path:
    """`painters` less one domain's label. Its shared weights have still seen that painter."""
    run, whole = load_method("painters")
    kept = torch.tensor([i for i, name in enumerate(run.domains) if name != domain])
    run = replace(run, domains=[run.domains[i] for i in kept])
    method, folder = run.build(), study.runs / f"without-{domain}"
    for name, tensor in method.inference_tensors().items():
        value = whole.tensors()[name]
        for axis, size in enumerate(tensor.shape):
            value = value if size == value.shape[axis] else value.index_select(axis, kept)
        tensor.data.copy_(value)
    for name, content in export_files(run, method).items():
        write_atomically(folder / name, content)
    return folder


def rows_for(study: Study, parent: Path, folder: Path, textures: dict[str, Tensor]) -> list[Row]:
    """A tint and `add`. The judges know `folder` as a domain, and learn it if they did not."""
    grey, new, real = study.grey("painters"), folder.name, Pictures.load(folder, SIZE, 200).values
    known, textures = dict(grey.real), textures | {new: grams(real[:20]).mean(0)}
    if new not in known:
        many = real if len(real) > 1 else stacked(crops(to_image(from_unit(real[0])), 40))
        known[new] = study.grey_features(many)
    labels = torch.cat([torch.full((len(rows),), i) for i, rows in enumerate(known.values())])
    judge, index = LinearJudge(torch.cat([*known.values()]), labels), list(known).index(new)
    learn = partial(imagetrans.add, parent, folder, name=new, seed=study.seed, quiet=True)
    run, rows = study.once(f"added-{digest(folder, parent / MODEL, study.seed)}", learn), []
    for name, system in (("tint", tricks.tint({new: real})), ("`add`", trained(run).system)):
        made = to_unit(from_unit(system(grey.test["photo"], "photo", new)))
        tokens, means = study.grey_features(made), torch.stack([textures[name] for name in known])
        answers = judge.predict(tokens)
        hits = {
            "by texture": source_is_nearest(grams(made), means, torch.tensor(index)),
            "grey judge": answers == index,
            "source kept": source_is_nearest(tokens, grey.inputs["photo"], torch.arange(len(made))),
        }
        commonest = list(known)[int(answers.mode().values)]
        rows.append(
            {"new domain": NAMES.get(new, new), "pictures": len(real), "system": name}
            | {column: bootstrap(hit.float()) for column, hit in hits.items()}
            | {"commonest answer": NAMES.get(commonest, commonest)}
        )
    rows[-1]["seconds"] = float((run / SECONDS).read_text())
    return rows


def add(study: Study) -> None:
    train = study.splits("painters", list(NAMES))[0]
    textures = {n: grams(Pictures.load(f, SIZE, 20).values).mean(0) for n, f in train.items()}
    cases = [(SHIPPED / "painters", folder) for folder in sorted((study.data / "styles").iterdir())]
    cases += [(without(study, name), train[name]) for name in RELEARNED]
    study.publish("add", [row for case in cases for row in rows_for(study, *case, textures)])
