"""Grids of pictures, and the page that shows them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import torch
from jinja2 import Environment, PackageLoader
from PIL import Image
from torch import Tensor

from imagetrans.data.tensors import from_unit, to_image


@dataclass(frozen=True)
class Figure:
    """One grid of a gallery."""

    heading: str
    source: str  # relative to the page
    rows: list[str]  # a caption for each row of the grid


def grid(rows: Sequence[Tensor]) -> Image.Image:
    """One line of pictures for each (N, 3, H, W) batch, with white between them."""
    cells = torch.nn.functional.pad(torch.stack(list(rows)), (1, 1, 1, 1), value=1)
    return to_image(from_unit(cells.permute(2, 0, 3, 1, 4).flatten(3).flatten(1, 2)))


def gallery(title: str, figures: Sequence[Figure]) -> bytes:
    """The page, as the bytes of an HTML file."""
    pages = Environment(loader=PackageLoader("imagetrans.output", "templates"), autoescape=True)
    page = pages.get_template("gallery.html.j2").render(title=title, figures=figures)
    return page.encode(errors="replace")


def gallery_files(page: Path, title: str) -> set[Path]:
    """`page` and the grids that it shows, if it is a gallery with this title; otherwise none."""
    content = page.read_bytes() if page.is_file() else b""
    if not content.startswith(gallery(title, []).partition(b"</h1>")[0]):
        return set()
    sources = re.findall(rb'<img src="([\w.-]+)"', content)
    return {page, *(page.with_name(source.decode()) for source in sources)}
