"""t5-small-en-de beside CTranslate2, on one thread and in CPU seconds. The systems take turns."""

import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import torch
from ctranslate2_peer import LIBRARIES, Peer
from peers import BASE
from trial import Row, Trial, shipped

from lasyn.text.lines import read_lines
from transmetrics.text import bleu, bleu_difference

ROUNDS, BATCHES = 4, (32, 64)
EXACT = "fp32", "CTranslate2"  # it writes the base's own text
System = Callable[[list[str]], tuple[list[str], float]]  # gives its CPU seconds too


def convert(folder: Path, model: Any) -> None:
    """With a vocabulary map that allows what our shortlist does."""
    if not folder.exists():
        import ctranslate2

        ctranslate2.converters.TransformersConverter(BASE).convert(str(folder))
    names, shortlist = model.vocabulary.pieces, model.shortlist
    table = {"": shortlist.pieces} | {x: shortlist.copied([at]) for at, x in enumerate(names)}
    lines = (
        f"{x}\t{' '.join(names[at] for at in own if at < len(names))}\n"
        for x, own in table.items()
        if own
    )
    (folder / "vmap.txt").write_text("".join(lines), "utf-8")


def systems(trial: Trial, precision: str) -> dict[str, System]:
    ours, folder = shipped("de", precision), trial.work / "ctranslate2"
    convert(folder, ours._model)
    vocabulary = ours._model.vocabulary
    names: list[str] = vocabulary.pieces  # type: ignore[attr-defined]
    ids = {name: at for at, name in enumerate(names)}

    def theirs(peer: Peer, batch: int, mapped: bool, lines: list[str]) -> tuple[list[str], float]:
        pieces = [[names[at] for at in vocabulary.encode_source(each)] for each in lines]
        found, spent = peer.translate(pieces, beam_size=4, max_batch_size=batch, use_vmap=mapped)
        return [vocabulary.decode([ids[x] for x in each]) for each in found], spent

    def own(lines: list[str]) -> tuple[list[str], float]:
        start, found = time.process_time(), ours.translate(lines, no_split=True)
        return [each.text for each in found], time.process_time() - start

    valid = list(read_lines(trial.data / "en-de/news.valid.en"))
    peers = {name: Peer(folder, precision.replace("fp", "float"), name) for name in LIBRARIES}

    def fastest() -> tuple[str, int]:
        def spent(name: str, batch: int, count: int) -> float:
            seconds = theirs(peers[name], batch, False, valid[:count])[1]
            print(f"{precision}, {name}, batches of {batch}: {seconds:.1f} s for {count} lines")
            return seconds

        name = min(peers, key=lambda x: spent(x, BATCHES[0], 64))
        return name, min(BATCHES, key=lambda x: spent(name, x, 128))

    name, batch = trial.kept(["CTranslate2", precision], fastest)
    print(f"{precision}: CTranslate2 is fastest with {name}, in batches of {batch}", flush=True)
    return {
        "CTranslate2": partial(theirs, peers[name], batch, False),
        "CTranslate2, vocabulary map": partial(theirs, peers[name], batch, True),
        "ours, with tags": own,
    }


def rows(trial: Trial) -> Iterator[Row]:
    sources, references = (trial.lines("de", "news", side) for side in ("en", "de"))
    size = -(-len(sources) // ROUNDS)
    # Mending letters and spelling changes BLEU, and is no part of the search.
    modern, texts = shipped("de")._pipeline.speller.spell_text, dict[tuple[str, str], list[str]]()
    for precision in ("fp32", "int8"):
        own, times = systems(trial, precision), dict[str, list[float]]()
        for system in own.values():
            system(sources[:2])
        for lines in (sources[at : at + size] for at in range(0, len(sources), size)):
            for name, system in own.items():
                found, seconds = system(lines)
                times.setdefault(name, []).append(seconds)
                spelled = (modern(*pair).text for pair in zip(found, lines, strict=True))
                texts.setdefault((precision, name), []).extend(spelled)
        for name, spent in times.items():
            ratios = [a / b for a, b in zip(spent, times["CTranslate2"], strict=True)]
            found, middle = texts[precision, name], sum(spent) / sum(times["CTranslate2"])
            row: dict[str, object] = {"precision": precision, "system": name}
            row |= {"CPU seconds": sum(spent), "BLEU": bleu(found, references).value}
            if name != "CTranslate2":
                row["time ratio"] = f"{middle:.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
            if (precision, name) != EXACT:
                row["BLEU over the first row"] = bleu_difference(
                    [found], [texts[EXACT]], references
                )
                row["same text"] = statistics.mean(map(str.__eq__, found, texts[EXACT])) * 1.0
            print(precision, name, f"{sum(spent):.1f} s", flush=True)
            yield row


if __name__ == "__main__":
    torch.set_num_threads(1)
    trial = Trial(__doc__, lines=1000)
    formats = {"CPU seconds": ".1f", "BLEU": ".2f", "BLEU over the first row": "+.2f"}
    trial.table("pace", rows(trial), formats | {"same text": ".0%"})
