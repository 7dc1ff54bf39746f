"""--gender on MT-GenEval: translating, and revising one reference into the other."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from trial import NAMES, Row, Trial, shipped

from lasyn.text.lines import read_lines
from transmetrics.gender import gender_shares, words

OTHER = {"feminine": "masculine", "masculine": "feminine"}
PREFIXES = {"feminine": "She: ", "masculine": "He: "}
PREFIXED_LINES = 100


def lines(trial: Trial, language: str, name: str) -> list[str]:
    """`name` is en, feminine or masculine."""
    file = f"{trial.split}.{name}" + f".{language}" * (name != "en")
    return list(read_lines(trial.data.parent / f"controls/gender/en-{language}" / file))[
        : trial.count
    ]


def free(trial: Trial, language: str, sources: Sequence[str]) -> list[str]:
    def run() -> list[str]:
        return [each.text for each in shipped(language).translate(sources)]

    return trial.kept(["free", language, sources], run)


def revised(
    trial: Trial,
    language: str,
    drafts: Sequence[str],
    sources: Sequence[str] | None,
    **options: Any,
) -> list[dict]:
    def run() -> list[dict]:
        found = shipped(language).revise(drafts, sources, **options)
        return [{"text": each.text, "status": each.status} for each in found]

    return trial.kept(["revised", language, drafts, sources, options], run)


def translating(trial: Trial, language: str) -> Iterator[Row]:
    """The control edits the free translation, so that is made once."""
    sources = lines(trial, language, "en")
    drafts, few = free(trial, language, sources), sources[:PREFIXED_LINES]
    for gender, other in OTHER.items():
        found = revised(trial, language, drafts, sources, gender=gender)
        prefixed = free(trial, language, [PREFIXES[gender] + each for each in few])
        systems = {
            "free": drafts,
            f"source after `{PREFIXES[gender].strip()}`": [
                re.sub(r"^\w+ ?: ", "", x) for x in prefixed
            ],
            "`--gender`": [row["text"] for row in found],
        }
        for name, texts in systems.items():
            references = (lines(trial, language, x)[: len(texts)] for x in (gender, other))
            shares = gender_shares(texts, *references)
            failed = sum(row["status"] == "failed" for row in found) / len(found)
            yield {
                "English to": NAMES[language],
                "wanted": gender,
                "system": name,
                "lines": len(texts),
                "no wrong word": shares.no_wrong_word,
                "and a right one": shares.and_a_right_one,
                "`failed`": failed if name == "`--gender`" else None,
            }


def revising(trial: Trial, language: str) -> Iterator[Row]:
    sources = lines(trial, language, "en")
    for gender, other in OTHER.items():
        drafts, wanted = lines(trial, language, other), lines(trial, language, gender)

        def exact(texts: Sequence[str], wanted: Sequence[str] = wanted) -> float:
            return sum(words(x) == words(y) for x, y in zip(texts, wanted, strict=True)) / len(
                texts
            )

        found, alone = (revised(trial, language, drafts, x, gender=gender) for x in (sources, None))
        yield {
            "language": NAMES[language],
            "to": gender,
            "lines": len(drafts),
            "exact": exact([row["text"] for row in found]),
            "without the source": exact([row["text"] for row in alone]),
            "doing nothing": exact(drafts),
            "`failed`": sum(row["status"] == "failed" for row in found) / len(found),
        }


if __name__ == "__main__":
    trial = Trial(__doc__)
    shares = ("no wrong word", "and a right one", "exact", "without the source", "doing nothing")
    formats = dict.fromkeys((*shares, "`failed`"), ".1%")
    for name, rows in (("gender-revising", revising), ("gender", translating)):
        trial.table(name, [row for each in trial.languages for row in rows(trial, each)], formats)
