"""OST's texture preset: photos to paintings, and label maps to facades."""

from painters import PAINTERS, grey_row, tint
from study import UNCHANGED, Entry, Row, Study, cost, one_shot, trained

from imagetrans.evaluation.grey import SIZE


def one_shot_painters(study: Study) -> None:
    rows: list[Row] = []
    photos = study.grey("painters").test["photo"][:4]
    shown = [photos]
    for target in ("vangogh", "ukiyoe"):
        run = study.train("ost", study.data / "painters/train" / target, "texture")
        adapted = study.adapt(run, study.data / "painters/train/photo")
        each = one_shot(run, seed=study.seed)
        entries = {
            "unchanged input": (UNCHANGED, {}),
            "tint": (tint(study, "painters"), {}),
            "phase I alone": (trained(run), cost(run)),
            "phase II on one training photo": (trained(adapted), cost(adapted)),
            "phase II on each photo": (each, {}),
        }
        for name, (entry, spent) in entries.items():
            head = {"target": PAINTERS[target], "system": name}
            rows.append(grey_row(study, head, entry, target) | spent)
        shown.append(each.system(photos, "photo", target))
    study.publish("one-shot", rows)
    study.picture("ost-painters.jpg", shown)


def facades(study: Study) -> None:
    """A source that phase I handles badly: flat label maps."""
    data, direction = study.data / "facades", ("labels", "photo")
    run = study.train("ost", data / "train/photo", "texture", steps=1500)
    adapted = study.adapt(run, data / "train/labels", steps=300, lr=6e-4)

    def measure(entry: Entry) -> Row:
        # The two domains are too easy to tell apart to need a trained colour judge.
        distances = study.evaluator("facades", SIZE, direction, steps=10)
        return study.grey("facades").score(entry.system, [direction]) | distances.score(
            entry.system, paired=True
        )

    entries = {
        "unchanged input": UNCHANGED,
        "tint": tint(study, "facades"),
        "phase I alone": trained(run),
        "phase II on one training label map": trained(adapted),
    }
    rows = [
        study.row({"system": n}, ("facades", data, e.key), measure, e) for n, e in entries.items()
    ]
    study.publish("facades", rows, "judge", "content", "style")
    labels, photos = (study.grey("facades").test[name][:5] for name in direction)
    outputs = [trained(folder).system(labels, *direction) for folder in (run, adapted)]
    study.picture("ost-facades.jpg", [labels, *outputs, photos])
