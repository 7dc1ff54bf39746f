"""K optimiser steps for each E-step: the trainer is handed every update's batches K times."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from fairseq.data.iterators import CountingIterator, EpochBatchIterator
from torch import Tensor


@dataclass
class Frozen:
    """A batch's responsibilities, shared by its K steps.

    They sit in an object because fairseq copies a batch's dicts and casts its tensors.
    """

    responsibilities: Tensor | None = None


class EmIterator(EpochBatchIterator):
    """Repeats each update K times. Its position counts the repeats, so any update can resume."""

    em_steps: int
    update_freq: list[int]

    @classmethod
    def around(
        cls, plain: EpochBatchIterator, em_steps: int, update_freq: list[int]
    ) -> "EmIterator":
        iterator = cls.__new__(cls)
        iterator.__dict__.update(vars(plain), em_steps=em_steps, update_freq=update_freq)
        iterator.skip_remainder_batch = False
        iterator.whole_groups = plain.skip_remainder_batch
        return iterator

    def _group_size(self, epoch: int) -> int:
        return self.update_freq[min(epoch, len(self.update_freq)) - 1]

    def _length(self, epoch: int) -> int:
        batches, size = super().__len__(), self._group_size(epoch)
        groups = batches // size if self.whole_groups else -(-batches // size)
        return groups * size * self.em_steps

    def __len__(self) -> int:
        return self._length(self.epoch)

    def _get_iterator_for_epoch(
        self, epoch: int, shuffle: bool, fix_batches_to_gpus: bool = False, offset: int = 0
    ) -> CountingIterator | None:
        size = self._group_size(epoch)
        done, inside = divmod(offset, size * self.em_steps)
        batches = super()._get_iterator_for_epoch(epoch, shuffle, fix_batches_to_gpus, done * size)
        if batches is None:
            return None
        repeated = islice(self._repeat(batches, size), inside, None)
        return CountingIterator(repeated, start=offset, total=self._length(epoch))

    def _repeat(self, batches: Iterator[dict[str, Any]], size: int) -> Iterator[dict[str, Any]]:
        while found := list(islice(batches, size)):
            group = [{**batch, "frozen": Frozen()} for batch in found if batch]
            # Empty batches go first: fairseq discards a whole update's size if its last is empty.
            yield from ([{}] * (size - len(group)) + group) * self.em_steps
