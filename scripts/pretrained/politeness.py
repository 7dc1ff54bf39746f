"""--formality beside the free output and a ban of words, on CoCoA-MT."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from peers import Transformers
from trial import NAMES, Row, Trial

from lasyn.text.sentences import split_sentences
from transmetrics.formality import matched, unmarked
from transmetrics.tables import markdown_table
from transmetrics.text import bleu, bleu_difference

POLITE = {
    "de": "Sie Ihnen Ihr Ihre Ihren Ihrem Ihrer Ihres",
    "fr": "vous Vous votre Votre vos Vos vôtre",
}


def banned(language: str, lines: list[str]) -> list[str]:
    """transformers with the polite words as `bad_words_ids`, sentence by sentence as we do."""
    peer, words = Transformers(language).use_onednn(), POLITE[language].split()
    ids = peer.tokenizer(words, add_special_tokens=False)["input_ids"]
    # Also without a space before them, as in avez-vous.
    vocabulary = peer.tokenizer.get_vocab()
    ids += [[vocabulary[word]] for word in words if word in vocabulary]
    split = [split_sentences(line, "en") for line in lines]
    texts = iter(peer.translate([each for own in split for each in own], bad_words_ids=ids))
    return [" ".join(islice(texts, len(own))) for own in split]


def rows(trial: Trial, language: str) -> Iterator[Row]:
    sources = trial.lines(language, "formality", "en")
    levels: Any = ("formal", "informal")
    marked = {level: trial.lines(language, "formality", f"{level}.{language}") for level in levels}
    for level in levels:
        found = trial.controlled(language, sources, formality=level)
        systems = {"free": [row["free"] for row in found]}
        if level == "informal":
            settings = [POLITE[language], sources]
            systems["`bad_words_ids`"] = trial.kept(settings, lambda: banned(language, sources))
        systems["`--formality`"] = [row["text"] for row in found]
        references = list(map(unmarked, marked[level]))
        for name, texts in systems.items():
            counts = matched(texts, marked["formal"], marked["informal"])
            row = {
                "English to": NAMES[language],
                "wanted": level,
                "system": name,
                "accuracy": counts.accuracy(level),
                "segments as wanted": getattr(counts, level),
                "BLEU": bleu(texts, references).value,
            }
            if name != "free":
                row["BLEU over free"] = bleu_difference([texts], [systems["free"]], references)
            if name == "`--formality`":
                row["`failed`"] = sum(each["status"] == "failed" for each in found)
            yield row


if __name__ == "__main__":
    trial = Trial(__doc__)
    table = [row for language in trial.languages for row in rows(trial, language)]
    print(markdown_table(table, {"BLEU": ".1f", "BLEU over free": "+.1f"}))
