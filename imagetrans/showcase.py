"""The demo: both methods on synthetic pictures."""

from pathlib import Path
from typing import Any

import torch

from imagetrans.data.datasets import decode
from imagetrans.data.pictures import StrPath, encode_picture, find_pictures, is_hidden
from imagetrans.data.synthetic import SIZE, synthetic_pictures
from imagetrans.data.tensors import to_unit
from imagetrans.errors import ImagetransError
from imagetrans.output.gallery import Figure, gallery, gallery_files, grid
from imagetrans.output.ownership import ADVICE, Writer, holds_only, locked
from imagetrans.runs import load_method, run_in
from imagetrans.training.start import adapt, train

TITLE = "imagetrans on synthetic test pictures"
RUNS = ("cdgan", "ost", "ost-adapted")
# run -> its test pictures, every how many of them to show, and a heading
SHOWN = {
    "cdgan": ("seasons/test", 3, "CD-GAN: one model, every season to every other"),
    "ost-adapted": ("digits/test/street", 1, "OST: street digits, from one example"),
}


def demo(
    out: StrPath = "imagetrans-demo",
    steps: int = 300,
    quiet: bool = False,
    overwrite: bool = False,
) -> Path:
    """Train CD-GAN and OST for `steps` each, and return the gallery's path."""
    out, writer = Path(out), Writer("demo", overwrite)
    data, page = out / "data", out / "index.html"
    pictures = {data / name: image for name, image in synthetic_pictures()}
    shown_before = gallery_files(page, TITLE)
    writer.check([page, *(out / f"{run}.png" for run in SHOWN)], shown_before.__contains__)
    writer.check(pictures, lambda path: holds_only(path, pictures[path]))
    for name in RUNS:
        if not (overwrite or is_free_or_demo(out / name)):
            raise ImagetransError(f"{out / name} is not a run of `imagetrans demo`; {ADVICE}")
    with locked(out):
        for path, image in pictures.items():
            writer.write(path, encode_picture(image, path))
        # The run folders are the demo's own, so other --steps may replace them.
        common: dict[str, Any] = {"quiet": quiet, "overwrite": True}
        small = {**common, "size": SIZE, "steps": steps}
        train("cdgan", data / "seasons/train", out / "cdgan", preset="cpu", **small)
        train("ost", data / "digits/train/gold", out / "ost", preset="digits-cpu", **small)
        example = min(find_pictures(data / "digits/train/street"))
        adapt(out / "ost", example, out / "ost-adapted", **common)
        figures = []
        for run, (folder, stride, heading) in SHOWN.items():
            pixels, _ = decode(list(find_pictures(data / folder))[::stride], SIZE)
            with torch.no_grad():
                rows = load_method(out / run)[1].samples(to_unit(pixels))
            path = out / f"{run}.png"
            writer.write(path, encode_picture(grid(list(rows.values())), path))
            figures.append(Figure(heading, path.name, list(rows)))
        writer.write(page, gallery(TITLE, figures))
    return page


def is_free_or_demo(folder: Path) -> bool:
    """Whether a folder is empty, or holds a run on the demo's data, wherever that has moved."""
    if run := run_in(folder):
        ours = Path(run.data).match("data/seasons/train") and "autumn" in run.domains
        ours = ours or Path(run.data).match("data/digits/train/gold")
        return ours and run.config.size == SIZE and (folder.parent / "data").is_dir()
    return not folder.exists() or all(map(is_hidden, folder.iterdir()))
