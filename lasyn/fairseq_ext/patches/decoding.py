"""Patches for fairseq-generate and fairseq-interactive."""

import logging
import sys
from collections.abc import Iterator
from itertools import count, islice
from typing import Any
from unittest.mock import patch

import torch
from fairseq.search import DiverseBeamSearch
from fairseq.tasks import FairseqTask
from fairseq.tasks.translation import TranslationTask

from lasyn.errors import InputError
from lasyn.fairseq_ext.generation.raw_text import RawText, is_split, prepared_data
from lasyn.fairseq_ext.patches.install import patches, patches_command
from lasyn.text.lines import clean, raw_lines
from lasyn.text.sentences import split_sentences

logger = logging.getLogger("lasyn")
_line_numbers = count(1)  # of fairseq-interactive's input


@patches(DiverseBeamSearch, "step")
def _number_batch_rows(
    original: Any, search: Any, step: int, lprobs: Any, scores: Any, tokens: Any, ids: torch.Tensor
) -> Any:
    """Diverse beam search indexes its batch by the sentences' numbers in the corpus."""
    if not step:
        search.first_ids = ids
    rows = (ids[:, None] == search.first_ids).nonzero()[:, 1]
    return original(search, step, lprobs, scores, tokens, rows)


@patches_command("generate", "_main")
def _decode_one_shard(original: Any, cfg: Any, *args: Any) -> Any:
    """--num-shards and --shard-id are ignored, so every shard decodes everything."""
    shards, shard = cfg.dataset.num_shards, cfg.dataset.shard_id
    if not 0 <= shard < shards:
        raise InputError(f"--shard-id {shard} must be at least 0 and below --num-shards {shards}")
    if shards == 1:
        return original(cfg, *args)
    iterate = FairseqTask.get_batch_iterator

    # Sentences are dealt out, not batches: a small test set may be a single batch.
    def iterate_shard(task: Any, dataset: Any, *args: Any, **kwargs: Any) -> Any:
        indices = dataset.ordered_indices()
        indices = indices[indices % shards == shard]
        if not len(indices):
            raise InputError(f"--shard-id {shard} gets none of the {len(dataset)} sentences")
        with patch.object(dataset, "ordered_indices", return_value=indices):
            return iterate(task, dataset, *args, **kwargs | {"num_shards": 1, "shard_id": 0})

    with patch.object(FairseqTask, "get_batch_iterator", iterate_shard):
        return original(cfg, *args)


@patches(TranslationTask, "build_bpe")
def _encode_raw_text(original: Any, task: Any, args: Any) -> Any:
    """Without --bpe, raw text is read as <unk>, although prepared data has its subword model."""
    bpe = original(task, args)
    if bpe is None and (data := prepared_data(task)):
        return RawText(data.subwords(), always_decodes=task.cfg._name == "lasyn")
    return bpe


@patches_command("interactive", "buffered_read")
def _read_lines(original: Any, path: str, size: int) -> Iterator[list[str]]:
    """A lone CR ends a line, a BOM is kept, and a pipe gets no answer until it closes."""
    lines = (line.replace("\ufeff", "").strip() for line in raw_lines(path))
    while batch := list(islice(lines, size)):
        yield batch
        sys.stdout.flush()


@patches_command("interactive", "make_batches")
def _check_lines(original: Any, lines: list[str], cfg: Any, task: Any, *args: Any) -> Any:
    """Text is not cleaned as the training text was, and what gets lost is not reported."""
    if cfg.dataset.num_shards != 1:
        raise InputError("--num-shards works with fairseq-generate; here, split the input")
    data = prepared_data(task)
    if not data:  # other people's models get their text as it is
        return original(lines, cfg, task, *args)
    name = "standard input" if cfg.interactive.input == "-" else cfg.interactive.input
    cleaned = []
    for line, number in zip(lines, _line_numbers, strict=False):
        # Under --constraints, tabs separate the source from the phrases that it must yield.
        source, *phrases = map(clean, line.split("\t") if cfg.generation.constraints else [line])
        cleaned.append("\t".join([source, *filter(None, phrases)]))
        if is_split(source):
            continue
        if unknown := data.subwords().unknown(" ".join([source, *phrases])):
            logger.warning(
                "%s:%d: the model does not know the characters %s", name, number, unknown
            )
        if len(split_sentences(source, data.source_lang)) > 1:
            advice = "which lasyn translate would split; here some may be lost"
            logger.warning("%s:%d: holds several sentences, %s", name, number, advice)
    return original(cleaned, cfg, task, *args)
