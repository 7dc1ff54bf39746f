"""Moving a picture's overall colours towards a domain's typical ones."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from imagetrans.data.datasets import spread
from imagetrans.data.tensors import to_unit
from imagetrans.networks.layers import Norm

# Orthonormal rows: brightness, red against green, and yellow against blue.
AXES = nn.functional.normalize(torch.tensor([[1.0, 1, 1], [1, -1, 0], [1, 1, -2]]))
FLOOR = 0.03  # added to a spread, so that a flat picture's noise is not magnified
MOST_DEVIATIONS = 2.5  # how far from a domain's typical colours a moved picture may stay


def turn(pictures: Tensor, axes: Tensor) -> Tensor:
    """Express colours on other axes."""
    return torch.einsum("ac,nchw->nahw", axes.to(pictures.device), pictures)


def describe(colours: Tensor, norm: Norm | None = None) -> Tensor:
    """Each axis's mean and log spread: (N, 2, 3, 1, 1).

    While a picture is tiled, a method's own `norm` gives those of the whole picture.
    """
    variance, mean = (norm or Norm(3)).moments(colours)
    return torch.stack([mean, (variance.sqrt() + FLOOR).log()], 1)


def describe_some(pixels: Tensor) -> Tensor:
    """Descriptions of a sample of a domain's pictures, given as bytes: (N, 2, 3, 1, 1)."""
    sample = spread(pixels, max(1, 2**22 // pixels[0, 0].numel()))
    return describe(turn(to_unit(sample), AXES))


def moved(colours: Tensor, own: Tensor, change: Tensor) -> Tensor:
    """The RGB pictures whose description is `own + change`."""
    shift, scale = change.unbind(1)
    return turn((colours - own[:, 0]) * scale.exp() + own[:, 0] + shift, AXES.T).clamp(-1, 1)


class Palette(nn.Module):
    """Moves the mean and the log spread on each colour axis by `share` of the way."""

    typical: Tensor

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share, self.norm = share, Norm(3)
        self.register_buffer("typical", torch.zeros(2, 3, 1, 1))

    def fit(self, pixels: Tensor) -> None:
        self.typical.copy_(describe_some(pixels).mean(0))

    def miss(self, outputs: Tensor, inputs: Tensor) -> Tensor:
        """How far each output's colours are from where its input's would be moved: (N,)."""
        made, own = (describe(turn(p, AXES).float()) for p in (outputs, inputs))
        return (made - own.lerp(self.typical, self.share)).square().mean((1, 2, 3, 4))

    def forward(self, pictures: Tensor) -> Tensor:
        colours = turn(pictures, AXES)
        own = describe(colours, self.norm)
        return moved(colours, own, self.share * (self.typical - own))


class DomainPalettes(nn.Module):
    """A `Palette` towards any domain, or any blend of them.

    Colours that would still be foreign to the domain, as a label map's are, move further.
    """

    typical: Tensor
    deviation: Tensor  # among the domain's pictures

    def __init__(self, share: float, domains: int) -> None:
        super().__init__()
        self.share, self.norm = share, Norm(3)
        self.register_buffer("typical", torch.zeros(domains, 6))
        self.register_buffer("deviation", torch.zeros(domains, 6))

    def fit(self, data: Sequence[Tensor]) -> None:
        descriptions = [describe_some(pixels).flatten(1) for pixels in data]
        self.typical.copy_(torch.stack([rows.mean(0) for rows in descriptions]))
        self.deviation.copy_(torch.stack([rows.std(0, correction=0) for rows in descriptions]))

    def forward(self, pictures: Tensor, weights: Tensor, own: Tensor | None = None) -> Tensor:
        """For crops, `own` describes the whole pictures that they were cut from."""
        if not self.share:
            return pictures
        with torch.autocast(pictures.device.type, enabled=False):
            colours = turn(pictures, AXES)
            own = describe(colours, self.norm) if own is None else own
            typical, limit = (
                (weights @ by_domain).view(-1, 2, 3, 1, 1)
                for by_domain in (self.typical, MOST_DEVIATIONS * self.deviation)
            )
            left = ((1 - self.share) * (own - typical)).clamp(-limit, limit)
            return moved(colours, own, typical + left - own)
