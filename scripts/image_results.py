"""Train, score and write the tables of docs/image-results.md.

    python scripts/image_results.py digits ost-claims --data data --runs runs/images

DATA holds digits/, painters/, seasons/ and facades/, each with train/ and test/. Finished runs
and scored rows are kept in RUNS, so the same command carries on after a stop.
"""

import argparse
import copy
import json
import random
import time
from collections.abc import Callable
from dataclasses import asdict
from functools import cache
from itertools import combinations, permutations
from pathlib import Path
from typing import Any

import torch
from PIL import Image
from sklearn.datasets import load_digits
from torch import Tensor

import imagetrans
from imagetrans.config import Runtime
from imagetrans.datasets import decode
from imagetrans.each import adapt_many
from imagetrans.errors import ImagetransError
from imagetrans.evaluation import FORMATS, Evaluator, Pictures, system_of, unchanged
from imagetrans.files import write_atomically
from imagetrans.gallery import grid
from imagetrans.pictures import find_pictures
from imagetrans.presets import preset_config
from imagetrans.runs import load_method, read_run
from imagetrans.synthetic import digit
from imagetrans.tensors import square, to_unit
from imagetrans.training import PhaseOne
from transmetrics.intervals import Estimate
from transmetrics.tables import markdown_table, replace_table

System = Callable[[Tensor, str, str], Tensor]
Row = dict[str, Any]
DIGITS = (("svhn", "mnist"), ("mnist", "svhn"))
PAINTERS = ("cezanne", "monet", "ukiyoe", "vangogh")
SCENES = (
    ("painters", "photo", "monet"),
    ("painters", "monet", "photo"),
    ("seasons", "summer", "winter"),
    ("seasons", "winter", "summer"),
    ("facades", "labels", "photo"),
    ("facades", "photo", "labels"),
)
OST_ABLATIONS: dict[str, Row] = {
    "OST, full": {},
    "no augmentation": {"augment": False},
    "no cycle": {"cycle": "none"},
    "no selective backpropagation": {"shared": "all"},
    "shared layers frozen": {"shared": "frozen"},
    "two-way cycle": {"cycle": "two-way"},
}
BARE = {"reconstruction": 0.0, "latent": 0.0, "classification": 0.0}
CDGAN_ABLATIONS: dict[str, Row] = {
    "GAN + cycle": BARE,
    "+ reconstruction": BARE | {"reconstruction": 10.0},
    "+ latent consistency": BARE | {"latent": 0.1},
    "+ classification": BARE | {"classification": 0.1},
    "all losses, depth 1": {},
    "all losses, depth 4": {"share": 4},
}


class Study:
    def __init__(self, args: argparse.Namespace) -> None:
        self.data, self.runs, self.docs = args.data, args.runs, args.docs
        self.seed, self.scale, self.shots = args.seed, args.scale, args.shots
        self.evaluator = cache(self.make_evaluator)

    def make_evaluator(self, name: str, size: int, *directions: tuple[str, str]) -> Evaluator:
        domains = list(dict.fromkeys(domain for pair in directions for domain in pair))
        train, test = ({d: self.data / name / s / d for d in domains} for s in ("train", "test"))
        # Two scene domains are told apart quickly, and their tables show distances only.
        steps = 800 if name == "digits" or len(domains) > 2 else 10
        return Evaluator(train, test, list(directions), size, judge_steps=steps)

    def train(self, name: str, method: str, data: str, preset: str, **settings: Any) -> Path:
        steps = settings.pop("steps", preset_config(method, preset).steps)
        settings |= {"steps": max(1, round(steps * self.scale)), "seed": self.seed, "quiet": True}
        folder, started = self.runs / name, time.process_time()
        if not (folder / "cpu-seconds").exists():
            imagetrans.train(
                method, self.data / data, folder, preset=preset, save_every=1000, **settings
            )
            write_atomically(folder / "cpu-seconds", b"%f" % (time.process_time() - started))
        return folder

    def row(self, key: str, measure: Callable[[], Row]) -> Row:
        """Measure once, and keep the figures."""
        path = self.runs / "rows" / f"{key}.json"
        if not path.exists():
            write_atomically(path, json.dumps(measure(), default=asdict).encode())
            print(key, path.read_text(), flush=True)
        stored = json.loads(path.read_text())
        return {k: Estimate(**v) if isinstance(v, dict) else v for k, v in stored.items()}

    def publish(self, name: str, rows: list[Row]) -> None:
        table = markdown_table(rows, FORMATS | {"minutes": ".1f", "parameters": ",", "steps": ","})
        print(table, flush=True)
        if self.docs:
            replace_table(self.docs / "image-results.md", name, table)

    def picture(self, name: str, rows: list[Tensor], zoom: int = 1) -> None:
        image = grid(rows)
        image = image.resize((image.width * zoom, image.height * zoom), Image.Resampling.NEAREST)
        folder = self.docs / "img" if self.docs else self.runs
        image.save(folder / name, quality=92, subsampling=0)


def cost(*runs: Path) -> Row:
    return {
        "steps": sum(read_run(run).config.steps for run in runs),
        "minutes": sum(float((run / "cpu-seconds").read_text()) for run in runs) / 60,
        "parameters": sum(p.numel() for run in runs for p in load_method(run)[1].parameters()),
    }


def trained(run: Path) -> System:
    return system_of(load_method(run)[1])


def palette_alone(run: Path) -> System:
    palette = load_method(run)[1].get_submodule("palette")
    return lambda pictures, source, target: palette(pictures)


def one_shot(run: Path, others: Tensor | None = None, **settings: Any) -> System:
    """A separate phase II for every picture, on it and on its row of `others`."""

    def system(pictures: Tensor, source: str, target: str) -> Tensor:
        first = PhaseOne(run, settings)
        side = (first.config.load_size,) * 2
        loaded = torch.nn.functional.interpolate(pictures, side, mode="bicubic").clamp(-1, 1)
        examples = ((loaded + 1) * 127.5).round().byte()[:, None]
        if others is not None:
            examples = torch.cat([examples, others], 1)
        outputs = []
        for picture, method in zip(pictures, adapt_many(first, examples, Runtime()), strict=True):
            if isinstance(method, ImagetransError):
                raise method
            outputs.append(system_of(method)(picture[None], source, target))
        return torch.cat(outputs)

    return system


def add_row(
    study: Study, rows: list[Row], head: Row, measure: Callable[..., Row], *args: Any
) -> None:
    key = " ".join(map(str, head.values())).replace("→", "to")
    rows.append(head | study.row(key, lambda: measure(*args)))


def digits(study: Study) -> None:
    """The default method, on every test picture."""
    rows: list[Row] = []
    shown = []
    for source, target in DIGITS:
        run = study.train(f"ost-{target}", "ost", f"digits/train/{target}", "digits-cpu")
        evaluator = study.evaluator("digits", 32, (source, target))
        print(target, "judge", evaluator.judge_accuracy, cost(run))
        example = min(find_pictures(study.data / "digits/train" / source))
        started = time.perf_counter()
        adapted = imagetrans.adapt(run, example, f"{run}-adapted", seed=study.seed, quiet=True)
        print(f"adapt took {time.perf_counter() - started:.1f} s")
        systems = {
            "unchanged input": unchanged,
            "phase I alone": trained(run),
            "phase II on one training picture": trained(adapted),
            "phase II on each picture": one_shot(run, seed=study.seed),
        }
        for name, system in systems.items():
            head = {"direction": f"{source} → {target}", "system": name}
            add_row(study, rows, head, evaluator.score, system)
        test = evaluator.test[source]
        firsts = [test.classes().index(label) + i for label in evaluator.labels for i in range(2)]
        shown += [test.values[firsts], systems[name](test.values[firsts], source, target)]
    study.publish("digits", rows)
    study.picture("ost-digits.png", shown)


def other_digits(study: Study) -> dict[str, Pictures]:
    """Source domains that played no part in choosing any setting: 500 pictures of each."""

    def labelled(images: list[Image.Image], labels: list[int]) -> Pictures:
        values = to_unit(torch.stack([square(image.convert("RGB"), 32) for image in images]))
        return Pictures(values, [Path(str(label), str(i)) for i, label in enumerate(labels)])

    chance, uci = random.Random(study.seed), load_digits()
    scans = [Image.fromarray((image * 255 / 16).astype("uint8")) for image in uci.images[:500]]
    printed = [digit(i % 10, True, chance) for i in range(500)]
    # As MNIST-M is made (Ganin et al. 2016): the digit inverts a patch of a photograph.
    mnist = Pictures.load(study.data / "digits/test/mnist", 32, 500)
    photos = Pictures.load(study.data / "painters/train/photo", 256, 200).values
    corners = [(chance.randrange(224), chance.randrange(224)) for _ in mnist.names]
    patches = [chance.choice(photos)[:, y : y + 32, x : x + 32] for y, x in corners]
    return {
        "UCI scans": labelled(scans, uci.target[:500].tolist()),
        "synthetic print": labelled(printed, [i % 10 for i in range(500)]),
        "synthetic on photos": Pictures(
            (torch.stack(patches) - mnist.values).abs() - 1, mnist.names
        ),
    }


def other_sources(study: Study) -> None:
    """The runs of `digits` on further source domains."""
    rows: list[Row] = []
    for source, pictures in other_digits(study).items():
        for pair in DIGITS:
            target = pair[1]
            run = study.train(f"ost-{target}", "ost", f"digits/train/{target}", "digits-cpu")
            evaluator = copy.copy(study.evaluator("digits", 32, pair))
            evaluator.test, evaluator.directions = {source: pictures}, [(source, target)]
            systems = {"unchanged input": unchanged, "one-shot": one_shot(run, seed=study.seed)}
            for name, system in systems.items():
                head = {"direction": f"{source} → {target}", "system": name}
                add_row(study, rows, head, evaluator.score, system)
    study.publish("other-sources", [without(row, "content", "style") for row in rows])


def ost_claims(study: Study) -> None:
    """The published method and its ablations, on `--shots` test pictures."""
    rows: list[Row] = []
    for source, target in DIGITS:
        run = study.train(f"paper-{target}", "ost", f"digits/train/{target}", "paper-digits-cpu")
        evaluator = study.evaluator("digits", 32, (source, target))
        chosen = torch.linspace(0, len(evaluator.test[source].names) - 1, study.shots).long()
        systems = {"unchanged input": unchanged, "phase I alone": trained(run)}
        systems |= {n: one_shot(run, seed=study.seed, **s) for n, s in OST_ABLATIONS.items()}
        pool, _ = decode(list(find_pictures(study.data / "digits/train" / source))[::10], 32)
        chance = torch.Generator().manual_seed(study.seed)
        for count in (10, 100):
            others = pool[torch.randint(len(pool), (len(chosen), count - 1), generator=chance)]
            systems[f"OST, {count} examples"] = one_shot(run, others, seed=study.seed)
        for name, count in (("one source picture", 1), ("all pictures", 0)):
            # With all pictures, one run serves both directions.
            pair = (source, target) if count else DIGITS[0]
            baseline = study.train(
                f"cyclegan-{pair[0]}-{count}",
                *("cyclegan", "digits/train", "digits-cpu"),
                domains=pair,
                source_pictures=count,
            )
            systems[f"CycleGAN, {name}"] = trained(baseline)
        for name, system in systems.items():
            head = {"direction": f"{source} → {target}", "system": name, "pictures": len(chosen)}
            add_row(study, rows, head, evaluator.score, system, chosen)
    study.publish("ost-claims", [without(row, "content", "style", "pictures") for row in rows])


def without(row: Row, *columns: str) -> Row:
    return {column: value for column, value in row.items() if column not in columns}


def scene_rows(study: Study, name: str, source: str, target: str) -> list[Row]:
    """Each OST is adapted to the first training picture, and translates all test pictures."""
    example = min(find_pictures(study.data / name / "train" / source))
    systems: dict[str, System] = {"unchanged input": unchanged}
    for label, preset in (("OST, default", "cpu"), ("OST, paper", "paper-cpu")):
        settings = {"unshared": 2} if name == "facades" else {}
        folder = f"{name}/train/{target}"
        run = study.train(f"{preset}-{name}-{target}", "ost", folder, preset, **settings)
        adapted = imagetrans.adapt(run, example, f"{run}-adapted", seed=study.seed, quiet=True)
        systems[f"{label}, phase I alone"], systems[label] = trained(run), trained(adapted)
        print(label, cost(run))
        if preset == "cpu":
            systems["its palette step alone"] = palette_alone(run)
    pair = sorted((source, target))
    run = study.train(
        f"cyclegan-{name}", "cyclegan", f"{name}/train", "cpu", domains=pair, steps=1200
    )
    print("CycleGAN", cost(run))
    systems["CycleGAN, all pictures"] = trained(run)
    evaluator = study.evaluator(name, 64, (source, target))
    rows: list[Row] = []
    for label, system in systems.items():
        head = {"direction": f"{source} → {target}", "system": label}
        add_row(study, rows, head, evaluator.score, system, None, name == "facades")
    if target == "monet":
        first = evaluator.test[source].values[:12]
        labels = ("unchanged input", "OST, default", "OST, paper", "CycleGAN, all pictures")
        study.picture("ost-monet.jpg", [systems[n](first, source, target) for n in labels])
    return [without(row, "judge") for row in rows]


def monet(study: Study) -> None:
    study.publish("monet", scene_rows(study, *SCENES[0]))


def scenes(study: Study) -> None:
    study.publish("scenes", [row for task in SCENES[1:] for row in scene_rows(study, *task)])


def painter_rows(study: Study, runs: dict[str, list[Path]], size: int) -> list[Row]:
    evaluator = study.evaluator("painters", size, *permutations(PAINTERS, 2))
    print("judge", evaluator.judge_accuracy)

    def measure(folders: list[Path]) -> Row:
        if not folders:
            return evaluator.score(unchanged)
        methods = [load_method(folder)[1] for folder in folders]

        def system(pictures: Tensor, source: str, target: str) -> Tensor:
            method = next(m for m in methods if {source, target} <= set(m.domains))
            return system_of(method)(pictures, source, target)

        return evaluator.score(system) | cost(*folders)

    rows: list[Row] = []
    for name, folders in [("unchanged input", []), *runs.items()]:
        add_row(study, rows, {"system": name, "size": size}, measure, folders)
    return [without(row, "size") for row in rows]


def painters(study: Study) -> None:
    """The default CD-GAN beside the paper's. The presets' steps take about equal time."""
    runs = {
        f"`{preset}`": [
            study.train(f"cdgan-{preset}", "cdgan", "painters/train", preset, domains=PAINTERS)
        ]
        for preset in ("cpu", "paper-cpu")
    }
    study.publish("painters", painter_rows(study, runs, 64))
    test = study.evaluator("painters", 64, *permutations(PAINTERS, 2)).test
    first = torch.cat([test[name].values[:3] for name in PAINTERS])
    for preset, name in (("cpu", "cdgan-painters.jpg"), ("paper-cpu", "cdgan-paper.jpg")):
        with torch.no_grad():
            shown = load_method(study.runs / f"cdgan-{preset}")[1].samples(first)
        study.picture(name, list(shown.values()))


def cdgan_claims(study: Study) -> None:
    """The paper's losses one at a time, at 32 pixels, and six CycleGANs that share one budget."""
    # At the papers' own rates, runs this short would all still be near their random start.
    common: Row = {"domains": PAINTERS, "size": 32, "steps": 1200, "lr": 5e-4, "critic_lr": 5e-4}
    runs = {
        name: [study.train(f"cdgan-{i}", "cdgan", "painters/train", "paper-cpu", **common | more)]
        for i, (name, more) in enumerate(CDGAN_ABLATIONS.items())
    }
    sixth = without(common, "domains") | {"steps": common["steps"] // 6, "blocks": 4}
    runs["CycleGAN for each pair"] = [
        study.train(
            f"cyclegan-{a}-{b}", "cyclegan", "painters/train", "cpu", **sixth, domains=(a, b)
        )
        for a, b in combinations(PAINTERS, 2)
    ]
    study.publish("cdgan-claims", painter_rows(study, runs, 32))


STUDIES = {
    study.__name__.replace("_", "-"): study
    for study in (digits, other_sources, ost_claims, monet, scenes, painters, cdgan_claims)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("studies", nargs="+", choices=list(STUDIES))
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--runs", type=Path, required=True, help="one folder for each budget")
    parser.add_argument("--docs", type=Path, help="the docs folder; without it, only print")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies all training steps")
    parser.add_argument("--shots", type=int, default=100, help="one-shot runs in an ablation row")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    study = Study(args)
    for name in args.studies:
        STUDIES[name](study)


if __name__ == "__main__":
    main()
