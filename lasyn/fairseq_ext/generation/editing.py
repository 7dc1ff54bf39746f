"""Named controls and terms in fairseq's commands, by the editor that `lasyn translate` uses."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from torch import Tensor

from lasyn.backbones.batches import padded
from lasyn.backbones.network import Network
from lasyn.engines.latent import latent_editor
from lasyn.guided.editor import Outcome
from lasyn.guided.request import Sentence
from lasyn.search.options import Finished, SearchOptions, public_options
from lasyn.search.rescoring import rescore
from lasyn.search.steering import Steering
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
        self.network, self.options = network, options
        self.editor = latent_editor(network, vocabulary, languages)
        self.editor.request(options)  # refuses what the model cannot do, before any input is read
        unset = {each.name: each.default for each in public_options() if each.per_line}
        self.free = Steering([network], replace(options, glossary=None, **unset), vocabulary.decode)

    def search(self, source: Tensor, lines: Sequence[int]) -> list[list[Finished]]:
        """As `Steering.search`. Where the best output cannot be changed, all stay free."""
        model, results = self.editor.model, self.free.search(source)
        pad = model.specials.pad
        ids = [[piece for piece in row if piece != pad] for row in source.tolist()]
        outputs = [(row, each) for row, own in enumerate(results) for each in own if ids[row][1:]]
        if not outputs:
            return results
        rows = [row for row, _ in outputs]
        readings = model.read(source, [each.pieces for _, each in outputs], rows, None)
        requests = [
            ([Sentence(model.vocabulary.decode(ids[row]), ids[row], reading)], self.options)
            for row, reading in zip(rows, readings, strict=True)
        ]
        outcomes = iter(self.editor.edit(requests))
        for row in dict.fromkeys(rows):
            own = [next(outcomes) for _ in results[row]]
            if own[0].warning:
                logger.warning("sentence %d: %s", lines[row], own[0].warning)
            else:
                results[row] = self._edited(ids[row], results[row], own)
        return results

    def _edited(
        self, source: list[int], free: list[Finished], outcomes: list[Outcome]
    ) -> list[Finished]:
        """The distinct outputs that meet the request, with each piece's own score and tag."""
        targets = dict.fromkeys(
            tuple((outcome.changed[0] or old).pieces)
            for old, outcome in zip(free, outcomes, strict=True)
            if outcome.changed
        )
        sides = [source] * len(targets), list(targets)
        sources, pieces = (padded(side, self.editor.model) for side in sides)
        return rescore([self.network], sources, pieces, self.options)[0]
