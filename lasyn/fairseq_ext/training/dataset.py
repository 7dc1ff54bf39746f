"""fairseq's sentence pairs with a tag for each target piece."""

from typing import Any

import numpy as np
import torch
from fairseq.data import BaseWrapperDataset, ConcatDataset, LanguagePairDataset, data_utils

from lasyn.models.latent.loss import NO_TAG


class TaggedPairs(BaseWrapperDataset):
    """Batches gain `tags` (B, T): stored tag ids, or NO_TAG where there is none."""

    def __init__(self, pairs: LanguagePairDataset, tags: Any) -> None:
        super().__init__(pairs)
        self.tags = tags

    def collater(self, samples: list[dict[str, Any]]) -> dict[str, Any]:
        batch = self.dataset.collater(samples)
        if batch:
            batch["tags"] = torch.full_like(batch["target"], NO_TAG)
            for row, index in enumerate(batch["id"].tolist()):
                if self.tags is not None and index < len(self.tags):
                    tags = self.tags[index]
                    batch["tags"][row, : len(tags)] = tags
        return batch

    def filter_indices_by_size(self, indices: np.ndarray, max_sizes: Any) -> Any:
        return self.dataset.filter_indices_by_size(indices, max_sizes)

    def num_tokens_vec(self, indices: np.ndarray) -> np.ndarray:
        return self.dataset.num_tokens_vec(indices)

    def batch_by_size(self, indices: np.ndarray, **limits: Any) -> Any:
        return self.dataset.batch_by_size(indices, **limits)


def load_tags(prefix: str) -> Any:
    return data_utils.load_indexed_dataset(prefix, dataset_impl="mmap")


def with_reverse(pairs: LanguagePairDataset) -> LanguagePairDataset:
    """The pairs, then each again with its sides swapped."""
    return LanguagePairDataset(
        ConcatDataset([pairs.src, pairs.tgt]),
        np.concatenate([pairs.src_sizes, pairs.tgt_sizes]),
        pairs.src_dict,
        ConcatDataset([pairs.tgt, pairs.src]),
        np.concatenate([pairs.tgt_sizes, pairs.src_sizes]),
        pairs.tgt_dict,
        left_pad_source=pairs.left_pad_source,
    )
