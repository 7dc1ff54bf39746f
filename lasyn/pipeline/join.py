"""Joining a segment's sentences into the result that users get."""

import math

import numpy as np

from lasyn.models.interface import Model
from lasyn.pipeline.segment import Output, Segment
from lasyn.results import Hypothesis, Translation

UNSPACED = ("zh", "ja", "th")  # languages that put no space between sentences


def join(segment: Segment, model: Model, posteriors: bool) -> Translation:
    found = [_hypothesis(segment, each, model, posteriors) for each in segment.outputs]
    free = _hypothesis(segment, segment.free, model, posteriors) if segment.free else None
    warnings = list(segment.warnings)
    if segment.given and not found and not segment.error:  # only white space
        found = [Hypothesis(segment.given, 0.0, [], [])]
    outcomes = list(segment.outcomes)
    return Translation(segment.text, found, segment.error, segment.status, free, warnings, outcomes)


def _hypothesis(segment: Segment, output: Output, model: Model, posteriors: bool) -> Hypothesis:
    """Its score is the sentences' mean by length."""
    space = "" if (model.target_lang or "")[:2] in UNSPACED else " "
    text = space.join(each.text for each in output if each.text)
    if segment.gaps:
        texts = (*(each.text for each in output), "")
        text = "".join(gap + each for gap, each in zip(segment.gaps, texts, strict=True))
    readings, names = [each.reading for each in output if each.reading], model.tagset.names
    if len(readings) < len(output) or not output:
        return Hypothesis(text, 0.0, [], [])
    scores, lengths = [each.score for each in readings], [len(each.pieces) for each in readings]
    found = Hypothesis(
        text,
        scores[0] if len(scores) == 1 else float(np.average(scores, weights=lengths)),
        [word for each in readings for word in each.words],
        [names[tag] for each in readings for tag in each.tags],
    )
    for each in map(model.with_posteriors, segment.sources, readings if posteriors else ()):
        assert each.log_posteriors is not None
        found.probabilities.extend(math.exp(sum(each.step_scores[span])) for span in each.spans)
        rows = np.exp(each.log_posteriors).tolist()
        found.posteriors.extend(dict(zip(names, row, strict=True)) for row in rows)
    return found
