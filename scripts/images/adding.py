"""`add`: one more domain for `painters`, from one painting and from many."""

from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from painters import PAINTERS
from single import crops, grams, stacked
from study import Row, Study, digest, trained
from torch import Tensor

import imagetrans
from imagetrans.data import datasets
from imagetrans.data.pictures import find_pictures
from imagetrans.data.tensors import from_unit, to_image, to_unit
from imagetrans.evaluation import tricks
from imagetrans.evaluation.evaluator import Pictures
from imagetrans.evaluation.grey import SIZE
from imagetrans.runs import MODEL, SHIPPED, load_method, write_export
from transmetrics.intervals import bootstrap
from transmetrics.judge import LinearJudge, source_is_nearest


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
    write_export(folder, run, method)
    return folder


def rows_for(
    study: Study, parent: Path, like: Path, painter: str, textures: dict[str, Tensor]
) -> list[Row]:
    """A tint and `add`. `like` is a painter's folder, or one painting for the judges to learn."""
    grey, new, files = study.grey("painters"), painter, list(find_pictures(like))
    real, known = to_unit(datasets.decode(files, SIZE)[0]), dict(grey.real)
    if len(files) == 1:
        new, pieces = "new", stacked(crops(to_image(from_unit(real[0])), 40))
        known[new], textures = study.grey_features(pieces), textures | {new: grams(real)[0]}
    labels = torch.cat([torch.full((len(rows),), i) for i, rows in enumerate(known.values())])
    judge, index = LinearJudge(torch.cat([*known.values()]), labels), list(known).index(new)
    learn = partial(imagetrans.add, parent, like, name=new, seed=study.seed, quiet=True)
    run, rows = study.once(f"added-{digest(like, parent / MODEL, study.seed)}", learn), []
    for name, system in (("tint", tricks.tint({new: real})), ("`add`", trained(run).system)):
        made = to_unit(from_unit(system(grey.test["photo"], "photo", new)))
        tokens, means = study.grey_features(made), torch.stack([textures[name] for name in known])
        hits = {
            "by texture": source_is_nearest(grams(made), means, torch.tensor(index)),
            "grey judge": judge.predict(tokens) == index,
            "painter named": grey.hits(tokens, painter),
            "source kept": source_is_nearest(tokens, grey.inputs["photo"], torch.arange(len(made))),
        }
        if len(files) > 1:
            del hits["painter named"]  # it is the grey judge's column
        rows.append(
            {"painter": PAINTERS[painter], "pictures": len(files), "system": name}
            | {column: bootstrap(hit.float()) for column, hit in hits.items()}
        )
    return rows


def add(study: Study) -> None:
    train, test = study.splits("painters", [*PAINTERS, "photo"])
    textures = {n: grams(Pictures.load(f, SIZE, 20).values).mean(0) for n, f in train.items()}
    singles = {"vangogh": study.data / "styles/starry-night"}
    singles |= {name: min(find_pictures(test[name])) for name in ("cezanne", "ukiyoe")}
    for table, cases in (
        ("add", [(without(study, name), train[name], name) for name in PAINTERS]),
        ("add-one", [(SHIPPED / "painters", like, name) for name, like in singles.items()]),
    ):
        study.publish(table, [row for case in cases for row in rows_for(study, *case, textures)])
