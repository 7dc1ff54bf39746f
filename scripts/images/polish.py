"""The shipped model's last stage: matching each painter's features in two frozen networks.

ResNet-18 sees surface. A vision transformer also sees what a crop shows, so with it the generator
learns strokes that keep the scene. It is trained on ImageNet's labels, and is not the judge.
"""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from transformers import ViTModel

from imagetrans.data import datasets
from imagetrans.data.pictures import find_pictures
from imagetrans.data.tensors import to_grey
from imagetrans.methods.base import Data, Losses, Method
from imagetrans.methods.cdgan.texture import TextureCDGAN
from imagetrans.methods.texture import keeping_terms, lost_edges, random_crops
from imagetrans.networks.frozen import CHANNELS, Jitter, frozen_features
from imagetrans.networks.moments import Moments, rows
from imagetrans.runs import load_method, write_export
from imagetrans.settings import Runtime
from imagetrans.training.loop import Trainer

NETWORK, BLOCKS, WIDTH = "google/vit-base-patch16-224", (3, 7), 768
SHARES = (0.3, 0.3, 0.6, 0.6, 3.0, 6.0)  # of ResNet's four stages, and of the two blocks
LEADS = {"monet": 0.4, "vangogh": 0.7, "cezanne": 0.6, "ukiyoe": 1.0}  # in the blocks only
SCENE = 1.6  # weight of keeping the last block's tokens
CROPS = 480  # of each domain, on which its moments are measured
RESTORING_STEPS = 150
SETTINGS: dict[str, Any] = {"size": 120, "content": 0.06, "muon": 0.002, "lr": 4e-4}


@cache
def transformer() -> Any:
    model = ViTModel.from_pretrained(NETWORK, add_pooling_layer=False)
    return model.eval().requires_grad_(False).bfloat16()


def features(pictures: Tensor) -> list[Tensor]:
    """(N, 3, H, W) -> ResNet's stages, then the blocks' tokens as (N, WIDTH, h, w)."""
    model, maps = transformer(), frozen_features(pictures)
    grey = to_grey(pictures).expand(-1, 3, -1, -1).bfloat16()
    with torch.autocast("cpu", enabled=False):
        hidden = model.embeddings(grey, interpolate_pos_encoding=True)
        for index, block in enumerate(model.layers[: max(BLOCKS) + 1]):
            hidden = block(hidden)
            if index in BLOCKS:
                tokens = F.layer_norm(hidden[:, 1:].float(), (WIDTH,)).mT
                maps.append(tokens.unflatten(2, (pictures.shape[2] // 16, -1)))
    return maps


class Means(Moments):
    """For tokens, of which a crop has too few for a covariance."""

    shrinkage = 1.0

    def forward(self, made: Tensor, step: Tensor) -> Tensor:
        mean = (made.mean(0) - self.mean) @ self.whitening - self.lead
        self.mean_gap = self.mean_gap.lerp(mean.detach(), max(0.05, 1 / (int(step) + 1)))
        return 2 * mean @ F.normalize(self.mean_gap, dim=0) / WIDTH**0.5


class Polished(TextureCDGAN):
    """In every step, each painter paints one crop of the first domain: photos."""

    def prepare(self, data: Data) -> None:
        described = []
        for pictures in data:
            chunks = (random_crops(self, [pictures] * 16)[0] for _ in range(CROPS // 16))
            with torch.no_grad(), torch.autocast("cpu"):
                maps = [features(Jitter.draw(x, self.config.grey)(x)) for x in chunks]
            described.append([rows(torch.cat(stage)) for stage in zip(*maps, strict=True)])
        means = [torch.stack([x.mean(0) for x in stage]) for stage in zip(*described, strict=True)]
        self.aims: list[list[Moments]] = []
        for own, name in enumerate(self.domains[1:], 1):
            self.aims.append([*map(Moments, CHANNELS), *(Means(WIDTH) for _ in BLOCKS)])
            for i, aim in enumerate(self.aims[-1]):
                others = means[i][torch.arange(len(data)) != own]
                lead = LEADS[name] * isinstance(aim, Means)
                aim.fit(described[own][i], described[0][i], others, lead)
        self.centre = means[-1][0][:, None, None]

    def draw(self, data: Data) -> tuple[Tensor, ...]:
        return random_crops(self, [data[0]] * len(self.aims))

    def forward(self, step: Tensor, *batch: Tensor) -> Losses:
        source, colours = batch
        wanted, jitter = torch.eye(len(self.domains))[1:], Jitter.draw(source, self.config.grey)
        fake, moved, terms = self.paint(self.palettes(source, wanted, colours), wanted)
        made, given = features(jitter(fake)), features(jitter(source))
        deep = self.aims[0][3].standardise
        terms |= keeping_terms(self.config, fake, moved, (deep(made[3]), deep(given[3])))
        terms["edges"] = self.config.edges * lost_edges(fake, moved)
        with torch.autocast("cpu", enabled=False):
            alike = F.cosine_similarity(made[-1] - self.centre, given[-1] - self.centre)
            terms["scene"] = SCENE * (1 - alike.mean())
            gaps = [
                share * aim(rows(stage[row : row + 1]), step)
                for row, aims in enumerate(self.aims)
                for share, aim, stage in zip(SHARES, aims, made, strict=True)
            ]
        return {"generator": terms | {"moments": torch.stack(gaps).sum() / len(self.aims)}}


def restore_photo(method: Method, parent: Method, data: Data) -> None:
    """Refit the first domain's label alone, to paint as it did before the shared layers moved."""
    labels = [weight for name, weight in method.named_parameters() if "modulation" in name]
    optimiser = torch.optim.Adam(labels, 3e-3)
    for _ in range(RESTORING_STEPS):
        crops = random_crops(parent, data[1:])[0]
        with torch.no_grad():
            wanted = parent.to_domain(crops, 0)
        optimiser.zero_grad()
        F.l1_loss(method.eval().to_domain(crops, 0), wanted).backward(inputs=labels)
        optimiser.step()


def polish(start: Path, pictures: Path, out: Path, steps: int) -> None:
    """Train the export `start` further on the domains' folders in `pictures`, and export it."""
    run, parent = load_method(start)
    config = replace(run.config, **SETTINGS, steps=steps, average=0.99)
    method = Polished(config, run.domains)  # type: ignore[arg-type]
    method.load_state_dict(parent.state_dict())
    method.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    files = [list(find_pictures(pictures / name)) for name in run.domains]
    data = [datasets.decode(paths, config.load_size)[0] for paths in files]
    trainer = Trainer(method, data, Runtime(device="cpu"))
    for _ in range(steps):
        trainer.advance()
    restore_photo(trainer.averaged, parent, data)
    write_export(out, run, trainer.averaged)
