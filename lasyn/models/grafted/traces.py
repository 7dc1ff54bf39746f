"""Reading an edited translation only from where it leaves the one that the search found.

B sentences, with N source and T target positions. L layers, H heads of width e, width d.
"""

from collections.abc import Sequence
from os.path import commonprefix
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from lasyn.models.grafted.frozen import FrozenModel, FrozenStepper
from lasyn.models.kernels.attention import Reach, attend
from lasyn.models.packing import Packing
from lasyn.models.recorder import Recorder
from lasyn.models.source_cache import PackedSource

MOST_BYTES = 1 << 28  # of the traces of one call


class Trace(NamedTuple):
    """What the decoder computed on its way to one translation."""

    source: list[int]
    pieces: list[int]
    step_scores: list[float]
    states: Tensor  # (T, d)
    own_keys: list[Tensor]  # each layer's (k|v, lead + T, H, e)
    source_keys: list[Tensor]  # each layer's (N, k|v, H, e)
    shortlisted: bool

    def shared(self, pieces: list[int]) -> int:
        """The first position at which `pieces` differ. Up to and with it, the states hold."""
        return min(len(commonprefix([self.pieces, pieces])), len(pieces) - 1)  # type: ignore[type-var]


def worth_tracing(model: FrozenModel, sources: Sequence[list[int]]) -> bool:
    """Whether their traces are small enough, if each translation is as long as its source."""
    decoder = model.decoder
    each = 4 * len(decoder.layers) * decoder.heads * decoder.head_width * torch.float32.itemsize
    return each * sum(map(len, sources)) <= MOST_BYTES


def kept_keys(
    recorder: Recorder, paths: Tensor, lengths: list[int], rows: list[int], sizes: list[int]
) -> list[tuple[list[Tensor], list[Tensor]]] | None:
    """Each translation's own keys and its source's, if the search still has them.

    The translations of sentences `rows` have these `lengths`. `sizes` are all sources' lengths.
    """
    stepper = recorder.stepper
    assert isinstance(stepper, FrozenStepper)
    source, written = stepper.source, stepper.cache.written
    if written is None or not isinstance(source, PackedSource):
        return None
    lead = len(written) - len(recorder.steps)
    steps = zip(written, [paths[0]] * lead + list(paths), strict=False)
    slots, counts = torch.stack([x[row] for x, row in steps], 1), [lead + x for x in lengths]
    slots = slots[torch.arange(slots.size(1)) < torch.tensor(counts)[:, None]]
    own = [each.index_select(1, slots).split(counts, 1) for each in stepper.cache.stores]
    sources = [each.split(sizes) for each in source.layers]
    return [([x[at] for x in own], [x[row] for x in sources]) for at, row in enumerate(rows)]


def edited_states(model: FrozenModel, traces: Sequence[Trace], targets: list[list[int]]) -> Tensor:
    """The state that predicts each piece of the `targets`: (B, T, d)"""
    decoder, lead = model.decoder, len(model.specials.lead)
    known = [trace.shared(each) + 1 for trace, each in zip(traces, targets, strict=True)]
    added = [each[count - 1 : -1] for each, count in zip(targets, known, strict=True)]
    sizes = list(map(len, added))
    real = Packing(torch.arange(max(sizes) + 1) < torch.tensor(sizes)[:, None])
    sentences, ranks = real.places // real.shape[1], real.places % real.shape[1]
    positions = torch.tensor(known)[sentences] + lead + ranks
    lengths = torch.tensor([lead + len(each) for each in targets])
    offsets = torch.arange(1 - int(lengths.max()), 1)
    bias = decoder.relative_bias(offsets) if decoder.relative_bias else None
    reach = Reach((lengths.cumsum(0) - lengths)[sentences], positions + 1, None, bias)

    def attend_own(layer: int, projected: Tensor) -> Tensor:
        new, parts = projected[:, 1:].transpose(0, 1).split(sizes, 1), []
        for trace, count, keys in zip(traces, known, new, strict=True):
            parts += [trace.own_keys[layer][:, : lead + count], keys]
        return attend(projected[:, 0], torch.cat(parts, 1), reach)

    layers = (torch.cat(each) for each in zip(*(x.source_keys for x in traces), strict=True))
    source = PackedSource(layers, torch.tensor([len(each.source) for each in traces]))
    tokens = positions.new_tensor([piece for each in added for piece in each])
    states = decoder.run(decoder.embed(tokens, positions), attend_own, source.attention(real))
    halves = zip(traces, known, states.split(sizes), strict=True)
    return pad_sequence([torch.cat([x.states[:n], y]) for x, n, y in halves], batch_first=True)
