"""--require, with one word drawn from each reference of the news set."""

import random
import re
from collections.abc import Iterator

from trial import NAMES, Row, Trial

from transmetrics.text import bleu, bleu_difference

WORD = re.compile(r"(?<![\w'’-])[^\W\d]{5,}(?![\w'’-])")


def has(text: str, term: str) -> bool:
    return bool(re.search(rf"(?<!\w){term}(?!\w)", text, re.IGNORECASE))


def rows(trial: Trial, language: str) -> Iterator[Row]:
    draw = random.Random(1)
    pairs = zip(*(trial.lines(language, "news", side) for side in ("en", language)), strict=True)
    usable = [(s, r, draw.choice(words)) for s, r in pairs if (words := WORD.findall(r))]
    sources, references, terms = map(list, zip(*usable, strict=True))
    found = trial.controlled(language, sources, requests=[{"require": each} for each in terms])
    free = [row["free"] for row in found]
    systems = {
        "free": free,
        "free, a missing term appended": [
            text if has(text, term) else f"{text} {term}"
            for text, term in zip(free, terms, strict=True)
        ],
        "`--require`": [row["text"] for row in found],
    }
    for name, texts in systems.items():
        yield {
            "English to": NAMES[language],
            "system": name,
            "lines": len(texts),
            "terms present": sum(map(has, texts, terms)) / len(terms),
            "BLEU": bleu(texts, references).value,
            "BLEU over free": None
            if texts is free
            else bleu_difference([texts], [free], references),
        }


if __name__ == "__main__":
    trial = Trial(__doc__)
    table = [row for language in trial.languages for row in rows(trial, language)]
    trial.table("terms", table, {"terms present": ".1%", "BLEU": ".1f", "BLEU over free": "+.2f"})
