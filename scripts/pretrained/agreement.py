"""Samples of gender and terms for blind labelling: WORK/blind/items.tsv and WORK/key.tsv.

`agreement_labels.py` scores the labels.
"""

import csv
import hashlib
import random
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gender import OTHER, free, lines, revised
from trial import Trial

from lasyn.data.tagging import load_pipeline
from lasyn.text.lines import read_lines

GLOSSARY = Path(__file__).with_name("glossary.tsv")
TERMS, SEARCHED, REVISED, SPEAKERS = 100, 20, 50, 40
REVISED_AMONG = 200  # the first lines
LONGEST, EACH_TERM, SPARE = 22, 3, 1.6  # words; sentences; candidates for each one taken
SPEAKER = {
    "de": r"\bI('m| am| was| became| want to be(come)?) (not |also |just )?an? (?!little|bit)",
    "fr": r"\bI('m| am| was|'ve been| feel| felt) (?!\w+ing\b)",
}


class Item(NamedTuple):
    task: str
    language: str
    request: str
    source: str
    before: str
    after: str
    system: str
    status: str

    @property
    def name(self) -> str:
        return hashlib.sha256(repr(self[:6]).encode()).hexdigest()[:8]


def candidates(trial: Trial, language: str, nouns: set[str]) -> list[tuple[str, str]]:
    """Short sentences, each with a noun of the glossary that spaCy finds in it."""
    texts = [x for corpus in ("tatoeba", "news") for x in trial.lines(language, corpus, "en")]
    pattern = re.compile(rf"\b({'|'.join(nouns)})s?\b")
    texts = [x for x in dict.fromkeys(texts) if pattern.search(x) and len(x.split()) <= LONGEST]
    random.Random(1).shuffle(texts)
    found, uses = [], Counter[str]()
    for doc in load_pipeline(trial.english_tagger, ["ner", "parser"]).pipe(texts):
        own = [x.lemma_ for x in doc if x.pos_ == "NOUN" and x.lemma_ in nouns and x.is_lower]
        for noun in [x for x in own if uses[x] < EACH_TERM][:1]:
            uses[noun] += 1
            found.append((doc.text, noun))
        if len(found) >= SPARE * TERMS:
            break
    return found


def terms(trial: Trial, language: str) -> Iterator[Item]:
    """Half the terms have another gender than the free translation's word."""
    rows = {row["source"]: row for row in csv.DictReader(GLOSSARY.open(), delimiter="\t")}
    pairs = trial.kept(
        ["nouns", language, trial.split], lambda: candidates(trial, language, set(rows))
    )
    drafts, taken = free(trial, language, [source for source, _ in pairs]), Counter[str]()
    for (source, noun), draft in zip(pairs, drafts, strict=True):
        usual = rows[noun][f"{language} usual"].lower() in draft.lower()
        kind = "other gender" if usual and taken["other gender"] < TERMS / 2 else "same gender"
        term = rows[noun][f"{language} {kind}"]
        if term.lower() in draft.lower() or taken[kind] >= TERMS / 2:
            continue
        taken[kind] += 1
        systems: dict[str, dict] = {"--glossary": {"glossary": {noun: term}}}
        if taken[kind] <= SEARCHED / 2 and language == "de":
            systems["--require --inflect"] = {"require": term, "inflect": True}
        for system, options in systems.items():
            (row,) = revised(trial, language, [draft], [source], **options)
            request = f"{noun} -> {term}"
            yield Item("term", language, request, source, draft, row["text"], system, row["status"])


def genders(trial: Trial, language: str) -> Iterator[Item]:
    """References that were revised and `met`, half to each gender."""
    sources = lines(trial, language, "en")[:REVISED_AMONG]
    for gender, other in OTHER.items():
        drafts = lines(trial, language, other)[:REVISED_AMONG]
        found = revised(trial, language, drafts, sources, gender=gender)
        met = [x for x in zip(sources, drafts, found, strict=True) if x[2]["status"] == "met"]
        for source, draft, row in random.Random(gender).sample(met, REVISED // 2):
            yield Item("gender", language, gender, source, draft, row["text"], "--gender", "met")


def speakers(trial: Trial, language: str) -> Iterator[Item]:
    """Sources that say what I am. German has too few, so Tatoeba's training split fills up."""
    texts = [x for corpus in ("tatoeba", "news") for x in trial.lines(language, corpus, "en")]
    if trial.split == "test":
        texts += read_lines(trial.data / f"en-{language}/tatoeba.train.en")
    sources = [x for x in dict.fromkeys(texts) if re.search(SPEAKER[language], x)][:SPEAKERS]
    drafts = free(trial, language, sources)
    found = revised(trial, language, drafts, sources, speaker_gender="feminine")
    for source, draft, row in zip(sources, drafts, found, strict=True):
        shown = "speaker", language, "feminine", source, draft, row["text"]
        yield Item(*shown, "--speaker-gender", row["status"])


def write(path: Path, header: list[str], rows: list[list[str]]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join("\t".join(row) + "\n" for row in (header, *rows)), "utf-8")


if __name__ == "__main__":
    trial = Trial(__doc__)
    tasks = (terms, genders, speakers)
    items = [x for task in tasks for each in trial.languages for x in task(trial, each)]
    shown = sorted({x.name: [x.name, *x[:6]] for x in items}.values(), key=lambda x: (x[1:3], x[0]))
    write(trial.work / "blind/items.tsv", ["id", *Item._fields[:6]], shown)
    key = [[x.name, x.task, x.language, x.system, x.status] for x in items]
    write(trial.work / "key.tsv", ["id", "task", "language", "system", "status"], key)
