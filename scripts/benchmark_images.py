"""Time imagetrans beside plain loops over the same networks, in turns, on the CPU.

python scripts/benchmark_images.py --page docs/speed.md
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import torch
from timing import Command, Row, Work, compare

import imagetrans
from imagetrans.data.pictures import find_pictures, read_picture, write_picture
from imagetrans.data.synthetic import write_synthetic
from imagetrans.data.tensors import square, to_image
from imagetrans.inference.translator import translate_image
from imagetrans.methods import spec_of
from imagetrans.runs import Run
from imagetrans.settings import AdaptConfig, Runtime
from imagetrans.training.loop import Trainer
from imagetrans.training.reference import PlainLoop
from imagetrans.training.start import PhaseOne
from transmetrics.tables import markdown_table, replace_table

REPEATS = 4  # steps in one timing
# label -> method, preset, phase II
STEPS = {
    "CD-GAN step": ("cdgan", "paper-cpu", False),
    "OST phase I step, digits": ("ost", "paper-digits-cpu", False),
    "OST phase II step, digits": ("ost", "paper-digits-cpu", True),
    "OST phase I step, scenes": ("ost", "paper-cpu", False),
    "OST phase II step, scenes": ("ost", "paper-cpu", True),
}


def repeated(work: Work, times: int) -> Work:
    return lambda: [work() for _ in range(times)]


def step_row(label: str, rounds: int) -> Row:
    method, preset, second = STEPS[label]
    config = spec_of(method).preset(preset)
    if method == "ost":
        config = replace(config, pool=0)  # type: ignore[call-arg]
    if second:
        config = replace(config, batch=config.adapt_batch)  # type: ignore[attr-defined]
    domains = list("abcd") if method == "cdgan" else ["b"]
    run = Run(method, config, domains, "", "", AdaptConfig() if second else None, 1)
    shape = (32, 3, config.load_size, config.load_size)
    data = [torch.randint(256, shape, dtype=torch.uint8) for _ in range(len(domains) + second)]
    ours = Trainer(run.build(), data, Runtime(device="cpu")).advance
    plain = PlainLoop(run.build(), data).advance
    ours(), plain()  # making the optimisers' state is not part of a step
    pair = [repeated(work, REPEATS) for work in (ours, plain)]
    return compare(f"{label}, {REPEATS} times", "plain loop", pair, rounds)


def each_row(folder: Path, preset: str, rounds: int, steps: int | None = None) -> Row:
    target, source = folder / "digits/train/gold", folder / "digits/train/street"
    run = imagetrans.train("ost", target, folder / preset, preset=preset, steps=2, quiet=True)
    first, pictures = PhaseOne(run, {"steps": steps}), list(find_pictures(source))

    def together() -> None:
        imagetrans.adapt_each(run, source, folder / "each", steps=steps, quiet=True, device="cpu")

    def separately() -> None:
        # Only the work itself: the run is loaded once, and no checkpoints are written.
        for path in pictures:
            image, method = read_picture(path), first.start(1)[1]
            data = [first.target, square(image, first.config.load_size)[None]]
            repeated(Trainer(method, data, Runtime(device="cpu")).advance, first.config.steps)()
            result = translate_image(method, image, torch.ones(1, 1))
            write_picture(result, folder / "separately" / path.name)

    label = f"`adapt --each`, {len(pictures)} digits, `{preset}`, {first.config.steps} steps"
    return compare(label, "separate adaptations", [together, separately], rounds)


def translate_rows(folder: Path, rounds: int) -> list[Row]:
    """The shipped model: its own time on a megapixel, then whole commands on larger pictures."""

    def picture(width: int, height: int) -> Path:
        noise = to_image(torch.randint(256, (3, height // 8, width // 8), dtype=torch.uint8))
        write_picture(noise.resize((width, height)), path := folder / f"{width}.jpg")
        return path

    def command(path: Path, *more: object) -> Command:
        options = "--to", "vangogh", "--device", "cpu", "--out", folder / "out", *more
        return Command(sys.executable, "-m", "imagetrans", "translate", "painters", path, *options)

    def call(stroke_scale: float | None) -> Work:
        options = {"to": "vangogh", "device": "cpu", "stroke_scale": stroke_scale}
        return lambda: imagetrans.translate("painters", small, folder / "out", **options)  # type: ignore[arg-type]

    small, large = picture(1152, 864), picture(4000, 3000)
    fine = "`--stroke-scale 1`"
    return [
        compare(
            "`translate`, 1 megapixel, start-up aside", fine, [call(None), call(1)], 3 * rounds
        ),
        compare(
            "`translate`, 12 megapixels",
            fine,
            [command(large), command(large, "--stroke-scale", 1)],
            rounds,
        ),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["steps", "each", "translate"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--rounds", type=int, default=9, help="a third as many for slow rows")
    parser.add_argument("--page", type=Path, help="the page whose `image-speed` table to replace")
    args = parser.parse_args()
    rows, few = [], max(1, args.rounds // 3)
    if "steps" in args.only:
        rows += [step_row(label, args.rounds) for label in STEPS]
    with tempfile.TemporaryDirectory() as name:
        write_synthetic(folder := Path(name), train=100, test=0)
        if "each" in args.only:
            rows.append(each_row(folder, "digits-cpu", few))
            rows.append(each_row(folder, "paper-digits-cpu", few, steps=5))
        if "translate" in args.only:
            rows += translate_rows(folder, few)
    print(table := markdown_table(rows))
    if args.page:
        replace_table(args.page, "image-speed", table)


if __name__ == "__main__":
    main()
