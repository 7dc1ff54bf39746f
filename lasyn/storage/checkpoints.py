"""Reading fairseq checkpoints without running any code in them."""

import pickle
import zipfile
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import torch

from lasyn.errors import InputError

VERSION = 1  # of what LaSyn adds to a checkpoint; stored in its model options, under `lasyn`


def allow_fairseq_types() -> None:
    """Let safe loading build the plain data that fairseq saves: options, and BLEU's counts."""
    array, scalar = np.empty(0).__reduce__()[0], np.float64(0).__reduce__()[0]
    dtypes = [type(np.dtype(name)) for name in ("int32", "int64", "float32", "float64")]
    allowed: list = [Namespace, np.ndarray, np.dtype, array, scalar, *dtypes]
    torch.serialization.add_safe_globals(allowed)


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
        RuntimeError,
        OSError,
        EOFError,
        LookupError,
        TypeError,
        ValueError,
    ) as error:
        with Path(path).open("rb") as file:
            start = file.read(2)
        if start in (b"", b"PK") and not zipfile.is_zipfile(path):
            raise InputError(f"{path}: the checkpoint is cut short") from error
        raise InputError(f"{path}: not a fairseq checkpoint of tensors and options") from error
