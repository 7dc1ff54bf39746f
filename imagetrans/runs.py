"""The run folder. It holds JSON and safetensors only, so opening one runs no code.

config.json         format version, method, settings, domains
model.safetensors   the weights to translate with
state.safetensors   what resuming needs; a finished run works without it
target.safetensors  OST only: target pictures for phase II
"""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from imagetrans.config import CONFIGS, AdaptConfig, Training, flag
from imagetrans.errors import ImagetransError
from imagetrans.files import write_atomically
from imagetrans.methods import build
from imagetrans.methods.base import Method
from imagetrans.pictures import StrPath, is_hidden

FORMAT = "imagetrans-run"
VERSION = 1
CONFIG, MODEL = "config.json", "model.safetensors"
STATE, TARGET = "state.safetensors", "target.safetensors"


@dataclass(frozen=True)
class Run:
    """What config.json says."""

    method: str
    config: Training
    domains: list[str]
    data: str  # where the training pictures were
    fingerprint: str  # of the pictures and, in phase II, of phase I's weights
    adapt: AdaptConfig | None = None
    examples: int = 0

    def build(self) -> Method:
        """The networks at their seeded start."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.config.seed)
            method = build(self.config, self.domains, self.adapt, self.examples)
        return method.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def identity(self) -> dict[str, object]:
        """All that must stay the same when a run resumes, under the names that users know."""
        settings = asdict(self.config) | (asdict(self.adapt) if self.adapt else {})
        return {
            "method": self.method + (" phase II" if self.adapt else ""),
            **{flag(name): value for name, value in settings.items()},
            "domains": self.domains if self.method != "ost" else None,
            "pictures" + (" or phase I" if self.adapt else ""): self.fingerprint,
        }


def check_format(path: Path, header: object) -> None:
    if not isinstance(header, dict) or header.get("format") != FORMAT:
        raise ImagetransError(f"{path}: not written by imagetrans")
    version = str(header.get("version"))
    if not version.isdecimal() or int(version) > VERSION:
        raise ImagetransError(
            f"{path}: format version {version} is newer than {VERSION}; upgrade to open it"
        )


def read_run(folder: Path) -> Run:
    path = folder / CONFIG
    if not path.is_file():
        raise ImagetransError(f"{folder}: not a run folder (it has no {CONFIG})")
    try:
        stored = json.loads(path.read_bytes())
    except ValueError as error:
        raise ImagetransError(f"{path}: cut short or damaged ({error})") from None
    check_format(path, stored)
    try:
        del stored["format"], stored["version"]
        stored["config"] = CONFIGS[stored["method"]](**stored["config"])
        stored["adapt"] = stored["adapt"] and AdaptConfig(**stored["adapt"])
        return Run(**stored)
    except (KeyError, TypeError, ImagetransError) as error:
        raise ImagetransError(f"{path}: damaged ({error})") from None


def check_folder(folder: Path, run: Run) -> None:
    """Refuse a folder that holds anything but this same run."""
    if (folder / CONFIG).exists():
        before, now = read_run(folder).identity(), run.identity()
        names = ["method"] if before["method"] != now["method"] else list(now)
        changes = [f"{n} was {before[n]}, now {now[n]}" for n in names if before[n] != now[n]]
        if changes:
            raise ImagetransError(
                f"{folder} was started with other settings ({'; '.join(changes)}); "
                "restore them or choose another --out"
            )
    elif folder.exists() and not all(map(is_hidden, folder.iterdir())):
        raise ImagetransError(f"{folder} holds files and is not a run; choose another --out")


def write_run(folder: Path, run: Run) -> None:
    stored = {"format": FORMAT, "version": VERSION} | asdict(run)
    write_atomically(folder / CONFIG, json.dumps(stored, indent=2).encode() + b"\n")


def save_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    flat = {name: t.detach().cpu().contiguous() for name, t in tensors.items()}
    header = {"format": FORMAT, "version": str(VERSION)}
    write_atomically(path, safetensors.torch.save(flat, header))


def load_tensors(path: Path) -> dict[str, Tensor]:
    if not path.is_file():
        raise ImagetransError(f"{path}: missing; run the training command again to write it")
    try:
        with safe_open(path, "pt") as file:
            check_format(path, file.metadata())
            return {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except SafetensorError:
        with path.open("rb") as start:
            head = start.read(9)
        ours = len(head) < 9 or head.endswith(b"{")  # a length of 8 bytes, then JSON
        problem = "cut short or damaged" if ours else "not written by imagetrans"
        raise ImagetransError(f"{path}: {problem}") from None


@torch.no_grad()
def fill(targets: dict[str, Tensor], stored: dict[str, Tensor], path: Path) -> None:
    """Copy stored values into a model's tensors."""
    for name, target in targets.items():
        if name not in stored or stored[name].shape != target.shape:
            raise ImagetransError(f"{path}: does not fit {CONFIG} (at {name})")
        target.copy_(stored[name])


def load_method(folder: StrPath) -> tuple[Run, Method]:
    """A run and its exported networks, on the CPU."""
    path = Path(folder) / MODEL
    run = read_run(path.parent)
    stored, method = load_tensors(path), run.build()
    fill(method.tensors(), stored, path)
    return run, method.eval()
