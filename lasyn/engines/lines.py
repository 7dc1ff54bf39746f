"""One line of input on its way through an engine: split into sentences, searched, and rejoined."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from lasyn.engines.interface import Engine, Source, Templates
from lasyn.errors import over_limit
from lasyn.guided.editor import longest
from lasyn.guided.interface import Reading
from lasyn.results import Hypothesis, Translation
from lasyn.search.options import SearchOptions
from lasyn.text.sentences import split_sentences

UNSPACED = ("zh", "ja", "th")  # languages that put no space between sentences


@dataclass
class Line:
    """A line with its request, and what has been found for it so far."""

    text: str
    options: SearchOptions
    templates: Templates | None = None
    sentences: list[str] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    outputs: list[list[Reading]] = field(default_factory=list)  # each has one for each sentence
    free: list[Reading] | None = None  # the first output before a control changed it
    status: str | None = None
    error: str | None = None
    warnings: list[str] = field(default_factory=list)

    def encode(self, engine: Engine) -> None:
        """Fill `sentences` and `sources`, or `error`."""
        model = engine.editor.model
        # A template speaks for its whole line.
        whole = self.options.no_split or any(each.strip() for each in self.templates or ())
        parts = [self.text] if whole else split_sentences(self.text, engine.editor.languages[0])
        encode = model.vocabulary.encode_source
        empty = len(encode(""))
        encoded = [(text, ids) for text in parts if len(ids := encode(text)) > empty]
        for _, ids in encoded:
            if len(ids) > model.backbone.max_source:
                self.error = over_limit(len(ids), model.backbone.max_source)
                return
        self.sentences, self.sources = [text for text, _ in encoded], [ids for _, ids in encoded]
        unknown = model.specials.unk
        if any(unknown in ids for ids in self.sources):
            strange = [each for each in dict.fromkeys(self.text) if unknown in encode(each)]
            shown = " ".join(strange[:20]) + " …" * (len(strange) > 20)
            self.warnings.append(f"the model does not know {shown or 'a marker in the text'}")

    def take(self, found: Sequence[list[Reading]]) -> None:
        """Output k joins each sentence's k-th translation, or its last."""
        if not all(found):
            self.error = "nothing fits the control within the length limit"
            return
        count = max(map(len, found), default=0)
        self.outputs = [[own[min(k, len(own) - 1)] for own in found] for k in range(count)]

    def result(self, engine: Engine, posteriors: bool) -> Translation:
        model, warnings = engine.editor.model, list(self.warnings)
        for source, best in zip(
            self.sources, self.outputs[0] if self.outputs else (), strict=False
        ):
            if len(best.pieces) > longest(model, source, self.options):
                warnings.append("the translation reached its length limit, and may be cut short")
            if model.specials.unk in best.pieces:
                warnings.append("the translation lacks a character that the model cannot write")
        hypotheses = [describe(engine, self.sources, each, posteriors) for each in self.outputs]
        free = describe(engine, self.sources, self.free, posteriors) if self.free else None
        warnings = list(dict.fromkeys(warnings))
        return Translation(self.text, hypotheses, self.error, self.status, free, warnings)


def describe(
    engine: Engine, sources: list[Source], readings: list[Reading], posteriors: bool
) -> Hypothesis:
    """The translations of a line's sentences as one. Its score is their mean by length."""
    model = engine.editor.model
    space = "" if (engine.editor.languages[1] or "")[:2] in UNSPACED else " "
    scores, lengths = [each.score for each in readings], [len(each.pieces) for each in readings]
    found = Hypothesis(
        space.join(filter(None, (model.vocabulary.decode(each.pieces) for each in readings))),
        scores[0] if len(scores) == 1 else float(np.average(scores, weights=lengths)),
        [word for each in readings for word in each.words],
        [model.tagset.names[tag] for each in readings for tag in each.tags],
    )
    for source, reading in zip(sources, readings if posteriors else (), strict=False):
        (each,) = engine.with_posteriors(source, [reading])
        assert each.log_posteriors is not None
        found.probabilities.extend(math.exp(sum(each.step_scores[span])) for span in each.spans)
        rows = np.exp(each.log_posteriors).tolist()
        found.posteriors.extend(dict(zip(model.tagset.names, row, strict=True)) for row in rows)
    return found
