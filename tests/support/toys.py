"""Tiny random models, and what enumeration says about them."""

import math
from itertools import product

import torch

from lasyn.models.latent import reference
from lasyn.models.latent.config import ModelConfig
from lasyn.models.latent.transformer import lasyn_network
from lasyn.text.subwords import EOS, UNK
from lasyn.text.tagset import TagSet

DIM = 8


def random_network(variant="tied", pieces=6, seed=0, word_tags=("A", "B"), scale=1.0):
    generator = torch.Generator().manual_seed(seed)

    def draw(*shape):
        return torch.randn(*shape, generator=generator, dtype=torch.float64)

    tags = TagSet.of_variant(variant, word_tags).names
    weights = {}

    def linear(name, rows, columns):
        weights[f"{name}.weight"], weights[f"{name}.bias"] = draw(rows, columns) / 3, draw(rows) / 3

    for side, attentions in (
        ("encoder", ["self_attn"]),
        ("decoder", ["self_attn", "encoder_attn"]),
    ):
        weights[f"{side}.embed_tokens.weight"] = draw(pieces, DIM) / 2
        for layer in (f"{side}.layers.0", f"{side}.layers.1"):
            for name, part in product(attentions, ("q", "k", "v", "out")):
                linear(f"{layer}.{name}.{part}_proj", DIM, DIM)
            for name in (*attentions, "final"):
                weights[f"{layer}.{name}_layer_norm.weight"] = 1 + draw(DIM) / 9
                weights[f"{layer}.{name}_layer_norm.bias"] = draw(DIM) / 9
            linear(f"{layer}.fc1", DIM, DIM)
            linear(f"{layer}.fc2", DIM, DIM)
    linear("decoder.latent.prior", len(tags), DIM)
    weights["decoder.output_projection.weight"] = draw(pieces, DIM) / 2 * scale
    weights["decoder.latent.tag_vectors"] = draw(len(tags), DIM) / 3
    if variant == "tied":
        weights["decoder.latent.table"] = draw(len(tags), pieces).log_softmax(0)
        weights["decoder.latent.anchor"] = torch.tensor(seed % 2.0)
    else:
        weights["decoder.latent.word_starts"] = torch.arange(pieces) % 3 != 2
    return lasyn_network(weights, ModelConfig(variant, list(tags), DIM, 2, 2, 2, 2))


def dense_joint(networks, source, pieces):
    """log P(y, z) after each prefix of `pieces`, by the reference head: (len + 1, Z, V)"""
    joints = []
    for network in networks:
        body, w = network.backbone, network.backbone.weights
        h = body.decode(torch.tensor([[EOS, *pieces]]), body.encode(source[None]))[0]
        joints.append(
            reference.log_joint(
                h,
                w["decoder.output_projection.weight"],
                w["decoder.latent.tag_vectors"] * math.sqrt(DIM),
                w["decoder.latent.prior.weight"],
                w["decoder.latent.prior.bias"],
                w.get("decoder.latent.table"),
                w.get("decoder.latent.anchor", 0),
            )
        )
    return torch.stack(joints).logsumexp(0) - math.log(len(networks))


def enumerate_all(networks, source, most, least=1):
    """Yield (pieces, {tags: [log P(y, z) of each piece]}, the end marker's (Z,))."""
    tags, size = networks[0].head.b.shape
    for length in range(least, most + 1):
        for pieces in product(range(UNK, size), repeat=length):
            joint = dense_joint(networks, source, pieces)
            table = [joint[at, :, piece].tolist() for at, piece in enumerate(pieces)]
            paths = {
                path: [row[tag] for row, tag in zip(table, path, strict=True)]
                for path in product(range(tags), repeat=length)
            }
            yield pieces, paths, joint[-1, :, EOS]
