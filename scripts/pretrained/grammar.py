"""--tense and --voice on human translations whose English parse says that they can take them.

grammar.tsv has a model's label for each output, by its digest: `broken` if the change added a
fault, and otherwise `good`. Outputs that it has no label for are written to WORK/unlabelled.jsonl.
"""

import hashlib
import json
import os
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import spacy
from trial import NAMES, Row, Trial

from lasyn.text.sentences import split_sentences

SENTENCES = 50
LABELS = Path(__file__).with_suffix(".tsv")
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


def digest(draft: str, text: str) -> str:
    return hashlib.sha256(f"{draft}\n{text}".encode()).hexdigest()[:12]


def rows(trial: Trial, language: str, unlabelled: list[dict]) -> Iterator[Row]:
    labels = dict(line.split() for line in LABELS.read_text().splitlines())
    for value, name in CONTROLS.items():
        for corpus, title in CORPORA.items():
            numbers, sources = zip(*chosen(trial, language, corpus, value), strict=True)
            references = trial.lines(language, corpus, language)
            drafts = [references[number - 1] for number in numbers]
            found = trial.controlled(language, sources, drafts, **{name: value})
            met = [each for each in found if each["status"] == "met"]
            verdicts = [labels.get(digest(each["free"], each["text"])) for each in met]
            pairs = zip(met, verdicts, strict=True)
            unlabelled += [each | {name: value} for each, verdict in pairs if not verdict]
            statuses = [each["status"] for each in found]
            yield {
                "language": NAMES[language],
                "control": value,
                "text": title,
                **{f"`{each}`": statuses.count(each) for each in ("met", "already", "failed")},
                "`met`, but broken": verdicts.count("broken") if all(verdicts) else None,
            }


if __name__ == "__main__":
    trial, unlabelled = Trial(__doc__), list[dict]()
    table = [row for language in trial.languages for row in rows(trial, language, unlabelled)]
    trial.table("grammar", table, {})
    (trial.work / "unlabelled.jsonl").write_text("".join(json.dumps(x) + "\n" for x in unlabelled))
