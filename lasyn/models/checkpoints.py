"""Reading fairseq checkpoints, old ones too, without running any code in them."""

import pickle
import re
import struct
import zipfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lasyn.errors import InputError

VERSION = 1  # of what LaSyn adds to a checkpoint; stored in its model options, under `lasyn`
OLD_FORMAT = b"\x80\x02\x8a\x0a"  # how files start that torch saved before it used zip, in 1.6


def allow_fairseq_types() -> None:
    """Let safe loading build the plain data that fairseq saves: options, counts and meters."""
    dtypes = [type(np.dtype(name)) for name in ("bool", "int32", "int64", "float32", "float64")]
    allowed: list = [Namespace, np.ndarray, np.dtype, *dtypes]
    for example in (np.empty(0), np.float64(0)):
        build: Any = example.__reduce__()[0]
        # NumPy 2 renamed its core module.
        allowed += [
            (build, f"numpy.{core}.multiarray.{build.__name__}") for core in ("core", "_core")
        ]
    # fairseq 0.9 saved its meters as objects. Nothing reads them, so they load as plain records.
    allowed += [(Namespace, f"fairseq.meters.{n}Meter") for n in ("Average", "Time", "Stopwatch")]
    torch.serialization.add_safe_globals(allowed)


def load_checkpoint(path: Path | str) -> dict[str, Any]:
    """A checkpoint on the CPU. Its tensors are read from disk only when used, if torch can."""
    allow_fairseq_types()
    with reading(path):
        state = torch.load(path, "cpu", weights_only=True, mmap=zipfile.is_zipfile(path))
        if not (isinstance(state, dict) and isinstance(state.get("model"), dict)):
            raise ValueError("no weights")
    return state


def model_options(state: dict[str, Any]) -> Any:
    """A checkpoint's options for its model. Up to 0.10, fairseq kept all options in `args`."""
    return state.get("args") or (state.get("cfg") or {}).get("model")


@contextmanager
def reading(path: Path | str) -> Iterator[None]:
    """Turn whatever goes wrong while a checkpoint is read into one line that says why."""
    try:
        yield
    except InputError:
        raise
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such checkpoint") from error
    except (
        pickle.UnpicklingError,
        struct.error,
        RuntimeError,
        OSError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        raise InputError(f"{path}: {_cause(Path(path), error)}") from error


def _cause(path: Path, error: Exception) -> str:
    foreign = "not a fairseq checkpoint of tensors and options"
    if found := re.search(r"GLOBAL (\w+\.[\w.]+)", str(error)):
        return f"{foreign}: it holds {found[1]}, which is not safe to load"
    with path.open("rb") as file:
        start = file.read(len(OLD_FORMAT))
    cut_zip = start[:2] in (b"", b"PK") and not zipfile.is_zipfile(path)
    ends_early = isinstance(error, EOFError | IndexError | struct.error) or "EOF" in str(error)
    return (
        "the checkpoint is cut short"
        if cut_zip or (start == OLD_FORMAT and ends_early)
        else foreign
    )
