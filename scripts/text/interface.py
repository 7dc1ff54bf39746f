"""Whether a web application's strings keep their placeholders and letters, and their chrF."""

import re
from collections.abc import Iterator
from functools import partial

from common import NAMES, Row, Study

import lasyn
from transmetrics.text import chrf

# The application's own syntax, so that the product's patterns do not judge themselves.
PLACEHOLDER = re.compile(r"(?<![\w:]):[A-Za-z_]\w*|\{\d+\}|\[[\d*]+,[\d*]+\]|&\w+;|\|")
REFERENCES = {"de": "formal.de", "fr": "fr"}


def translate(language: str, lines: list[str], raw: bool) -> list[dict]:
    return [
        {
            "text": each.text,
            "gap": any("\ufffd" in word for x in each.hypotheses for word in x.words),
            "named": [*each.warnings, *filter(None, [each.error])],
        }
        for each in lasyn.load(f"t5-small-en-{language}").translate(lines, raw=raw)
    ]


def lost_letter(source: str, row: dict) -> bool:
    """A gap in a written word, or a letter of the source that is not English and is gone."""
    gone = (x for x in source if x.isalpha() and not x.isascii() and x not in row["text"])
    return row["gap"] or any(gone)


def rows(study: Study) -> Iterator[Row]:
    sources = study.lines("interface/{}.en")
    wanted = [sorted(PLACEHOLDER.findall(each)) for each in sources]
    for language, name in NAMES.items():
        references = study.lines("interface/{}." + REFERENCES[language])
        same: list[dict] = [{"text": each, "gap": False, "named": []} for each in sources]
        systems = {"the source, copied": same}
        for system, raw in (("`--raw`", True), ("default", False)):
            run = partial(translate, language, sources, raw)
            systems[system] = study.kept(f"interface.{language}.{raw}", run)
        for system, found in systems.items():
            texts = [each["text"] for each in found]
            kept = [
                x == sorted(PLACEHOLDER.findall(y)) for x, y in zip(wanted, texts, strict=True) if x
            ]
            copied = [
                row
                for source, row, reference in zip(sources, found, references, strict=True)
                if row["text"] == source != reference
            ]
            yield {
                "English to": name,
                "system": system,
                "strings with all their placeholders": f"{sum(kept)} of {len(kept)}",
                "with a lost letter": sum(map(lost_letter, sources, found)),
                "wrongly copied": len(copied),
                "of those, named": sum(bool(each["named"]) for each in copied),
                "named in all": sum(bool(each["named"]) for each in found),
                "chrF": chrf(texts, references).value,
            }


if __name__ == "__main__":
    study = Study(__doc__)
    study.table("interface", rows(study), {"chrF": ".2f"})
