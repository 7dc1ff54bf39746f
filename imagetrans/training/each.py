"""OST's phase II for many pictures at once, each with its own copy of the weights.

Copies of small networks are stacked, and the unchanged method runs under `vmap`. All copies get the
random draws that a separate run with the same seed gets, so the results are those of separate runs.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from tqdm import tqdm

from imagetrans.data.pictures import (
    StrPath,
    encode_picture,
    find_pictures,
    read_picture,
    read_with_extras,
)
from imagetrans.data.tensors import square
from imagetrans.devices import choose_device
from imagetrans.errors import ImagetransError
from imagetrans.inference.translator import translate_image
from imagetrans.methods.base import Data, Losses, Method
from imagetrans.output.naming import Outcome, plan_outputs, without_outputs
from imagetrans.output.ownership import Writer, holds_only
from imagetrans.settings import Runtime
from imagetrans.training.configure import split_runtime
from imagetrans.training.loop import Trainer, own_randomness
from imagetrans.training.optimiser import Optimiser, flatten, not_finite, seed_step
from imagetrans.training.processes import with_launcher
from imagetrans.training.start import PhaseOne

# What one group may hold, in pixels a step and in trained weights.
GROUP_PIXELS = {"cpu": 2**16, "cuda": 2**21}
GROUP_WEIGHTS = 10**8


class Step(nn.Module):
    """Drawing and losses as one call, for `functional_call`."""

    def __init__(self, method: Method) -> None:
        super().__init__()
        self.method = method

    def forward(self, step: Tensor, data: Data) -> Losses:
        return self.method(step, *self.method.draw(data))


def adapt_many(
    first: PhaseOne, examples: Tensor, runtime: Runtime
) -> Iterator[Method | ImagetransError]:
    """Adapt to each row of `examples`, which is (runs, examples of a run, 3, H, W) bytes.

    Yields each run's networks, valid until the next, or the error that stopped that run.
    """
    if first.config.textured:
        return (adapt_one(first, pictures, runtime) for pictures in examples)
    return adapt_stacked(first, examples, runtime)


def adapt_one(first: PhaseOne, examples: Tensor, runtime: Runtime) -> Method | ImagetransError:
    """One run with the ordinary trainer. A texture step fills the processor by itself."""
    steps = first.config.steps
    with own_randomness():
        trainer = Trainer(first.start(len(examples))[1], [first.target, examples], runtime)
        try:
            for _ in range(steps if runtime.stop_after is None else min(steps, runtime.stop_after)):
                trainer.advance()
        except ImagetransError as error:
            return error
    return trainer.averaged.eval()


def adapt_stacked(
    first: PhaseOne, examples: Tensor, runtime: Runtime
) -> Iterator[Method | ImagetransError]:
    device, config = choose_device(runtime.device), first.config
    method = first.start(examples.shape[1])[1].to(device)
    method.prepare([first.target, examples[0]])
    names = {name for names in method.objectives().values() for name in names}
    names |= {name for name, _ in method.named_buffers() if "pool." in name}
    own = {name: tensor for name, tensor in method.tensors().items() if name in names}
    start = {name: tensor.detach().clone() for name, tensor in own.items()}
    most = min(
        GROUP_PIXELS[device.type] // (config.size**2 * config.batch),
        GROUP_WEIGHTS // sum(tensor.numel() for tensor in own.values()),
    )
    for group in examples.split(max(1, most)):
        stacked = {
            name: torch.stack([start[name]] * len(group)).requires_grad_(tensor.requires_grad)
            for name, tensor in own.items()
        }
        with own_randomness():
            errors = fit_stacked(method, stacked, [first.target, group], runtime)
        for row in range(len(group)):
            for name, tensor in own.items():
                tensor.detach().copy_(stacked[name][row].detach())
                if not tensor.isfinite().all():
                    errors.setdefault(row, not_finite(config.steps, name))
            yield errors.get(row, method)


def fit_stacked(
    method: Method, stacked: dict[str, Tensor], data: Data, runtime: Runtime
) -> dict[int, ImagetransError]:
    module, optimiser = Step(method), Optimiser(method, stacked)
    device, steps = next(method.parameters()).device, method.config.steps

    def one(tensors: dict[str, Tensor], examples: Tensor, step: Tensor) -> Losses:
        named = {f"method.{name}": tensor for name, tensor in tensors.items()}
        return torch.func.functional_call(module, named, (step, [data[0], examples]))

    many = torch.vmap(one, in_dims=(0, 0, None), randomness="same")
    errors: dict[int, ImagetransError] = {}
    for step in range(steps if runtime.stop_after is None else min(steps, runtime.stop_after)):
        seed_step(method.config.seed, step)
        losses = many(stacked, data[1], torch.tensor(step, device=device))
        for name, values in flatten(losses).items():
            for row in (~values.isfinite()).nonzero().flatten().tolist():
                errors.setdefault(row, not_finite(step + 1, name))
        optimiser.update(step, losses)
    return errors


def adapt_each(
    run: StrPath, images: StrPath | Iterable[StrPath], out: StrPath, **settings: Any
) -> Outcome:
    """Adapt to each picture alone, and write its translation as a PNG of the same stem."""
    runtime, settings = split_runtime(settings)
    runtime, first = with_launcher(runtime), PhaseOne(Path(run), settings)
    if runtime.devices * runtime.nodes > 1:
        raise ImagetransError("--each runs in one process")
    if runtime.precision == "bf16" and not first.config.textured:
        raise ImagetransError("--each runs these networks in 32 bits")
    found = without_outputs(find_pictures(images), [Path(out)], ".png")
    plan, writer = plan_outputs(found, Path(out), ".png"), Writer("adapt", runtime.overwrite)
    outcome, examples = Outcome(), {}
    for path in plan:
        try:
            examples[path] = square(read_picture(path), first.config.load_size)
        except ImagetransError as error:
            outcome.skip(str(error))
    sources, one = {plan[path]: path for path in examples}, torch.ones(1, 1)

    def made_before(output: Path) -> bool:
        path = sources[output]
        method = next(adapt_many(first, examples[path][None, None], runtime))
        return isinstance(method, Method) and holds_only(
            output, translate_image(method, read_picture(path), one)
        )

    writer.check(sources, made_before)
    if not examples:
        return outcome
    results = adapt_many(first, torch.stack(list(examples.values()))[:, None], runtime)
    bar = tqdm(examples, unit="picture", disable=runtime.quiet)
    for path, result in zip(bar, results, strict=True):
        if isinstance(result, ImagetransError):
            outcome.skip(f"{path}: {result}")
        else:
            image, extras = read_with_extras(path)
            translation = translate_image(result, image, one)
            writer.write(plan[path], encode_picture(translation, plan[path], extras))
            outcome.written.append(plan[path])
    return outcome
