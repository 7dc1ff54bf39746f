"""Romanian's formality and tense, beside doing nothing, by a model's blind labels.

An output without a label is written to WORK/romanian-sheet.tsv, shuffled and with no system's name.
Add each key with `right` or `wrong` to romanian.tsv, and run this again.
"""

import hashlib
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from trial import Trial, shipped

from transmetrics.tables import markdown_table

LABELS = Path(__file__).with_suffix(".tsv")
EACH = 20  # sentences for each of a control's two values
ADDRESSES = re.compile(r"(?i)\byour?\b|please")
# A statement in the present.
PRESENT = re.compile(
    r"(?!.*(ed\b|\?|'ll|\b(was|were|will|did|had|\w+ould)\b))(I|We|He|She|It|They|Tom|Th\w+|My)\b"
)


def outputs(trial: Trial) -> Iterator[tuple[str, str, str, str, str]]:
    """The request, source, draft, output and status. T5 is formal, so `formal` gets references."""
    pairs = dict(zip(*(trial.lines("ro", "tatoeba", side) for side in ("en", "ro")), strict=True))
    sources, model = random.Random(1).sample(list(pairs), len(pairs)), shipped("ro")
    spoken = list(filter(ADDRESSES.search, sources))
    stated = [each for each in sources if PRESENT.match(each) and each not in spoken]
    given = spoken[EACH : 2 * EACH]
    references = [pairs[each] for each in given]
    found = {
        "formality=informal": model.translate(spoken[:EACH], formality="informal"),
        "formality=formal": model.revise(references, given, formality="formal"),
        "tense=past": model.translate(stated[:EACH], tense="past"),
        "tense=future": model.translate(stated[EACH : 2 * EACH], tense="future"),
    }
    for request, results in found.items():
        yield from ((request, x.source, (x.free or x).text, x.text, str(x.status)) for x in results)


def main() -> None:
    trial = Trial(__doc__)
    labels = dict(line.split() for line in LABELS.read_text().splitlines() if line[0] != "#")
    sheet: dict[str, tuple[str, ...]] = {}
    verdicts: defaultdict[tuple[str, str], list[tuple[bool, bool]]] = defaultdict(list)
    for request, source, draft, output, status in trial.kept(
        ["romanian", trial.split], lambda: list(outputs(trial))
    ):
        for system, text in (("ours", output), ("doing nothing", draft)):
            item = request, source, draft, text
            key = hashlib.sha256("\t".join(item).encode()).hexdigest()[:10]
            sheet |= {} if key in labels else {key: item}
            silent = system != "ours" or status != "failed"
            verdicts[request.partition("=")[0], system].append((labels.get(key) == "right", silent))
    if sheet:
        rows = ("\t".join([key, *item]) + "\n" for key, item in sorted(sheet.items()))
        (trial.work / "romanian-sheet.tsv").write_text("".join(rows), "utf-8")
        raise SystemExit(f"{len(sheet)} outputs have no label")
    table = [
        {"control": control, "system": system, "sentences": len(own)}
        | {"right": sum(right for right, _ in own)}
        | {"wrong, and not `failed`": sum(silent and not right for right, silent in own)}
        for (control, system), own in verdicts.items()
    ]
    print(markdown_table(table, {}))


if __name__ == "__main__":
    main()
