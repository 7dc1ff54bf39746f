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
from imagetrans.config import AdaptConfig, Runtime
from imagetrans.pictures import find_pictures, read_picture, write_picture
from imagetrans.presets import preset_config
from imagetrans.reference import PlainLoop
from imagetrans.runs import Run
from imagetrans.synthetic import write_synthetic
from imagetrans.tensors import square, to_image
from imagetrans.trainer import Trainer
from imagetrans.training import PhaseOne
from imagetrans.translator import translate_image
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
    config = preset_config(method, preset)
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
        imagetrans.adapt_each(run, source, folder / "out", steps=steps, quiet=True, device="cpu")

    def separately() -> None:
        # Only the work itself: the run is loaded once, and no checkpoints are written.
        for path in pictures:
            image, method = read_picture(path), first.start(1)[1]
            data = [first.target, square(image, first.config.load_size)[None]]
            repeated(Trainer(method, data, Runtime(device="cpu")).advance, first.config.steps)()
            result = translate_image(method, image, torch.ones(1, 1))
            write_picture(result, folder / "out" / path.name)

    label = f"`adapt --each`, {len(pictures)} digits, `{preset}`, {first.config.steps} steps"
    return compare(label, "separate adaptations", [together, separately], rounds)


def translate_rows(folder: Path, rounds: int) -> list[Row]:
    """Whole commands, with the default CD-GAN."""
    run = imagetrans.train("cdgan", folder / "seasons/train", folder / "run", steps=1, quiet=True)

    def command(count: int, width: int, height: int) -> Command:
        inputs = folder / f"{count}-{width}"
        for index in range(count):
            noise = torch.randint(256, (3, height, width), dtype=torch.uint8)
            write_picture(to_image(noise), inputs / f"{index}.jpg")
        options = "--to", "winter", "--device", "cpu", "--out", folder / "out"
        return Command(sys.executable, "-m", "imagetrans", "translate", run, inputs, *options)

    many, few = command(250, 256, 256), command(25, 256, 256)
    large, small = command(1, 6000, 4000), command(1, 1900, 1265)
    return [
        compare("`translate`, 250 pictures of 256×256", "25 pictures", [many, few], rounds),
        compare("`translate`, 6000×4000", "a tenth of the pixels", [large, small], rounds),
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
