"""Time imagetrans beside plain loops over the same networks, interleaved, on random pictures.

Prints the median ratio of times, its range over the rounds, and peak memory, on the CPU.
"""

import argparse
import platform
import statistics
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import torch
from torch.profiler import ProfilerActivity, profile

import imagetrans
from imagetrans.config import AdaptConfig, Runtime
from imagetrans.pictures import find_pictures, read_picture, write_picture
from imagetrans.presets import preset_config
from imagetrans.reference import PlainLoop
from imagetrans.runs import Run
from imagetrans.synthetic import write_synthetic
from imagetrans.tensors import square
from imagetrans.trainer import Trainer
from imagetrans.training import PhaseOne
from imagetrans.translator import translate_image
from transmetrics.tables import markdown_table

Work = Callable[[], object]
# label -> method, preset, phase II
STEPS = {
    "CD-GAN step": ("cdgan", "paper-cpu", False),
    "OST phase I step, digits": ("ost", "paper-digits-cpu", False),
    "OST phase II step, digits": ("ost", "paper-digits-cpu", True),
    "OST phase I step, scenes": ("ost", "paper-cpu", False),
    "OST phase II step, scenes": ("ost", "paper-cpu", True),
}


def seconds(work: Work, repeats: int) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def peak_megabytes(work: Work) -> float:
    """The most that torch's tensors grow by during the work."""
    with profile(activities=[ProfilerActivity.CPU], profile_memory=True) as trace:
        work()
    events = trace.profiler.kineto_results.events()  # type: ignore[union-attr]
    changes = sorted((e.start_ns(), e.nbytes()) for e in events if e.name() == "[memory]")
    return float(torch.tensor([size for _, size in changes]).cumsum(0).max()) / 2**20


def compare(label: str, ours: Work, plain: Work, rounds: int, repeats: int) -> dict[str, object]:
    pairs = [(seconds(ours, repeats), seconds(plain, repeats)) for _ in range(rounds)]
    ratios = [a / b for a, b in pairs]
    return {
        "measure": label,
        "ours, ms": 1000 * statistics.median(a for a, _ in pairs),
        "plain, ms": 1000 * statistics.median(b for _, b in pairs),
        "ratio": f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
    }


def step_row(label: str, rounds: int, compile: bool) -> dict[str, object]:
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
    ours = Trainer(run.build(), data, Runtime(device="cpu", compile=compile)).advance
    plain = PlainLoop(run.build(), data).advance
    seconds(ours, 3), seconds(plain, 3)
    memory = f"{peak_megabytes(ours):.0f} / {peak_megabytes(plain):.0f}"
    return compare(label, ours, plain, rounds, 4) | {"peak MB": memory}


def each_row(preset: str, rounds: int, count: int, steps: int | None) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_synthetic(folder, train=count, test=0)
        target, source = folder / "digits/train/gold", folder / "digits/train/street"
        run = imagetrans.train("ost", target, folder / "run", preset=preset, steps=2, quiet=True)
        first = PhaseOne(run, {"steps": steps})
        pictures = list(find_pictures(source))

        def together() -> None:
            imagetrans.adapt_each(
                run, source, folder / "out", steps=steps, quiet=True, device="cpu"
            )

        def separately() -> None:
            # Only the work itself: the run is loaded once, and no checkpoints are written.
            for path in pictures:
                image = read_picture(path)
                method = first.start(1)[1]
                data = [first.target, square(image, first.config.load_size)[None]]
                trainer = Trainer(method, data, Runtime(device="cpu"))
                seconds(trainer.advance, first.config.steps)
                result = translate_image(method, image, torch.ones(1, 1))
                write_picture(result, folder / "out" / path.name)

        label = f"`adapt --each`, {count} digits, `{preset}`, {first.config.steps} steps"
        return compare(label, together, separately, rounds, 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["steps", "each"])
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--pictures", type=int, default=100)
    parser.add_argument("--compile", action="store_true", help="compile our side of the steps")
    args = parser.parse_args()
    rows = []
    if args.only != "each":
        rows += [step_row(label, args.rounds, args.compile) for label in STEPS]
    if args.only != "steps":
        rounds = min(args.rounds, 3)
        rows.append(each_row("digits-cpu", rounds, args.pictures, None))
        rows.append(each_row("paper-digits-cpu", rounds, args.pictures, 5))
    print(markdown_table(rows, {"ours, ms": ",.0f", "plain, ms": ",.0f"}))
    print(f"\n{platform.machine()}, {torch.get_num_threads()} threads, torch {torch.__version__}")


if __name__ == "__main__":
    main()
