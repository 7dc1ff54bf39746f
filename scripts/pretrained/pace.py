"""t5-small-en-de beside its peers, on one thread and in CPU seconds. The systems take turns."""

import resource
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import ctranslate2
import torch
from parity import translate
from peers import BASE
from transformers import AutoTokenizer
from trial import Row, Trial, shipped

from transmetrics.text import bleu, bleu_difference

NEWS_LINES, FORMALITY_LINES, ROUNDS = 50, 40, 3
INT8_LINES = 500
Work = Callable[[], object]


def cpu_seconds(work: Work) -> float:
    def now() -> float:
        children = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.process_time() + children.ru_utime + children.ru_stime

    start = now()
    work()
    return now() - start


def compare(measure: str, beside: str, rounds: Sequence[tuple[Work, Work]]) -> dict[str, object]:
    times = [list(map(cpu_seconds, pair)) for pair in rounds]
    ratios = [ours / theirs for ours, theirs in times]
    medians = (statistics.median(each) for each in zip(*times, strict=True))
    return {
        "measure": measure,
        "beside": beside,
        "CPU seconds": " / ".join(f"{each:.1f}" for each in medians),
        "ratio": f"{statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})",
    }


def converted(trial: Trial, precision: str) -> Callable[[list[str]], list[str]]:
    folder, tokenizer = trial.work / "ctranslate2", AutoTokenizer.from_pretrained(BASE)
    if not folder.exists():
        ctranslate2.converters.TransformersConverter(BASE).convert(str(folder))
    kind = {"fp32": "float32"}.get(precision, precision)
    model = ctranslate2.Translator(str(folder), compute_type=kind, intra_threads=1)

    def run(lines: list[str]) -> list[str]:
        prompts = [f"translate English to German: {line}" for line in lines]
        pieces = [[*tokenizer.tokenize(each), "</s>"] for each in prompts]
        results = model.translate_batch(pieces, beam_size=4, max_batch_size=32)
        return [tokenizer.convert_tokens_to_string(each.hypotheses[0]) for each in results]

    return run


def whole_process(argv: list[str], peaks: list[int]) -> None:
    """GNU time gives the peak, since a child's own rusage starts from its parent's size."""
    command, text = ["time", "-f", "%M", *argv], "The committee approved the budget.\n"
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=True)
    peaks.append(int(done.stderr.split()[-1]) // 1024)


def speeds(trial: Trial) -> Iterator[Row]:
    news = trial.lines("de", "news", "en")[:NEWS_LINES]
    for precision in ("fp32", "int8"):
        ours, theirs = shipped("de", precision).translate, converted(trial, precision)
        ours(news[:4]), theirs(news[:4])
        pair = partial(ours, news, no_split=True), partial(theirs, news)
        measure = f"{NEWS_LINES} news lines with tags, {precision}"
        yield compare(measure, f"CTranslate2 {precision}", [pair] * ROUNDS)

    talk, free = trial.lines("de", "formality", "en"), shipped("de").translate
    parts = [talk[at :: len(talk) // FORMALITY_LINES] for at in range(ROUNDS)]
    pairs = [(partial(free, each, formality="informal"), partial(free, each)) for each in parts]
    yield compare(f"`--formality informal`, {FORMALITY_LINES} segments", "our free pass", pairs)

    peaks: tuple[list[int], list[int]] = [], []
    command = [sys.executable, "-m", "lasyn", "translate", "t5-small-en-de"]
    script = [sys.executable, str(Path(__file__).with_name("one_sentence.py"))]
    both = partial(whole_process, command, peaks[0]), partial(whole_process, script, peaks[1])
    row = compare("one sentence, whole process", "a transformers script", [both] * ROUNDS)
    yield row | {"peak MB": " / ".join(str(max(each)) for each in peaks)}


def precisions(trial: Trial) -> Iterator[Row]:
    sources, references = (trial.lines("de", "news", side)[:INT8_LINES] for side in ("en", "de"))
    full, small = (translate(trial, each, "de", sources, 4) for each in ("fp32", "int8"))
    yield {"precision": "fp32", "BLEU": bleu(full, references).value}
    yield {
        "precision": "int8",
        "BLEU": bleu(small, references).value,
        "over fp32": bleu_difference([small], [full], references),
        "same text": sum(map(str.__eq__, full, small)) / len(full),
    }


if __name__ == "__main__":
    torch.set_num_threads(1)
    trial = Trial(__doc__)
    trial.table("pace", speeds(trial), {})
    formats = {"BLEU": ".2f", "over fp32": "+.2f", "same text": ".0%"}
    trial.table("precision", precisions(trial), formats)
