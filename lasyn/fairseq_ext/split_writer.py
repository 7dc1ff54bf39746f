"""Writing encoded sentence pairs in fairseq's binary format."""

import logging
from collections import Counter
from collections.abc import Iterable

import numpy as np
import torch
from fairseq.data.indexed_dataset import MMapIndexedDatasetBuilder, best_fitting_int_dtype

from lasyn.data.corpus import MAX_TAGS
from lasyn.data.encoding import Pair
from lasyn.data.tagging import explain
from lasyn.errors import InputError
from lasyn.storage.prepared import Prepared
from lasyn.text.subwords import SPECIALS, Subwords
from lasyn.text.tagset import CONTINUE, END

logger = logging.getLogger("lasyn")


class SplitWriter:
    """Fills the folder of `data` with splits, and then with their dictionaries and manifest."""

    def __init__(
        self, data: Prepared, subwords: Subwords, max_length: int, earlier: Prepared | None
    ) -> None:
        """`earlier` is the finished folder that the splits are added to, if any."""
        self.data, self.subwords, self.max_length = data, subwords, max_length
        self.tag_ids = {tag: index for index, tag in enumerate(data.tags)}
        self.piece_counts: Counter[int] = Counter()
        self.tag_counts: Counter[tuple[int, int]] = Counter()
        # Models may have been trained on the earlier folder, so its tags and counts stay fixed.
        self.fixed = bool(earlier and "train" in earlier.splits)
        self.commonest_tag = 0
        if earlier and self.fixed and earlier.tags:
            self.commonest_tag = 2 + int(earlier.counts()[2:].sum(1).argmax())

    def write(self, split: str, pairs: Iterable[Pair]) -> None:
        data = self.data
        sides = [data.source_lang, data.target_lang, *(["tags"] if data.tags else [])]
        dtype = best_fitting_int_dtype(len(self.subwords.pieces))
        files = [MMapIndexedDatasetBuilder(data.prefix(split, s) + ".bin", dtype) for s in sides]
        tally = data.splits[split] = {"kept": 0, "blank": 0, "too_long": 0}
        seen: Counter[str] = Counter()
        for pair in pairs:
            lengths = len(pair.source), len(pair.target)
            # Other splits keep every line, so that output line n is input line n.
            if split == "train" and (min(lengths) == 1 or max(lengths) > self.max_length):
                tally["blank" if min(lengths) == 1 else "too_long"] += 1
                continue
            tally["kept"] += 1
            tags = [self._tag_id(tag) for tag in pair.tags or []]
            if self.fixed:
                seen.update(tag for tag in pair.tags or [] if tag not in (END, CONTINUE))
            if split == "train":
                self.piece_counts.update(pair.source + pair.target)
                self.tag_counts.update(zip(tags, pair.target, strict=False))
            for file, ids in zip(files, (pair.source, pair.target, tags), strict=False):
                file.add_item(torch.from_numpy(np.array(ids)))
        if not tally["kept"]:
            raise InputError(f"no training pair is within --max-length {self.max_length}")
        self._report_new_tags(split, seen)
        for file, side in zip(files, sides, strict=True):
            file.finalize(data.prefix(split, side) + ".idx")

    def _tag_id(self, tag: str) -> int:
        if tag not in self.tag_ids:
            if self.fixed:
                return self.commonest_tag
            if len(self.tag_ids) == MAX_TAGS + 2:
                raise InputError(f"over {MAX_TAGS:,} different tags, such as {tag}; use fewer")
            self.tag_ids[tag] = len(self.data.tags)
            self.data.tags.append(tag)
        return self.tag_ids[tag]

    def _report_new_tags(self, split: str, seen: Counter[str]) -> None:
        new = Counter({tag: n for tag, n in seen.items() if tag not in self.tag_ids})
        if not new:
            return
        examples = " ".join(tag for tag, _ in new.most_common(5))
        found = f"{split}: {new.total()} words have tags that the folder lacks ({examples})"
        if new.total() > seen.total() / 2:
            raise InputError(f"{found}; tag it as the training text was tagged")
        logger.warning("%s; they are stored as %s", found, self.data.tags[self.commonest_tag])

    def finish(self) -> None:
        data, pieces = self.data, self.subwords.pieces
        if not self.fixed:
            entries = "".join(
                f"{pieces[i]} {self.piece_counts[i]}\n" for i in range(len(SPECIALS), len(pieces))
            )
            for language in (data.source_lang, data.target_lang):
                (data.folder / f"dict.{language}.txt").write_text(entries, encoding="utf-8")
            data.save_counts(self.tag_counts, len(pieces))
            data.meanings = {tag: meaning for tag in data.tags if (meaning := explain(tag))}
        data.save()
