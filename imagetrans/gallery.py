"""Grids of pictures, and the page that shows them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from jinja2 import Environment, PackageLoader
from PIL import Image
from torch import Tensor

from imagetrans.files import write_atomically
from imagetrans.tensors import from_unit, to_image


@dataclass(frozen=True)
class Figure:
    heading: str
    source: str  # relative to the page
    rows: list[str]  # a caption for each row of the grid


def grid(rows: Sequence[Tensor]) -> Image.Image:
    """One line of pictures for each (N, 3, H, W) batch, with white between them."""
    cells = torch.nn.functional.pad(torch.stack(list(rows)), (1, 1, 1, 1), value=1)
    return to_image(from_unit(cells.permute(2, 0, 3, 1, 4).flatten(3).flatten(1, 2)))


def write_gallery(path: Path, title: str, figures: Sequence[Figure]) -> None:
    pages = Environment(loader=PackageLoader("imagetrans", "templates"), autoescape=True)
    page = pages.get_template("gallery.html.j2").render(title=title, figures=figures)
    write_atomically(path, page.encode(errors="replace"))
