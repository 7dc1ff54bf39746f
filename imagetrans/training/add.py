"""Teaching a finished run one more domain, from one picture or many."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

import torch
from torch import Tensor
from tqdm import trange

from imagetrans import runs
from imagetrans.data import datasets
from imagetrans.data.augment import random_view
from imagetrans.data.leaves import dead_leaves
from imagetrans.data.pictures import StrPath, find_pictures
from imagetrans.data.tensors import from_unit, to_unit
from imagetrans.errors import ImagetransError
from imagetrans.methods.added import AddedPainter, Extended
from imagetrans.methods.base import Method
from imagetrans.methods.cdgan import ADDED
from imagetrans.methods.cdgan.texture import TextureCDGAN
from imagetrans.networks.frozen import load_resnet
from imagetrans.output.ownership import Writer, locked
from imagetrans.settings import Runtime, with_settings
from imagetrans.training import configure
from imagetrans.training.loop import Trainer, own_randomness

SYNTHETIC_SOURCES = 48
# One picture's features are further from a photo's than a whole domain's, and would take its faces.
FROM_ONE = {"content": 0.3, "edges": 2.5, "tone": 5.0, "simplify": 1.1}
RIVALS = 60  # crops that the old domains paint, for the new one to be unlike
LARGEST_RESOLUTION = 320  # a short training learns more from crops that show more of a picture


def add(
    run: StrPath,
    pictures: StrPath | Iterable[StrPath],
    out: StrPath,
    *,
    name: str,
    photos: StrPath | None = None,
    steps: int | None = None,
    seed: int = 0,
    device: str = "auto",
    quiet: bool = False,
    overwrite: bool = False,
) -> Path:
    """Write an export of `run` to `out`, with the domain `name` learned from `pictures`.

    It learns to paint `photos` or, without them, synthetic scenes. Returns `out`.
    """
    folder, out, name = runs.locate(run), Path(out), datasets.normal(name)
    runtime, writer = Runtime(device=device), Writer("add", overwrite)  # type: ignore[arg-type]
    settings: dict[str, float] = {"steps": ADDED.steps if steps is None else steps, "seed": seed}
    with_settings(ADDED, settings)
    stored, method = runs.load_method(folder)
    check_request(method, name, folder, out)
    writer.check([out / runs.MODEL, out / runs.CONFIG])
    files, sources = list(find_pictures(pictures)), photos and list(find_pictures(photos))
    parts = list(method.parts) if isinstance(method, Extended) else [method]
    parent = parts[0] if isinstance(parts[0], TextureCDGAN) else runs.load_method("painters")[1]
    assert isinstance(parent, TextureCDGAN)
    settings |= {"width": parent.config.width, "blocks": parent.config.blocks}
    for key, value in FROM_ONE.items():
        usual = getattr(ADDED, key)
        settings[key] = usual + (value - usual) / len(files)
    resolution = min(datasets.typical_side(files), LARGEST_RESOLUTION)
    config = configure.apply(ADDED, settings, resolution)
    target, side = datasets.decode(files, config.load_size)[0], config.load_size
    plain = datasets.decode(sources, side)[0] if sources else dead_leaves(SYNTHETIC_SOURCES, side)
    extended = replace(stored, domains=[*stored.domains, name], added=[*stored.added, config])
    with locked(out), own_randomness():
        torch.default_generator.manual_seed(seed)
        painter = AddedPainter(config, [name])
        start_from(painter, parent, nearest_domain(parent, target, plain))
        painter.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        trainer = Trainer(painter, [target, plain, rivals(parent, plain, config.size)], runtime)
        for _ in trange(config.steps, unit="step", disable=quiet or None):
            trainer.advance()
        whole = Extended(parts[0], [*parts[1:], trainer.averaged])
        for file, content in runs.export_files(extended, whole).items():
            writer.write(out / file, content)
    return out


def check_request(method: Method, name: str, folder: Path, out: Path) -> None:
    if not name or name != name.strip() or not name.isprintable() or {*name} & {*",=/\\"}:
        raise ImagetransError(f"--name {name!r}: use a name without , = / \\ or spaces at its ends")
    if name.casefold() in map(str.casefold, method.domains):
        raise ImagetransError(f"--name {name}: this run has {', '.join(method.domains)} already")
    if not method.local:
        raise ImagetransError(f"{folder} redraws shapes; add needs a run for scenes")
    if out.resolve() == folder.resolve():
        raise ImagetransError(f"{out} is the run to add to; choose another --out")
    if (before := runs.run_in(out)) and not before.exported:
        raise ImagetransError(f"{out} holds a training run; choose another --out")


@torch.no_grad()
def nearest_domain(parent: Method, target: Tensor, sources: Tensor) -> int:
    """The domain whose paintings of some sources are most like the target, in texture."""

    def texture(pictures: Tensor) -> Tensor:
        stages = load_resnet()(pictures.mean(1, keepdim=True).expand(-1, 3, -1, -1))
        return torch.cat([(stage.mean((0, 2, 3)) + 0.01).log() for stage in stages])

    some, real = (to_unit(datasets.spread(p, 4))[..., :192, :192] for p in (sources, target))
    some = some[..., : some.shape[2] // 8 * 8, : some.shape[3] // 8 * 8]
    made = [texture(parent.to_domain(some, d)) for d in range(len(parent.domains))]
    return int((torch.stack(made) - texture(real)).square().sum(1).argmin())


@torch.no_grad()
def rivals(parent: Method, sources: Tensor, size: int) -> Tensor:
    """Crops of sources, painted by the parent's domains in turns: bytes (RIVALS, 3, size, size)."""
    made = []
    for turn, rows in enumerate(torch.randint(len(sources), (RIVALS,)).split(2)):
        crops = random_view(to_unit(sources[rows]), size, 0.0, 0.0, flip=True)
        made.append(parent.to_domain(crops, turn % len(parent.domains)))
    return from_unit(torch.cat(made))


@torch.no_grad()
def start_from(painter: AddedPainter, parent: TextureCDGAN, domain: int) -> None:
    """Copy the parent's generator, as one domain's label sets it, and how its colours vary."""
    painter.palettes.deviation.copy_(parent.palettes.deviation.mean(0))
    for name in painter.named("outer", "inner"):
        weight = parent.get_parameter(name)
        painter.get_parameter(name).copy_(weight[:, [domain]] if "modulation" in name else weight)
