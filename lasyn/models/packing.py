"""Leaving padding out of matrix products."""

from torch import Tensor


class Packing:
    """The n real places of a (B, T) grid."""

    def __init__(self, real: Tensor) -> None:
        self.shape, self.counts, real = real.shape, real.sum(1), real.flatten()
        self.places = real.nonzero()[:, 0]  # (n,) in the flat grid
        self.rows = real.cumsum(0).sub_(1).clamp_min_(0)  # (B·T,) among the n
        self.full = len(self.places) == len(real)

    def pack(self, x: Tensor) -> Tensor:
        """(B, T, ...) -> (n, ...)"""
        return x.flatten(0, 1) if self.full else x.flatten(0, 1).index_select(0, self.places)

    def unpack(self, x: Tensor) -> Tensor:
        """(n, ...) -> (B, T, ...). The other places repeat a real one, and mean nothing."""
        return (x if self.full else x.index_select(0, self.rows)).unflatten(0, self.shape)
