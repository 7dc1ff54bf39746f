"""Moving a picture's overall colours towards a domain's typical ones."""

import torch
from torch import Tensor, nn

from imagetrans.datasets import spread
from imagetrans.layers import Norm
from imagetrans.tensors import to_unit

# Orthonormal rows: brightness, red against green, and yellow against blue.
AXES = nn.functional.normalize(torch.tensor([[1.0, 1, 1], [1, -1, 0], [1, 1, -2]]))
FLOOR = 0.03  # added to a spread, so that a flat picture's noise is not magnified


def turn(pictures: Tensor, axes: Tensor) -> Tensor:
    return torch.einsum("ac,nchw->nahw", axes.to(pictures.device), pictures)


class Palette(nn.Module):
    """Moves the mean and the log spread on each colour axis by `share` of the way."""

    typical: Tensor

    def __init__(self, share: float) -> None:
        super().__init__()
        self.share, self.norm = share, Norm(3)
        self.register_buffer("typical", torch.zeros(2, 3, 1, 1))

    def describe(self, colours: Tensor) -> Tensor:
        """(N, 2, 3, 1, 1). A norm gives the moments, so that tiles use the whole picture's."""
        variance, mean = self.norm.moments(colours)
        return torch.stack([mean, (variance.sqrt() + FLOOR).log()], 1)

    def fit(self, pixels: Tensor) -> None:
        sample = spread(pixels, max(1, 2**22 // pixels[0, 0].numel()))
        self.typical.copy_(self.describe(turn(to_unit(sample), AXES)).mean(0))

    def miss(self, outputs: Tensor, inputs: Tensor) -> Tensor:
        """How far each output's colours are from where its input's would be moved: (N,)."""
        made, own = (self.describe(turn(p, AXES).float()) for p in (outputs, inputs))
        return (made - own.lerp(self.typical, self.share)).square().mean((1, 2, 3, 4))

    def forward(self, pictures: Tensor) -> Tensor:
        colours = turn(pictures, AXES)
        own = self.describe(colours)
        shift, scale = (self.share * (self.typical - own)).unbind(1)
        return turn((colours - own[:, 0]) * scale.exp() + own[:, 0] + shift, AXES.T).clamp(-1, 1)
