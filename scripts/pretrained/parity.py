"""Whether the shipped heads' free translations are transformers' own, on the news set."""

from collections.abc import Iterator
from functools import cache, partial

from peers import Transformers
from trial import NAMES, Row, Trial, shipped

from lasyn.text.sentences import split_sentences
from transmetrics.text import bleu

GREEDY_LINES = 300
CHUNK = 250  # lines that are kept together, so that a stopped run goes on


@cache
def peer(language: str) -> Transformers:
    return Transformers(language).use_onednn()


def run(system: str, language: str, lines: list[str], beam: int) -> list[str]:
    if system == "transformers":
        return peer(language).translate(lines, num_beams=beam)
    found = shipped(language, system).translate(lines, beam=beam, no_split=True, raw=True)
    return [each.text for each in found]


def translate(trial: Trial, system: str, language: str, lines: list[str], beam: int) -> list[str]:
    calls = ((system, language, lines[at : at + CHUNK], beam) for at in range(0, len(lines), CHUNK))
    return [text for call in calls for text in trial.kept(call, partial(run, *call))]


def rows(trial: Trial) -> Iterator[Row]:
    for language in trial.languages:
        sides = (trial.lines(language, "news", side) for side in ("en", language))
        pairs = list(zip(*sides, strict=True))
        single = [pair for pair in pairs if len(split_sentences(pair[0], "en")) == 1]
        for beam, chosen in ((1, single[:GREEDY_LINES]), (4, pairs)):
            sources, references = map(list, zip(*chosen, strict=True))
            ours, theirs = (
                translate(trial, each, language, sources, beam) for each in ("fp32", "transformers")
            )
            yield {
                "English to": NAMES[language],
                "beam": beam,
                "lines": len(sources),
                "same text": sum(map(str.__eq__, ours, theirs)) / len(sources),
                "our BLEU": bleu(ours, references).value,
                "transformers' BLEU": bleu(theirs, references).value,
            }


if __name__ == "__main__":
    trial = Trial(__doc__)
    formats = {"same text": ".1%", "our BLEU": ".2f", "transformers' BLEU": ".2f", "lines": ","}
    trial.table("parity", rows(trial), formats)
