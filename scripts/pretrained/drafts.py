"""--draft-model with --formality informal, and how often a sound draft is doubted."""

import re
from collections.abc import Iterator, Sequence

from trial import Row, Trial, shipped

import lasyn
from lasyn.translator import Translator
from transmetrics.tables import markdown_table
from transmetrics.text import chrf

WRITERS = ("google-t5/t5-base", "HuggingFaceTB/SmolLM2-135M-Instruct")
REFERENCES = 100
DOUBT = re.compile("does not look like a translation|untranslated")


class References(dict[str, str]):
    """Stands in for a model that writes what people wrote."""

    def write(self, sentences: Sequence[str]) -> list[str]:
        return [self.get(each, "") for each in sentences]


def rows(trial: Trial, count: int) -> Iterator[Row]:
    pairs = zip(*(trial.lines("de", "tatoeba", side) for side in ("en", "de")), strict=True)
    single = (pair for pair in pairs if not re.search(r"[.?!\"] ", pair[0]))
    wanted = References(pair for pair in single if re.search(r"\byou\b", pair[0], re.I))

    def row(name: str, translator: Translator, size: int) -> Row:
        sources = list(wanted)[:size]
        found = translator.translate(sources, formality="informal")
        for each in found[:count]:
            print(each.source, each.text or each.error, each.status, *each.warnings, sep="\t")
        doubted = [bool(DOUBT.search(" ".join(each.warnings))) for each in found]
        return {
            "drafts by": name,
            "sentences": size,
            "chrF": chrf([x.text for x in found], [[wanted[x]] for x in sources], False).value,
            "`met`": sum(each.status == "met" for each in found),
            "named as doubtful": sum(doubted),
            "error": sum(bool(each.error) for each in found),
        }

    yield row("T5-small", shipped("de"), count)
    for name in WRITERS:
        yield row(f"`{name}`", lasyn.load("t5-small-en-de", draft_model=name), count)
    yield row("the references", Translator(shipped("de")._model, wanted), REFERENCES)


if __name__ == "__main__":
    trial = Trial(__doc__)
    count, trial.count = trial.count or 20, None
    print(markdown_table(rows(trial, count), {"chrF": ".1f"}))
