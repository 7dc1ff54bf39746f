"""CD-GAN on four painters and photos: the shipped model, its table and its pictures."""

import copy
from pathlib import Path

import torch
from PIL import Image, ImageDraw, ImageFont
from study import UNCHANGED, Entry, Row, Study, cost, folder_digest, trained
from torch import Tensor

import imagetrans
from imagetrans.data.pictures import find_pictures, read_picture
from imagetrans.evaluation import tricks
from imagetrans.evaluation.evaluator import Pictures
from imagetrans.evaluation.grey import MOST_TEST, SIZE
from imagetrans.runs import SHIPPED

PAINTERS = {"monet": "Monet", "vangogh": "Van Gogh", "cezanne": "Cezanne", "ukiyoe": "ukiyo-e"}
VALIDATION = 25  # the last training photos; settings were chosen on them
FROM_PHOTOS: Row = {"domains": ("photo", *PAINTERS), "focus": 0.6}
# After the default run, the shipped model first learns bolder strokes, then to keep more content.
LATER_STAGES: list[Row] = [
    {"steps": 9000, "simplify": 1.4, "lr": 3e-4, "muon": 0.004},
    {"steps": 2000, "simplify": 1.3, "lr": 1.5e-4, "muon": 0.002, "content": 0.15},
]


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


def default_run(study: Study) -> Path:
    return study.train("cdgan", training_set(study), "texture")


def ship(study: Study) -> None:
    """Train the shipped model. Each stage starts from the one before."""
    runs = [default_run(study)]
    for stage in LATER_STAGES:
        settings = FROM_PHOTOS | stage
        runs.append(study.train("cdgan", training_set(study), "texture", runs[-1], **settings))
    print(imagetrans.export(runs[-1], study.runs / "painters"), cost(*runs))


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


def painters(study: Study) -> None:
    default, shipped = default_run(study), trained(SHIPPED / "painters")
    entries = {
        "unchanged input": UNCHANGED,
        "tint": tint(study, "painters"),
        "`train cdgan`": trained(default),
        "`painters`": shipped,
    }
    rows = [grey_row(study, {"system": name}, e, *PAINTERS) for name, e in entries.items()]
    rows[2] |= cost(default)
    rows += [
        grey_row(study, {"system": f"`painters`, to {label} only"}, shipped, name)
        for name, label in PAINTERS.items()
    ]
    key = "other photos", study.data / "painters", study.data / "seasons", shipped.key
    head = {"system": "`painters`, on other photos"}
    study.publish("painters", [*rows, study.row(head, key, on_other_photos, study, shipped)])


def on_other_photos(study: Study, entry: Entry) -> Row:
    """Yosemite in summer: photos from a set that played no part in training."""
    judge = copy.copy(study.grey("painters"))
    photos = Pictures.load(study.data / "seasons/test/summer", SIZE, MOST_TEST).values
    judge.test, judge.inputs = {"photo": photos}, {"photo": judge.extract(photos)}
    return judge.score(entry.system, [("photo", target) for target in PAINTERS])


def figure(study: Study) -> None:
    """The README's picture: the first test photos, at their own size."""
    photos = [read_picture(p) for p in list(find_pictures(study.data / "painters/test/photo"))[:4]]
    translator, cell, top = imagetrans.Translator("painters"), SIZE + 2, 30
    columns = {"photo": photos}
    columns |= {label: [translator(p, name) for p in photos] for name, label in PAINTERS.items()}
    image = Image.new("RGB", (cell * len(columns), top + cell * len(photos)), "white")
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(20)
    for column, (label, pictures) in enumerate(columns.items()):
        draw.text((cell * (column + 0.5), top / 2), label, "black", font, "mm")
        for row, picture in enumerate(pictures):
            image.paste(picture, (cell * column + 1, top + cell * row))
    image.save(study.picture_path("images.jpg"), quality=88)
