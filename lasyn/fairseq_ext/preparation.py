"""`lasyn prepare`: raw parallel text to fairseq's binary format, with tags."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import torch
from fairseq.data.indexed_dataset import MMapIndexedDatasetBuilder, best_fitting_int_dtype
from joblib import cpu_count
from safetensors.torch import save
from tqdm import tqdm

from lasyn.data.corpus import Corpus
from lasyn.data.encoding import CHUNK_ROWS, Encoder, Pair, encode_rows
from lasyn.data.options import PrepareOptions
from lasyn.data.prepared import COUNTS, PREPARED, SUBWORDS, Prepared
from lasyn.data.tagging import Tagger, explain
from lasyn.errors import InputError
from lasyn.files import staged
from lasyn.text.subwords import SPECIALS, Subwords
from lasyn.text.tagset import CONTINUE, END

MAX_TAGS = 2000


def prepare(options: PrepareOptions) -> Prepared:
    """Write the folder `options.out`, and return what its manifest says."""
    _check(options)
    languages = [options.source_lang, options.target_lang]
    suffixes = [*languages, options.tags_from] if options.tags_from else languages
    prefixes = {"train": options.train, "valid": options.valid, "test": options.test}
    corpora = {split: Corpus(path, suffixes) for split, path in prefixes.items() if path}
    tagger = Tagger(options.tagger, options.tagset) if options.tagger else None
    if options.spm_model:
        subwords = Subwords(options.spm_model.read_bytes(), options.lowercase, options.spm_model)
    else:
        lines = (line for row in corpora["train"] if row[0] and row[1] for line in row[:2])
        subwords = Subwords.learn(lines, options.vocab_size, options.lowercase)

    with staged(options.out, PREPARED) as scratch:
        tags = [] if options.no_tags else [END, CONTINUE]
        data = Prepared(scratch, languages[0], languages[1], options.lowercase, tags, {}, {})
        writer = _Writer(data, subwords, options.max_length)
        for split, corpus in corpora.items():
            workers = min(options.workers or cpu_count(), -(-len(corpus) // CHUNK_ROWS))
            pairs = encode_rows(corpus, Encoder(subwords, tagger), workers)
            writer.write(split, tqdm(pairs, split, len(corpus), unit=" pairs", mininterval=1))
        writer.finish()
    return replace(data, folder=options.out)


def _check(options: PrepareOptions) -> None:
    if sum(map(bool, (options.tagger, options.tags_from, options.no_tags))) != 1:
        raise InputError("give exactly one of --tagger, --tags-from and --no-tags")
    if not (options.train or (options.spm_model and (options.valid or options.test))):
        raise InputError("give --train, or --spm-model with --valid or --test")
    if options.source_lang == options.target_lang:
        raise InputError("--source-lang and --target-lang must differ")
    for language in (options.source_lang, options.target_lang):
        # fairseq reads the language pair back from file names, split at . and -
        if not re.fullmatch(r"\w+", language) or language == "tags":
            raise InputError(f"language {language}: use letters, digits and _, and not 'tags'")
    for name in ("vocab_size", "max_length", "workers"):
        if getattr(options, name) is not None and getattr(options, name) < 1:
            raise InputError(f"--{name.replace('_', '-')} must be at least 1")


class _Writer:
    def __init__(self, data: Prepared, subwords: Subwords, max_length: int) -> None:
        self.data, self.subwords, self.max_length = data, subwords, max_length
        self.tag_ids = {tag: index for index, tag in enumerate(data.tags)}
        self.piece_counts: Counter[int] = Counter()
        self.tag_counts: Counter[tuple[int, int]] = Counter()

    def write(self, split: str, pairs: Iterable[Pair]) -> None:
        data = self.data
        sides = [data.source_lang, data.target_lang, *(["tags"] if data.tags else [])]
        dtype = best_fitting_int_dtype(len(self.subwords.pieces))
        files = [MMapIndexedDatasetBuilder(data.prefix(split, s) + ".bin", dtype) for s in sides]
        tally = data.splits[split] = {"kept": 0, "blank": 0, "too_long": 0}
        for pair in pairs:
            lengths = len(pair.source), len(pair.target)
            # Other splits keep every line, so that output line n is input line n.
            if split == "train" and (min(lengths) == 1 or max(lengths) > self.max_length):
                tally["blank" if min(lengths) == 1 else "too_long"] += 1
                continue
            tally["kept"] += 1
            tags = [self._tag_id(tag) for tag in pair.tags or []]
            if split == "train":
                self.piece_counts.update(pair.source + pair.target)
                self.tag_counts.update(zip(tags, pair.target, strict=False))
            for file, ids in zip(files, (pair.source, pair.target, tags), strict=False):
                file.add_item(torch.from_numpy(np.array(ids)))
        if not tally["kept"]:
            raise InputError(f"no training pair is within --max-length {self.max_length}")
        for file, side in zip(files, sides, strict=True):
            file.finalize(data.prefix(split, side) + ".idx")

    def _tag_id(self, tag: str) -> int:
        if tag not in self.tag_ids:
            if len(self.tag_ids) == MAX_TAGS:
                raise InputError(
                    f"over {MAX_TAGS:,} different tags, such as {tag}: are they words?"
                )
            self.tag_ids[tag] = len(self.data.tags)
            self.data.tags.append(tag)
        return self.tag_ids[tag]

    def finish(self) -> None:
        data, pieces = self.data, self.subwords.pieces
        entries = "".join(
            f"{pieces[i]} {self.piece_counts[i]}\n" for i in range(len(SPECIALS), len(pieces))
        )
        for language in (data.source_lang, data.target_lang):
            (data.folder / f"dict.{language}.txt").write_text(entries, encoding="utf-8")
        (data.folder / SUBWORDS).write_bytes(self.subwords.model)
        counts = np.zeros((len(data.tags), len(pieces)), dtype=np.int64)
        for place, count in self.tag_counts.items():
            counts[place] = count
        (data.folder / COUNTS).write_bytes(save({"counts": torch.from_numpy(counts)}))
        data.meanings = {tag: meaning for tag in data.tags if (meaning := explain(tag))}
        data.save()
