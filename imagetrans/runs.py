"""The run folder. It holds JSON and safetensors only, so opening one runs no code.

config.json         format version, method, settings, domains
model.safetensors   the weights to translate with
state.safetensors   what resuming needs; a finished run works without it
target.safetensors  OST only: target pictures for phase II
snapshots/STEP/     earlier models, each an export

An export is the first two files without the discriminators. Each version added settings and fields
whose defaults mean what the one before did, so earlier versions are read as they are.
"""

import json
import shutil
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from imagetrans.data.pictures import StrPath, is_hidden
from imagetrans.errors import ImagetransError
from imagetrans.files import require_room, write_atomically
from imagetrans.methods import spec_of
from imagetrans.methods.added import AddedPainter, Extended
from imagetrans.methods.base import Method
from imagetrans.methods.cdgan.config import CDGANConfig
from imagetrans.output.ownership import ADVICE
from imagetrans.settings import AdaptConfig, Training, flag

FORMAT = "imagetrans-run"
VERSION = 4
CONFIG, MODEL = "config.json", "model.safetensors"
STATE, TARGET = "state.safetensors", "target.safetensors"
SNAPSHOTS, SAMPLES, CURVES = "snapshots", "samples", "tensorboard"
PAGE, STATS = "index.html", "stats.jsonl"
SHIPPED = Path(__file__).parent / "shipped"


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
    start: str | None = None  # a fingerprint of the weights that --init-from gave
    exported: bool = False  # it holds only what translating needs
    added: list[CDGANConfig] = field(default_factory=list)  # for the last domains, from `add`

    def build(self) -> Method:
        """The networks at their seeded start."""
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.config.seed)
            spec, count = spec_of(self.method), len(self.domains) - len(self.added)
            own, later = self.domains[:count], self.domains[count:]
            if self.adapt and spec.adaptation:
                method = spec.adaptation(self.config, own, self.adapt, self.examples)
            else:
                method = spec.build(self.config, own)
            if self.added:
                pairs = zip(self.added, later, strict=True)
                method = Extended(method, [AddedPainter(config, [name]) for config, name in pairs])
        return method.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def identity(self) -> dict[str, object]:
        """All that must stay the same when a run resumes, under the names that users know."""
        settings = asdict(self.config) | (asdict(self.adapt) if self.adapt else {})
        return {
            "method": self.method + " phase II" * bool(self.adapt) + " exported" * self.exported,
            "--init-from": self.start,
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


def locate(run: StrPath) -> Path:
    """The folder of a run, which may be the name of a shipped model."""
    shipped = {folder.name: folder for folder in SHIPPED.glob("*")}
    # A run of that name in the working folder comes first. A folder of pictures does not.
    return Path(run) if (Path(run) / CONFIG).exists() else shipped.get(str(run), Path(run))


def read_run(folder: Path) -> Run:
    path = folder / CONFIG
    if not path.is_file():
        shipped = ", ".join(model.name for model in SHIPPED.glob("*"))
        raise ImagetransError(
            f"{folder}: not a run folder (it has no {CONFIG}) or a shipped model ({shipped})"
        )
    try:
        stored = json.loads(path.read_bytes())
    except ValueError as error:
        raise ImagetransError(f"{path}: cut short or damaged ({error})") from None
    check_format(path, stored)
    try:
        del stored["format"], stored["version"]
        stored["config"] = spec_of(stored["method"]).config(**stored["config"])
        stored["adapt"] = stored["adapt"] and AdaptConfig(**stored["adapt"])
        stored["added"] = [CDGANConfig(**config) for config in stored.get("added", ())]
        if len(stored["added"]) >= len(stored["domains"]):
            raise ImagetransError("too few domains")
        return Run(**stored)
    except (KeyError, TypeError, ImagetransError) as error:
        raise ImagetransError(f"{path}: damaged ({error})") from None


def run_in(folder: Path) -> Run | None:
    """The run that a folder holds, if any."""
    try:
        return read_run(folder)
    except ImagetransError:
        return None


def changes(before: Run, now: Run) -> list[str]:
    """What keeps `now` from carrying `before` on. More steps do not."""
    old, new = before.identity(), now.identity()
    if old["method"] != new["method"]:
        return [f"method was {old['method']}, now {new['method']}"]
    if now.config.steps > before.config.steps:
        del new["--steps"]
    return [f"{name} was {old[name]}, now {new[name]}" for name in new if old[name] != new[name]]


def claim(folder: Path, run: Run, overwrite: bool) -> bool:
    """The overwrite rule for a run folder. Returns whether it holds `run` already."""
    require_room(folder)
    if overwrite:
        before = run_in(folder)
        return before is not None and not changes(before, run)
    if not (folder / CONFIG).exists():
        if folder.exists() and not all(map(is_hidden, folder.iterdir())):
            raise ImagetransError(f"{folder} holds files and is not a run; {ADVICE}")
        return False
    try:
        before = read_run(folder)
    except ImagetransError as error:
        raise ImagetransError(f"{error}; {ADVICE}") from None
    if changed := changes(before, run):
        raise ImagetransError(
            f"{folder} was started with other settings ({'; '.join(changed)}); "
            f"restore them, {ADVICE}"
        )
    return True


def clear(folder: Path) -> None:
    """Remove an earlier run's files, and no others."""
    step = "[0-9]" * 7
    for snapshot in folder.glob(f"{SNAPSHOTS}/{step}"):
        shutil.rmtree(snapshot)
    for pattern in (STATE, MODEL, TARGET, STATS, f"{SAMPLES}/{step}.png", f"{CURVES}/*.imagetrans"):
        for path in folder.glob(pattern):
            path.unlink()


def encode_run(run: Run) -> bytes:
    stored = {"format": FORMAT, "version": VERSION} | asdict(run)
    return json.dumps(stored, indent=2).encode() + b"\n"


def encode_tensors(tensors: dict[str, Tensor]) -> bytes:
    flat = {name: t.detach().cpu().contiguous() for name, t in tensors.items()}
    return safetensors.torch.save(flat, {"format": FORMAT, "version": str(VERSION)})


def export_files(run: Run, method: Method) -> dict[str, bytes]:
    """An export's files by name, in the order to write them."""
    exported = replace(run, data="", exported=True)  # an export is shared, so it names no path
    return {MODEL: encode_tensors(method.inference_tensors()), CONFIG: encode_run(exported)}


def write_export(folder: Path, run: Run, method: Method) -> None:
    for name, content in export_files(run, method).items():
        write_atomically(folder / name, content)


def write_run(folder: Path, run: Run) -> None:
    write_atomically(folder / CONFIG, encode_run(run))


def save_tensors(path: Path, tensors: dict[str, Tensor]) -> None:
    write_atomically(path, encode_tensors(tensors))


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
    """A run and the networks to translate with, on the CPU."""
    path = locate(folder) / MODEL
    run = read_run(path.parent)
    stored, method = load_tensors(path), run.build()
    fill(method.inference_tensors() if run.exported else method.tensors(), stored, path)
    return run, method.eval()
