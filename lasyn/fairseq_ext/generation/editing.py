"""Named controls and terms in fairseq's commands, by the step that `lasyn translate` uses."""

import logging
from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any

from torch import Tensor

from lasyn.models.backbone import Finished
from lasyn.models.batches import padded
from lasyn.models.interface import Profile
from lasyn.models.latent.model import LatentModel
from lasyn.models.latent.network import Network
from lasyn.models.latent.rescoring import rescore
from lasyn.options import SearchOptions
from lasyn.pipeline.run import Pipeline
from lasyn.pipeline.segment import Segment
from lasyn.search.pieces.steering import Steering
from lasyn.text.vocabulary import Vocabulary

logger = logging.getLogger("lasyn")


class Editing:
    """Translates freely, then changes each output as little as the request allows."""

    def __init__(
        self,
        network: Network,
        vocabulary: Vocabulary,
        languages: Sequence[str],
        options: SearchOptions,
    ) -> None:
        self.model = LatentModel(network, vocabulary, Profile(languages[0], languages[1]))
        self.pipeline, self.options = Pipeline(self.model), options
        # What the model cannot do is refused before any input is read.
        self.pipeline.editor.request(options)
        unset: Any = {x.name: x.default for x in fields(options) if x.metadata["per_line"]}
        self.free = Steering([network], replace(options, glossary=None, **unset), vocabulary.decode)

    def search(self, source: Tensor, lines: Sequence[int]) -> list[list[Finished]]:
        """As `Steering.search`. What cannot be met is logged, and the rest is applied."""
        model, results = self.model, self.free.search(source)
        ids = [[piece for piece in row if piece != model.specials.pad] for row in source.tolist()]
        rows = [row for row, own in enumerate(results) if own and ids[row][1:]]
        segments = [self._segment(ids[row], results[row]) for row in rows]
        for row, each in zip(rows, self.pipeline.revise(segments, None), strict=True):
            for warning in each.warnings:
                logger.warning("sentence %d: %s", lines[row], warning)
            # fairseq prints each piece's own score and tag.
            if targets := [draft.reading.pieces for (draft,) in each.outputs if draft.reading]:
                sides = padded([ids[row]] * len(targets), model), padded(targets, model)
                results[row] = rescore([model.network], *sides, self.options)[0]
        return results

    def _segment(self, source: list[int], free: list[Finished]) -> Segment:
        text = self.model.vocabulary.decode(source)
        outputs = tuple((self.pipeline.write(self.model.reading(each)),) for each in free)
        return Segment(text, self.options, self.free.options, None, (text,), (source,), outputs)
