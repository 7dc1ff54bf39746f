"""The demo: both methods on synthetic pictures."""

from pathlib import Path
from typing import Any

import torch

from imagetrans.datasets import decode
from imagetrans.gallery import Figure, grid, write_gallery
from imagetrans.pictures import StrPath, find_pictures, write_picture
from imagetrans.runs import load_method
from imagetrans.synthetic import SIZE, write_synthetic
from imagetrans.tensors import to_unit
from imagetrans.training import adapt, train


def demo(out: StrPath = "imagetrans-demo", steps: int = 300, quiet: bool = False) -> Path:
    """Train CD-GAN and OST for `steps` each, and return the gallery's path."""
    out = Path(out)
    write_synthetic(out / "data")
    seasons, digits = out / "data" / "seasons", out / "data" / "digits"
    common: dict[str, Any] = {"size": SIZE, "steps": steps, "quiet": quiet}
    train("cdgan", seasons / "train", out / "cdgan", preset="cpu", **common)
    train("ost", digits / "train" / "gold", out / "ost", preset="digits-cpu", **common)
    example = min(find_pictures(digits / "train" / "street"))
    adapt(out / "ost", example, out / "ost-adapted", quiet=quiet)
    figures = []
    for run, folder, stride, heading in (
        ("cdgan", seasons / "test", 3, "CD-GAN: one model, every season to every other"),
        ("ost-adapted", digits / "test" / "street", 1, "OST: street digits, from one example"),
    ):
        pixels, _ = decode(list(find_pictures(folder))[::stride], SIZE)
        with torch.no_grad():
            rows = load_method(out / run)[1].samples(to_unit(pixels))
        write_picture(grid(list(rows.values())), out / f"{run}.png")
        figures.append(Figure(heading, f"{run}.png", list(rows)))
    write_gallery(out / "index.html", "imagetrans on synthetic test pictures", figures)
    return out / "index.html"
