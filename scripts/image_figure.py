"""Draw docs/img/images.jpg from the first test pictures and the runs of image_results.py.

python scripts/image_figure.py --data data --runs runs/images --out docs/img/images.jpg
"""

import argparse
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from imagetrans import Translator
from imagetrans.pictures import find_pictures, read_picture

PAINTERS = {"cezanne": "Cezanne", "monet": "Monet", "ukiyoe": "ukiyo-e", "vangogh": "Van Gogh"}
LABELS, WIDTH, HEADING = 110, 1200, 36  # pixels
Rows = dict[str, list[Image.Image]]


def first(folder: Path, count: int) -> list[Image.Image]:
    return [read_picture(path) for path in list(find_pictures(folder))[:count]]


def panel(heading: str, rows: Rows) -> Image.Image:
    cell = WIDTH // len(next(iter(rows.values())))
    image = Image.new("RGB", (LABELS + WIDTH, HEADING + cell * len(rows)), "white")
    draw = ImageDraw.Draw(image)
    draw.text((LABELS, HEADING - 8), heading, "black", ImageFont.load_default(19), "ls")
    for row, (label, pictures) in enumerate(rows.items()):
        top = HEADING + row * cell
        draw.text((LABELS - 8, top + cell // 2), label, "black", ImageFont.load_default(16), "rm")
        for column, picture in enumerate(pictures):
            shown = picture.resize((cell - 2, cell - 2), Image.Resampling.LANCZOS)
            image.paste(shown, (LABELS + column * cell, top))
    return image


def panels(data: Path, runs: Path) -> list[Image.Image]:
    paintings = [p for name in PAINTERS for p in first(data / "painters/test" / name, 3)]
    cdgan = Translator(runs / "cdgan-cpu")
    painted = {
        f"to {label}": [cdgan(picture, name, size=96) for picture in paintings]
        for name, label in PAINTERS.items()
    }
    digits: Rows = {}
    for source, target in (("svhn", "mnist"), ("mnist", "svhn")):
        inputs = [p for d in range(10) for p in first(data / f"digits/test/{source}/{d}", 2)]
        digits[source.upper()] = inputs
        digits[f"to {target.upper()}"] = [*map(Translator(runs / f"ost-{target}-adapted"), inputs)]
    return [
        panel("CD-GAN: one model for four painters", {"input": paintings} | painted),
        panel("OST: one example of the source domain, and no labels", digits),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("--data", "--runs", "--out"):
        parser.add_argument(name, type=Path, required=True)
    args = parser.parse_args()
    top, bottom = panels(args.data, args.runs)
    figure = Image.new("RGB", (top.width, top.height + bottom.height))
    figure.paste(top)
    figure.paste(bottom, (0, top.height))
    figure.save(args.out, quality=88)


if __name__ == "__main__":
    main()
