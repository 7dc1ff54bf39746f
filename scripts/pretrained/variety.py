"""Five outputs from t5-small-en-de by --variants and by its rivals, on Tatoeba.

It also writes them to WORK/blind.tsv, shuffled and without their methods, for variety_labels.py.
"""

import json
import random
import sys
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from pathlib import Path

import ctranslate2
import torch
from peers import BASE
from trial import Row, Trial, shipped

from lasyn.options import SearchOptions
from lasyn.search.drafters import drafter_for

sys.path.append(str(Path(__file__).parents[1]))
from steering_tradeoff import count, overlap_gap, quality_and_overlap  # noqa: E402

OUTPUTS, BLIND_LINES = 5, 100
TEMPERATURES, STRENGTHS = (0.5, 0.75), (0.05, 0.3)
Outputs = list[list[str]]


def sampled(folder: Path, lines: list[str], temperature: float) -> Outputs:
    """By CTranslate2, among the 50 likeliest pieces as is transformers' default."""
    if not folder.exists():
        ctranslate2.converters.TransformersConverter(BASE).convert(str(folder))
    vocabulary = shipped("de")._model.vocabulary
    names: list[str] = vocabulary.pieces  # type: ignore[attr-defined]
    ids = {name: at for at, name in enumerate(names)}
    ctranslate2.set_random_seed(1)
    found = ctranslate2.Translator(str(folder), intra_threads=1).translate_batch(
        [[names[at] for at in vocabulary.encode_source(each)] for each in lines],
        max_batch_size=32,
        beam_size=1,
        num_hypotheses=OUTPUTS,
        sampling_topk=50,
        sampling_temperature=temperature,
    )
    return [[vocabulary.decode([ids[x] for x in own]) for own in each.hypotheses] for each in found]


@torch.inference_mode()
def searched(lines: list[str], strength: float) -> Outputs:
    """The n-best list, or our diverse beam search: transformers has its only as remote code."""
    model = shipped("de")._model
    options = SearchOptions.from_keywords({"nbest": OUTPUTS}, model.defaults)
    if strength:
        options = replace(options, diverse_beam_groups=OUTPUTS, diverse_beam_strength=strength)
    vocabulary = model.vocabulary
    found = drafter_for(model).search(list(map(vocabulary.encode_source, lines)), options)
    return [[vocabulary.decode(each.pieces) for each in own] for own in found]


def run_methods(trial: Trial, sources: list[str]) -> dict[str, Outputs]:
    # In parts, so that a long run can be taken up again.
    parts = (sources[at : at + BLIND_LINES] for at in range(0, len(sources), BLIND_LINES))
    found = (trial.controlled("de", each, variants=OUTPUTS, no_split=True) for each in parts)
    methods = {"`--variants 5`": [each["all"] for part in found for each in part]}
    runs = {"n-best list": partial(searched, sources, 0)}
    draw = partial(sampled, trial.work / "ctranslate2", sources)
    runs |= {f"sampling, {x}": partial(draw, x) for x in TEMPERATURES}
    runs |= {f"diverse beam search, {x}": partial(searched, sources, x) for x in STRENGTHS}
    # All get today's spelling, which would otherwise tell ours apart.
    modern = shipped("de")._pipeline.speller.spell_text
    for name, run in runs.items():
        pairs = zip(sources, trial.kept([name, sources], run), strict=True)
        methods[name] = [[modern(text, source).text for text in own] for source, own in pairs]
    return methods


def rows(methods: dict[str, Outputs], references: list[str]) -> Iterator[Row]:
    counts = {name: count(outputs, references) for name, outputs in methods.items()}
    ours, compared = next(iter(counts.values())), set()
    for name, outputs in methods.items():
        quality, overlap = quality_and_overlap(counts[name].sum(0))
        texts = sum(len(set(each)) for each in outputs) / len(outputs)
        row: Row = {"method": name, "mean BLEU": quality, "pairwise BLEU": overlap, "texts": texts}
        rival, _, setting = name.partition(", ")
        if setting and rival not in compared:
            compared.add(rival)
            own = [each for other, each in counts.items() if other.startswith(rival)]
            row = {**row, "variants' overlap at equal BLEU": overlap_gap(ours, own)}
        yield row


def write_blind(folder: Path, sources: list[str], methods: dict[str, Outputs]) -> None:
    """A text that several methods gave is labelled once."""
    shuffler, lines = random.Random(1), []
    for at, source in enumerate(sources[:BLIND_LINES]):
        texts = sorted({text for outputs in methods.values() for text in outputs[at]})
        shuffler.shuffle(texts)
        lines += [f"# {source}", *(f"{at}.{n}\t{text}" for n, text in enumerate(texts))]
    (folder / "blind.tsv").write_text("\n".join(lines) + "\n", "utf-8")
    key = {name: outputs[:BLIND_LINES] for name, outputs in methods.items()}
    (folder / "blind_key.json").write_text(json.dumps(key), "utf-8")


if __name__ == "__main__":
    trial = Trial(__doc__, lines=1000)
    sources, references = (trial.lines("de", "tatoeba", side) for side in ("en", "de"))
    methods = run_methods(trial, sources)
    write_blind(trial.work, sources, methods)
    formats = dict.fromkeys(("mean BLEU", "pairwise BLEU", "texts"), ".1f")
    formats["variants' overlap at equal BLEU"] = "+.1f"
    trial.table("variants", rows(methods, references), formats)
