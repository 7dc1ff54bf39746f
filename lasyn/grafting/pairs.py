"""Noticing training files whose lines are not translations of each other."""

import logging
from itertools import islice

import torch

from lasyn.data.corpus import Corpus
from lasyn.models.bases.registry import Base
from lasyn.models.batches import padded
from lasyn.models.latent.network import teacher_forced

logger = logging.getLogger("lasyn")
SAMPLED, LONGEST = 48, 60  # pairs from all over the files; the pieces of a side that are read
LEAST_GAIN = 0.5  # nats a piece, by which its own source makes a real translation likelier
MOST_DOUBTFUL = 0.25


@torch.no_grad()
def check_pairs(corpus: Corpus, base: Base) -> None:
    """Warn if the base finds many targets no likelier after their sources than after others."""
    spread = islice(enumerate(corpus, 1), 0, None, max(1, len(corpus) // SAMPLED))
    rows = [(number, row) for number, row in spread if len(row) > 1 and all(row)]
    if len(rows) < 2:
        return
    model, vocabulary = base.model, base.vocabulary
    most = min(LONGEST, model.max_source, model.max_target)
    source = padded([vocabulary.encode_source(row[0])[:most] for _, row in rows], model)
    targets = [[*vocabulary.encode(row[1]), model.specials.eos][:most] for _, row in rows]

    def scores(source: torch.Tensor) -> list[float]:
        states = teacher_forced(model, source, padded(targets, model))  # (B, T, d)
        return [
            model.logits(h[: len(ids)]).log_softmax(-1)[range(len(ids)), ids].mean().item()
            for h, ids in zip(states, targets, strict=True)
        ]

    gains = zip(rows, scores(source), scores(source.roll(1, 0)), strict=True)
    doubtful = [number for (number, _), own, other in gains if own - other < LEAST_GAIN]
    if len(doubtful) > MOST_DOUBTFUL * len(rows):
        middle = doubtful[len(doubtful) // 2]
        logger.warning(
            "%s: the base finds %d of %d sampled lines unlikely as translations of %s, "
            "such as line %d; are the files shifted against each other?",
            *(corpus.paths[1], len(doubtful), len(rows), corpus.paths[0], middle),
        )
