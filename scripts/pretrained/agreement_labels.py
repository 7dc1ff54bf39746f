"""Score the blind labels of `agreement.py`'s samples, and write their table to the results.

python scripts/pretrained/agreement_labels.py KEY LABELS

LABELS has the columns id and label. A label is right, missed (something that was asked for was
not done) or broken (the change added a fault).
"""

import argparse
import csv
from collections import defaultdict
from pathlib import Path

from trial import NAMES, PAGE

from transmetrics.tables import markdown_table, replace_table

LABELS = ("right", "missed", "broken")


def read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("key", type=Path)
    parser.add_argument("labels", type=Path)
    args = parser.parse_args()
    labels = {row["id"]: row["label"] for row in read(args.labels)}
    groups = defaultdict(list)
    for row in read(args.key):
        if labels.get(row["id"]) not in LABELS:
            parser.error(f"{row['id']} needs one of the labels {', '.join(LABELS)}")
        groups[row["system"], row["language"]].append((labels[row["id"]], row["status"]))
    rows = [
        {"control": f"`{system}`", "language": NAMES[language], "sentences": len(own)}
        | {name: sum(label == name for label, _ in own) / len(own) for name in LABELS}
        | {"`failed`": sum(status == "failed" for _, status in own) / len(own)}
        | {"wrong, not `failed`": sum(x != "right" and y != "failed" for x, y in own) / len(own)}
        for (system, language), own in groups.items()
    ]
    table = markdown_table(rows, dict.fromkeys((*LABELS, "`failed`", "wrong, not `failed`"), ".0%"))
    print(table)
    replace_table(PAGE, "agreement", table)


if __name__ == "__main__":
    main()
