"""Fetching a Hugging Face repository's files, and reading weights without running any code."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from lasyn.errors import InputError
from lasyn.models.bases.card import Weights
from lasyn.models.checkpoints import reading

SMALL_FILES = ("*.json", "*.model", "*.spm", "merges.txt")
WEIGHT_FILES = ("model*.safetensors", "pytorch_model*.bin")  # the first kind that there is


def needed_files(names: Iterable[str]) -> list[str]:
    """The settings, tokeniser and weights among a repository's files."""
    top = sorted(name for name in names if "/" not in name)
    weights = ([name for name in top if fnmatch(name, kind)] for kind in WEIGHT_FILES)
    small = [name for name in top if any(fnmatch(name, kind) for kind in SMALL_FILES)]
    return [name for name in small if ".index." not in name] + next(filter(None, weights), [])


def latest(repository: str) -> tuple[str, list[str]]:
    """A repository's newest commit, and the files of it that are needed."""
    from huggingface_hub import constants, model_info, scan_cache_dir

    with _fetching(repository):
        if constants.HF_HUB_OFFLINE:
            # A download by commit leaves no record of which commit is main.
            (cached,) = (
                each
                for each in scan_cache_dir().repos
                if (each.repo_type, each.repo_id) == ("model", repository)
            )
            newest = max(cached.revisions, key=lambda x: ("main" in x.refs, x.last_modified))
            folder = newest.snapshot_path
            return folder.name, needed_files(path.name for path in folder.iterdir())
        info = model_info(repository)
        return str(info.sha), needed_files(each.rfilename for each in info.siblings or [])


def download(repository: str, revision: str, files: Iterable[str]) -> Path:
    """The folder with these files. What is not in the cache is fetched, with a progress bar."""
    from huggingface_hub import hf_hub_download

    with _fetching(repository, revision):
        paths = [hf_hub_download(repository, name, revision=revision) for name in files]
    return Path(paths[0]).parent


@contextmanager
def _fetching(repository: str, revision: str | None = None) -> Iterator[None]:
    logging.getLogger("huggingface_hub").setLevel(logging.ERROR)  # it logs every retry
    try:
        yield
    except Exception as error:  # the hub's client raises its HTTP library's errors too
        cause = f"{repository}: could not be fetched from huggingface.co ({type(error).__name__})"
        command = f"hf download {repository}{f' --revision {revision}' * bool(revision)}"
        way = "give --base DIR" if revision else "give DIR as the base"
        raise InputError(
            f"{cause}; where there is a network, run `{command} --local-dir DIR`, then {way}"
        ) from error


def read_weights(folder: Path, files: Iterable[str]) -> Weights:
    """Names lose the prefix `model.`, which only some families have."""
    places: dict[str, tuple[Path, str]] = {}
    loaded: dict[str, Tensor] = {}
    for path in (folder / name for name in files):
        if path.suffix == ".safetensors":
            try:
                with safe_open(path, "pt") as file:
                    places |= {key.removeprefix("model."): (path, key) for key in file.keys()}  # noqa: SIM118
            except SafetensorError as error:
                raise InputError(f"{path}: the weights are damaged ({error})") from error
        elif path.suffix == ".bin":
            with reading(path):
                state = torch.load(path, "cpu", weights_only=True)
            loaded |= {key.removeprefix("model."): weight for key, weight in state.items()}

    def find(name: str) -> Tensor | None:
        if name not in places:
            return loaded.get(name)
        # Each tensor gets a memory map of its own, which is released once the tensor is packed.
        with safe_open(places[name][0], "pt") as file:
            return file.get_tensor(places[name][1])

    return find
