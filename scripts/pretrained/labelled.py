"""Scoring a control's outputs beside the unchanged drafts, by a model's blind labels.

An output without a label is written to WORK/NAME-sheet.tsv, shuffled and with no system's name. Add
each key with `right` or `wrong` to NAME.tsv beside the script, and run it again.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from trial import Trial

from lasyn import Translation
from transmetrics.tables import markdown_table

Results = Mapping[str, Sequence[Translation]]  # by request, such as tense=past


def _rows(results: Results) -> Iterator[tuple[str, str, str, str, str]]:
    for request, own in results.items():
        yield from ((request, x.source, (x.free or x).text, x.text, str(x.status)) for x in own)


def score(trial: Trial, name: str, run: Callable[[], Results]) -> None:
    lines = Path(__file__).with_name(f"{name}.tsv").read_text().splitlines()
    labels = dict(line.split() for line in lines if line[0] != "#")
    sheet: dict[str, tuple[str, ...]] = {}
    verdicts: defaultdict[tuple[str, str], list[tuple[bool, bool]]] = defaultdict(list)
    rows = trial.kept([name, trial.split], lambda: list(_rows(run())))
    for request, source, draft, output, status in rows:
        for system, text in (("ours", output), ("doing nothing", draft)):
            item = request, source, draft, text
            key = hashlib.sha256("\t".join(item).encode()).hexdigest()[:10]
            sheet |= {} if key in labels else {key: item}
            silent = system != "ours" or status != "failed"
            verdicts[request.partition("=")[0], system].append((labels.get(key) == "right", silent))
    if sheet:
        text = "".join("\t".join([key, *item]) + "\n" for key, item in sorted(sheet.items()))
        (trial.work / f"{name}-sheet.tsv").write_text(text, "utf-8")
        raise SystemExit(f"{len(sheet)} outputs have no label")
    table = [
        {"control": control, "system": system, "sentences": len(own)}
        | {"right": sum(right for right, _ in own)}
        | {"wrong, and not `failed`": sum(silent and not right for right, silent in own)}
        for (control, system), own in verdicts.items()
    ]
    print(markdown_table(table, {}))
