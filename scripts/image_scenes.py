"""The studies of OST on scenes."""

from pathlib import Path

from image_study import Row, Study, System, trained

from imagetrans.evaluation import unchanged
from imagetrans.runs import load_method

SCENES = (
    ("painters", "photo", "monet"),
    ("painters", "monet", "photo"),
    ("seasons", "summer", "winter"),
    ("seasons", "winter", "summer"),
    ("facades", "labels", "photo"),
    ("facades", "photo", "labels"),
)


def palette_alone(run: Path) -> System:
    palette = load_method(run)[1].get_submodule("palette")
    return lambda pictures, source, target: palette(pictures)


def scene_rows(study: Study, name: str, source: str, target: str) -> list[Row]:
    """Each OST is adapted to the first training picture, and translates all test pictures."""
    systems: dict[str, System] = {"unchanged input": unchanged}
    for label, preset in (("OST, default", "cpu"), ("OST, paper", "paper-cpu")):
        settings = {"unshared": 2} if name == "facades" else {}
        folder = f"{name}/train/{target}"
        run = study.train(f"{preset}-{name}-{target}", "ost", folder, preset, **settings)
        adapted = study.adapt(run, f"{name}/train/{source}")
        systems[f"{label}, phase I alone"], systems[label] = trained(run), trained(adapted)
        if preset == "cpu":
            systems["its palette step alone"] = palette_alone(run)
    pair = sorted((source, target))
    run = study.train(
        f"cyclegan-{name}", "cyclegan", f"{name}/train", "cpu", domains=pair, steps=1200
    )
    systems["CycleGAN, all pictures"] = trained(run)
    evaluator = study.evaluator(name, 64, (source, target))
    rows: list[Row] = []
    for label, system in systems.items():
        head = {"direction": f"{source} → {target}", "system": label}
        rows.append(study.row(head, evaluator.score, system, None, name == "facades"))
    if target == "monet":
        first = evaluator.test[source].values[:12]
        labels = ("unchanged input", "OST, default", "OST, paper", "CycleGAN, all pictures")
        study.picture("ost-monet.jpg", [systems[n](first, source, target) for n in labels])
    return rows


def monet(study: Study) -> None:
    study.publish("monet", scene_rows(study, *SCENES[0]), "judge")


def scenes(study: Study) -> None:
    rows = [row for task in SCENES[1:] for row in scene_rows(study, *task)]
    study.publish("scenes", rows, "judge")
