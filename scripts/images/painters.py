"""CD-GAN on four painters and photos: the shipped model, its table and its pictures."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import torch
from PIL import Image, ImageDraw, ImageFont, ImageOps
from polish import polish
from study import UNCHANGED, Entry, Row, Study, cost, folder_digest, trained
from torch import Tensor

import imagetrans
from imagetrans.data.pictures import find_pictures, read_picture
from imagetrans.evaluation import tricks
from imagetrans.evaluation.evaluator import Pictures
from imagetrans.evaluation.grey import MOST_TEST, SIZE
from imagetrans.methods.base import Method
from imagetrans.networks.calm import block_deviations
from imagetrans.runs import (
    MODEL,
    SHIPPED,
    Run,
    load_method,
    load_tensors,
    save_tensors,
    write_export,
    write_run,
)

PAINTERS = {"monet": "Monet", "vangogh": "Van Gogh", "cezanne": "Cezanne", "ukiyoe": "ukiyo-e"}
SHOWN = ("astronaut", "cat", "china", "rocket")
VALIDATION = 25  # the last training photos; settings were chosen on them
FORMER: Row = {"soft_shapes": 0.0, "even_wash": False, "distinct": 0.0, "content": 0.07}
UNBOUNDED: Row = FORMER | {"calm": 0.0, "edges": 0.0, "palette": 0.5}
FROM_PHOTOS: Row = {"domains": ("photo", *PAINTERS), "focus": 0.6, "lr": 3e-4, "muon": 0.004}
BOUNDED: Row = FORMER | FROM_PHOTOS | {"average": 0.99, "decay": False, "steps": 600}
GENTLE: Row = FROM_PHOTOS | {"content": 0.15, "lr": 1.5e-4, "muon": 0.002}
DISTINCT: Row = {"edges": 0.25, "classification": 1.0}
# The shipped model learns bold strokes, then to keep more content, then to keep calm areas calm,
# then to tell the painters apart. Each stage starts from the one before.
STAGES: list[Row] = [
    UNBOUNDED,
    UNBOUNDED | FROM_PHOTOS | {"steps": 9000, "simplify": 1.4},
    UNBOUNDED | GENTLE | {"steps": 2000, "simplify": 1.3},
    BOUNDED | {"focus": 0.9, "calm": 1.0, "edges": 0.5, "palette": 0.3, "simplify": 1.0},
    BOUNDED | DISTINCT | {"focus": 1.0, "calm": 1.05, "content": 0.12, "distinct": 0.4},
]
# The sixth stage starts from an average of the three before, and learns to paint soft shapes.
LAST: Row = GENTLE | DISTINCT | {"steps": 3000, "lr": 2e-4, "muon": 0.003, "focus": 0.9}
LAST |= {"soft_shapes": 2.5, "simplify": 1.1, "palette": 0.35}
FINAL: Row = {"calm": 0.62, "soft_shapes": 3.0, "simplify": 1.12}
POLISH_STEPS = 1700
NOISE = 0.7  # with less noise, strokes follow the picture more
VIVID = 0.35  # the painters' log spread of hues, over the photos'; their own makes photos muddy


def training_set(study: Study) -> Path:
    """The training pictures without the validation photos, as links."""
    source = study.data / "painters/train"
    folder = study.runs / f"painters-{folder_digest(source)}"
    for domain in (*PAINTERS, "photo"):
        (folder / domain).mkdir(parents=True, exist_ok=True)
        for path in list(find_pictures(source / domain))[
            : -VALIDATION if domain == "photo" else None
        ]:
            if not (link := folder / domain / path.name).is_symlink():
                link.symlink_to(path.resolve())
    return folder


def ship(study: Study) -> None:
    """Train the shipped model."""
    stages: list[Path] = []
    for settings in STAGES:
        parent = stages[-1] if stages else None
        stages.append(study.train("cdgan", training_set(study), "texture", parent, **settings))
    run, method = average(dict(zip(stages[2:], (0.5, 0.2, 0.3), strict=True)))
    write_run(start := study.runs / "averaged", run)
    save_tensors(start / MODEL, method.tensors())
    stages.append(study.train("cdgan", training_set(study), "texture", start, **LAST))
    finish(stages[2], stages[-1], mean := study.runs / "mean")
    steps = max(1, round(POLISH_STEPS * study.scale))
    polish(mean, training_set(study), study.runs / "painters", steps)
    print(study.runs / "painters")


def average(shares: dict[Path, float]) -> tuple[Run, Method]:
    """The last run, with the weighted mean of all runs' generators."""
    run, method = load_method(list(shares)[-1])
    stored = {folder: load_tensors(folder / MODEL) for folder in shares}
    for name in method.named("outer", "inner"):
        parts = [share * stored[folder][name] for folder, share in shares.items()]
        method.get_parameter(name).data.copy_(torch.stack(parts).sum(0))
    return run, method


def finish(unbounded: Path, last: Path, out: Path) -> None:
    """Export the mean of two stages, with the settings that were chosen for it."""
    run, method = average({unbounded: 0.5, last: 0.5})
    for name in method.named("inner.coarse_noise", "inner.fine_noise"):
        method.get_parameter(name).data.mul_(NOISE)
    spreads = method.get_buffer("palettes.typical")[:, 4:]
    spreads[1:] = spreads[0] + VIVID
    run = replace(run, config=replace(run.config, **FINAL))
    write_export(out, run, method)


def tint(study: Study, name: str) -> Entry:
    def system(pictures: Tensor, source: str, target: str) -> Tensor:
        real = Pictures.load(study.data / name / "train" / target, SIZE, 200).values
        return tricks.tint({target: real})(pictures, source, target)

    return Entry(system, "tint")


def grey_row(study: Study, head: Row, entry: Entry, *targets: str, count: int | None = None) -> Row:
    """The grey judge's figures on the test photos, or on the first `count` of them."""

    def measure() -> Row:
        judge, rows = study.grey("painters"), None if count is None else torch.arange(count)
        return judge.score(entry.system, [("photo", target) for target in targets], rows)

    return study.row(head, ("grey", study.data / "painters", targets, count, entry.key), measure)


def default_run(study: Study) -> None:
    run = study.train("cdgan", training_set(study), "texture")
    row = grey_row(study, {"system": "`train cdgan`"}, trained(run), *PAINTERS)
    study.publish("default", [row | cost(run)])


def painters(study: Study) -> None:
    shipped = trained(SHIPPED / "painters")
    entries = {"unchanged input": UNCHANGED, "tint": tint(study, "painters")}
    entries |= {"release 0.2": trained(study.earlier)} if study.earlier else {}
    entries["`painters`"] = shipped
    rows = [grey_row(study, {"system": name}, e, *PAINTERS) for name, e in entries.items()]
    rows += [
        grey_row(study, {"system": f"`painters`, to {label} only"}, shipped, name)
        for name, label in PAINTERS.items()
    ]
    key = "other photos", study.data / "painters", study.data / "seasons", shipped.key
    head = {"system": "`painters`, on other photos"}
    study.publish("painters", [*rows, study.row(head, key, on_other_photos, study, shipped)])


def calm(study: Study) -> None:
    """The deviation of the outputs' 32x32 squares, in levels, where the photo's is under 3."""
    folders = study.splits("painters", [*PAINTERS, "photo"])
    photos = Pictures.load(folders[1]["photo"], SIZE, MOST_TEST).values
    plain = 127.5 * block_deviations(photos) < 3
    rows: list[Row] = [{"pictures of": "the painter: the calmest square, median of 100"}]
    for name, label in PAINTERS.items():
        real = Pictures.load(folders[0][name], SIZE, 100).values
        rows[0][label] = f"{127.5 * block_deviations(real).amin(1).median():.1f}"
    models = {"release 0.2": study.earlier, "`painters`": SHIPPED / "painters"}
    for title, run in models.items():
        if run:
            rows.append(
                {"pictures of": f"{title}: mean, 95th percentile and most of {plain.sum()}"}
            )
            for name, label in PAINTERS.items():
                made = 127.5 * block_deviations(trained(run).system(photos, "photo", name))[plain]
                rows[-1][label] = f"{made.mean():.1f}, {made.quantile(0.95):.1f}, {made.max():.1f}"
    study.publish("calm", rows)


def on_other_photos(study: Study, entry: Entry) -> Row:
    """Yosemite in summer: photos from a set that played no part in training."""
    judge = copy.copy(study.grey("painters"))
    photos = Pictures.load(study.data / "seasons/test/summer", SIZE, MOST_TEST).values
    judge.test, judge.inputs = {"photo": photos}, {"photo": judge.extract(photos)}
    return judge.score(entry.system, [("photo", target) for target in PAINTERS])


def subject(study: Study, name: str, side: int | None = 512) -> Image.Image:
    """A photo of people, animals or buildings, or its middle square at up to `side` pixels."""
    photo = read_picture(study.data / "subjects" / f"{name}.png")
    return ImageOps.fit(photo, (min(*photo.size, side),) * 2) if side else photo


def labelled_grid(
    columns: Mapping[str, Sequence[Image.Image | None]], side: int = 384
) -> Image.Image:
    cell, top, rows = side + 4, 36, max(map(len, columns.values()))
    image = Image.new("RGB", (cell * len(columns), top + cell * rows), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(24)
    for column, (label, pictures) in enumerate(columns.items()):
        draw.text((cell * (column + 0.5), top / 2), label, "black", font, "mm")
        for row, picture in enumerate(pictures):
            if picture:
                shown = picture.resize((side, side), Image.Resampling.LANCZOS)
                image.paste(shown, (cell * column + 2, top + cell * row))
    return image


def figure(study: Study) -> None:
    """The README's picture."""
    photos, translator = [subject(study, n) for n in SHOWN], imagetrans.Translator("painters")
    columns = {label: [translator(p, name) for p in photos] for name, label in PAINTERS.items()}
    labelled_grid({"photo": photos} | columns).save(study.picture_path("images.jpg"), quality=85)
