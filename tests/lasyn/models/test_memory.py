"""Recycling the memory of caches."""

import torch

from lasyn.models.kernels.memory import large_empty, recycling


def test_memory_is_lent_again_only_when_no_view_of_it_is_left():
    like = torch.zeros(1)
    with recycling():
        view = large_empty(like, 1000, recycled=True).fill_(7)[5:]
        other = large_empty(like, 1000, recycled=True).fill_(1)
        assert view.eq(7).all()
        del view
        assert large_empty(like, 500, recycled=True).eq(7).all()
        assert large_empty(like, 2000, recycled=True).fill_(3).sum() == 6000
        assert other.eq(1).all()
