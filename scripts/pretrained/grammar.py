"""--tense and --voice, on sentences whose English parse says that they can take the control.

grammar.tsv holds model-labelled outputs: `good` is grammatical and faithful, `inherited` has only
the free translation's faults, and `broken` has one that the control added. Outputs that it has no
label for are written to WORK/unlabelled.tsv.
"""

import csv
import json
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import spacy
from trial import NAMES, Row, Trial

import lasyn
from lasyn.text.sentences import split_sentences

SENTENCES = 50
LABELS = Path(__file__).with_suffix(".tsv")
VERDICTS = ("good", "inherited", "broken")
CONTROLS = {"past": "tense", "future": "tense", "passive": "voice"}
CORPORA = {"tatoeba": "Tatoeba", "news": "news"}
# Verbs with an object that have no passive, or whose German and French equivalents have none.
NO_PASSIVE = "be have get want need like mean cost know own lack resemble become weigh miss"


def can_take(value: str, sentence: Any) -> bool:
    """Judged from the source alone, so that the choice does not depend on our result."""
    root = sentence.root
    children = {child.dep_: child for child in root.children}
    verbs = [root, *(child for child in root.children if child.dep_.startswith("aux"))]
    if "nsubj" not in children or any(token.is_quote or token.text == ":" for token in sentence):
        return False
    if value == "passive":
        return (
            "dobj" in children
            and root.lemma_ not in NO_PASSIVE.split()
            and not children["dobj"].lower_.endswith(("self", "selves", "other"))
            and sentence[-1].text == "."
        )
    tags = {verb.tag_ for verb in verbs}
    present = bool(tags & {"VBZ", "VBP"}) and root.tag_ != "VBN" and root.lemma_ != "go"
    return present and not any(token.tag_ in ("VBD", "MD") for token in sentence)


def chosen(trial: Trial, language: str, corpus: str, value: str) -> list[tuple[int, str]]:
    """The first lines that can take the control, with their numbers."""
    lines = trial.lines(language, corpus, "en")

    def choose() -> list[tuple[int, str]]:
        nlp = spacy.load(os.environ.get("LASYN_TEST_TAGGER", "en_core_web_sm"), exclude=["ner"])
        fitting = (
            (number, doc.text)
            for number, doc in enumerate(nlp.pipe(lines, batch_size=50), 1)
            if len(split_sentences(doc.text, "en")) == 1 and can_take(value, next(doc.sents))
        )
        return list(islice(fitting, SENTENCES))

    return trial.kept([value == "passive", SENTENCES, NO_PASSIVE, lines], choose)


def rows(trial: Trial, language: str, unlabelled: list[list]) -> Iterator[Row]:
    with LABELS.open(encoding="utf-8") as file:
        table = csv.DictReader(file, delimiter="\t")
        labels = {(row["free"], row["controlled"]): row["label"] for row in table}
    for value, name in CONTROLS.items():
        for corpus, title in CORPORA.items():
            numbers, sources = zip(*chosen(trial, language, corpus, value), strict=True)
            found = trial.controlled(language, sources, **{name: value})
            met = [pair for pair in zip(numbers, found, strict=True) if pair[1]["status"] == "met"]
            verdicts = [labels.get((row["free"], row["text"])) for _, row in met]
            unlabelled += [
                [language, value, corpus, number, "", row["free"], row["text"]]
                for (number, row), verdict in zip(met, verdicts, strict=True)
                if not verdict
            ]
            output = trial.work / "output.jsonl"
            records = ({"source": r["source"], "hypotheses": [{"text": r["text"]}]} for _, r in met)
            output.write_text("".join(json.dumps(each) + "\n" for each in records))
            asked: Any = {name: value, "tagger": trial.taggers[language]}
            statuses = [row["status"] for row in found]
            yield {
                "English to": NAMES[language],
                "control": value,
                "text": title,
                **{f"`{s}`": statuses.count(s) / len(found) for s in ("met", "already", "failed")},
                **{v: verdicts.count(v) / len(met) if all(verdicts) else None for v in VERDICTS},
                "spaCy agrees": lasyn.evaluate(output, **asked)[f"{name} holds"],
            }


if __name__ == "__main__":
    trial, unlabelled = Trial(__doc__), list[list]()
    table = [row for language in trial.languages for row in rows(trial, language, unlabelled)]
    trial.table("grammar", table, dict.fromkeys(table[0], ".0%"))
    with (trial.work / "unlabelled.tsv").open("w", encoding="utf-8") as file:
        csv.writer(file, delimiter="\t", lineterminator="\n").writerows(unlabelled)
