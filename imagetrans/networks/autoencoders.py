"""The autoencoders of OST's paper, which the CycleGAN baseline also uses."""

from torch import Tensor, nn

from imagetrans.networks.layers import Residual, Stack, Unit, down, plain, same, up


class Half(nn.Module):
    """The encoder layers and the decoder layers at one depth: near the pixels, or the code."""

    def __init__(self, encode: list[nn.Module], decode: list[nn.Module]) -> None:
        super().__init__()
        self.encode, self.decode = Stack(encode), Stack(decode)


def autoencoder(
    network: str, width: int, blocks: int, unshared: int = 0, conv_norm: bool = False
) -> tuple[Half, Half]:
    """A domain's own layers and the shared ones."""
    encode: list[nn.Module]
    decode: list[nn.Module]
    if network == "conv":
        own = 1
        # The authors use batch norm. On a batch of views of one example that is nearly instance
        # norm, which also keeps a picture's translation independent of its batch.
        pairs = (3, width), (width, 2 * width)
        encode = [Unit(down(a, b), b, b * conv_norm, 0.05) for a, b in pairs]
        decode = [Unit(up(2 * width, width), width, width * conv_norm, 0.05), plain(up(width, 3))]
    else:
        own = 1 + unshared
        encode = [Unit(same(3, width, 7), width, width, 0)]
        encode += [Unit(nn.Conv2d(c, 2 * c, 3, 2, 1), 2 * c, 2 * c, 0) for c in (width, 2 * width)]
        encode += [Residual(4 * width, 0) for _ in range(blocks)]
        decode = [Residual(4 * width, 0) for _ in range(blocks)]
        decode += [
            Unit(nn.ConvTranspose2d(2 * c, c, 3, 2, 1, 1), c, c, 0) for c in (2 * width, width)
        ]
        decode += [plain(same(width, 3, 7))]
    return Half(encode[:own], decode[-own:]), Half(encode[own:], decode[:-own])


def through(source: Half, shared: Half, target: Half, pictures: Tensor) -> Tensor:
    """Encode with the source's layers and decode with the target's, before any tanh."""
    return target.decode(shared.decode(shared.encode(source.encode(pictures))))
