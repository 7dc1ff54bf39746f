"""Synthetic pictures for the demo and for tests."""

import random
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter, ImageFont

from imagetrans.data.pictures import write_picture

Colour = tuple[int, int, int]
# sky, sun, far hills, ground, trees
SEASONS: dict[str, tuple[Colour, ...]] = {
    "summer": ((110, 180, 250), (255, 240, 120), (70, 150, 90), (110, 200, 70), (20, 90, 40)),
    "autumn": ((250, 190, 140), (255, 250, 200), (170, 100, 60), (210, 150, 50), (140, 40, 20)),
    "winter": ((170, 180, 205), (250, 250, 250), (130, 145, 175), (235, 240, 250), (50, 65, 90)),
}
SIZE, FINE = 32, 128  # drawn large, then shrunk for smooth edges


def landscape(season: str, chance: random.Random) -> Image.Image:
    sky, sun, hills, ground, trees = (
        tuple(value + chance.randint(-10, 5) for value in colour) for colour in SEASONS[season]
    )
    image = Image.new("RGB", (FINE, FINE), sky)
    draw = ImageDraw.Draw(image)
    draw.circle((chance.randint(15, 113), chance.randint(12, 36)), chance.randint(8, 14), sun)
    for colour, low, high in ((hills, 40, 75), (ground, 78, 100)):
        ridge = [(x, chance.randint(low, high)) for x in range(0, FINE + 1, 32)]
        draw.polygon([*ridge, (FINE, FINE), (0, FINE)], colour)
    for _ in range(chance.randint(1, 3)):
        x, y, half = chance.randint(10, 118), chance.randint(100, 124), chance.randint(8, 14)
        draw.polygon([(x - half, y), (x + half, y), (x, y - 3 * half)], trees)
    return image.resize((SIZE, SIZE), Image.Resampling.LANCZOS)


def digit(value: int, street: bool, chance: random.Random) -> Image.Image:
    """Gold on navy and upright, or from the `street`: any colour, tilted, soft and crowded."""
    ink, paper = (255, 215, 90), (15, 25, 70)
    if street:
        dark, light = (
            (chance.randint(*span), chance.randint(*span), chance.randint(*span))
            for span in ((0, 90), (150, 255))
        )
        ink, paper = chance.sample([dark, light], 2)
    image = Image.new("RGB", (FINE, FINE), paper)
    draw, font = ImageDraw.Draw(image), ImageFont.load_default(chance.randint(104, 116))
    weight = chance.randint(1, 3) if street else chance.randint(3, 5)
    beside = [(x, chance.randrange(10)) for x in (-6, 134) if street and chance.random() < 0.5]
    for x, number in [(64, value), *beside]:
        draw.text((x, 64), str(number), ink, font, "mm", stroke_width=weight)
    if street:
        image = image.rotate(chance.uniform(-12, 12), fillcolor=paper)
        image = image.filter(ImageFilter.GaussianBlur(chance.uniform(0, 4)))
    return image.resize((SIZE, SIZE), Image.Resampling.LANCZOS)


def synthetic_pictures(train: int = 60, test: int = 10) -> Iterator[tuple[Path, Image.Image]]:
    """Pictures with their names, in seasons/SPLIT/SEASON/ and digits/SPLIT/{gold,street}/DIGIT/."""
    chance = random.Random(0)
    for split, count in (("train", train), ("test", test)):
        for index in range(count):
            name, value = f"{index:03}.png", index % 10
            for season in SEASONS:
                yield Path("seasons", split, season, name), landscape(season, chance)
            for domain in ("gold", "street"):
                path = Path("digits", split, domain, str(value), name)
                yield path, digit(value, domain == "street", chance)


def write_synthetic(out: Path, train: int = 60, test: int = 10) -> None:
    for name, image in synthetic_pictures(train, test):
        write_picture(image, out / name)
