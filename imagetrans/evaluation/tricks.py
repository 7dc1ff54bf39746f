"""Systems that learn nothing. A translator is worth only what it scores above them."""

from collections.abc import Callable, Mapping

import torch
from torch import Tensor

from imagetrans.data.tensors import to_grey

# (pictures, source domain, target domain) -> pictures, both (N, 3, H, W) in [-1, 1]
System = Callable[[Tensor, str, str], Tensor]


def unchanged(pictures: Tensor, source: str, target: str) -> Tensor:
    return pictures


def tint(real: Mapping[str, Tensor]) -> System:
    """Give each colour channel the mean and the contrast that the target's pictures have."""

    def system(pictures: Tensor, source: str, target: str) -> Tensor:
        std, mean = torch.std_mean(pictures, (2, 3), keepdim=True)
        wanted = [m.mean(0) for m in torch.std_mean(real[target], (2, 3), keepdim=True)]
        return ((pictures - mean) / (std + 1e-3) * wanted[0] + wanted[1]).clamp(-1, 1)

    return system


def stretched(real: Mapping[str, Tensor]) -> System:
    """For shapes: make the picture grey, and give it the target's usual polarity and histogram."""

    def system(pictures: Tensor, source: str, target: str) -> Tensor:
        grey, theirs = to_grey(pictures), to_grey(real[target])
        usual = 1 if polarity(theirs).mean() >= 0 else -1
        # With the shape lighter than its ground, each pixel takes the target's level of its rank.
        own, levels = ((g * polarity(g)).flatten(1) for g in (grey, theirs))
        ranks = torch.searchsorted(own.sort().values, own)
        typical = (theirs.mean((1, 2, 3)) * (usual - polarity(theirs).flatten())).mean()
        matched = levels.sort().values.mean(0)[ranks].view_as(grey) + typical
        return (usual * matched).clamp(-1, 1).expand(-1, 3, -1, -1)

    return system


def polarity(grey: Tensor) -> Tensor:
    """1 where the middle is lighter than the whole picture, and otherwise -1: (N, 1, 1, 1)."""
    y, x = (n // 4 for n in grey.shape[2:])
    lighter = grey[..., y:-y, x:-x].mean((2, 3), True) >= grey.mean((2, 3), True)
    return 2.0 * lighter - 1
