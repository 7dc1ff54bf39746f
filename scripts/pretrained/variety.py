"""Five variants from t5-small-en-de, beside sampling and diverse beam search, on Tatoeba."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
from peers import Transformers
from trial import Row, Trial, shipped

from lasyn.options import SearchOptions
from lasyn.search.drafters import drafter_for

sys.path.append(str(Path(__file__).parents[1]))
from steering_tradeoff import count, overlap_gap, quality_and_overlap  # noqa: E402

OUTPUTS = 5
TEMPERATURES, STRENGTHS = (0.5, 0.75, 1.0), (0.05, 0.3, 1.0)


def sampled(lines: list[str], temperature: float) -> list[list[str]]:
    peer = Transformers("de").use_onednn()
    torch.manual_seed(1)
    settings = {"do_sample": True, "num_beams": 1, "num_return_sequences": OUTPUTS}
    texts = peer.translate(lines, temperature=temperature, early_stopping=False, **settings)
    return [texts[at : at + OUTPUTS] for at in range(0, len(texts), OUTPUTS)]


@torch.inference_mode()
def grouped(lines: list[str], strength: float) -> list[list[str]]:
    """Our own diverse beam search, since transformers now has its only as remote code."""
    model = shipped("de")._model
    options = SearchOptions.from_keywords({"nbest": OUTPUTS}, model.defaults)
    options = replace(options, diverse_beam_groups=OUTPUTS, diverse_beam_strength=strength)
    vocabulary = model.vocabulary
    found = drafter_for(model).search(list(map(vocabulary.encode_source, lines)), options)
    return [[vocabulary.decode(each.pieces) for each in own] for own in found]


def rows(trial: Trial) -> Iterator[Row]:
    sources, references = (trial.lines("de", "tatoeba", side) for side in ("en", "de"))

    def row(method: str, outputs: list[list[str]]) -> dict[str, object]:
        quality, overlap = quality_and_overlap(count(outputs, references).sum(0))
        texts = sum(len(set(each)) for each in outputs) / len(outputs)
        return {"method": method, "mean BLEU": quality, "pairwise BLEU": overlap, "texts": texts}

    found = trial.controlled("de", sources, variants=OUTPUTS, no_split=True)
    ours = [each["all"] for each in found]
    yield row("`--variants 5`", ours)
    rivals = ("sampling", sampled, TEMPERATURES), ("diverse beam search", grouped, STRENGTHS)
    for name, search, settings in rivals:
        runs = [trial.kept([name, x, sources], partial(search, sources, x)) for x in settings]
        gap = overlap_gap(count(ours, references), [count(each, references) for each in runs])
        for setting, outputs in zip(settings, runs, strict=True):
            first = {"variants' overlap at equal BLEU": gap} if outputs is runs[0] else {}
            yield row(f"{name}, {setting}", outputs) | first


if __name__ == "__main__":
    trial = Trial(__doc__, lines=100)
    formats = dict.fromkeys(("mean BLEU", "pairwise BLEU", "texts"), ".1f")
    trial.table("variants", rows(trial), formats | {"variants' overlap at equal BLEU": "+.1f"})
