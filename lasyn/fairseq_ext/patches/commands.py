"""Patches for what all of fairseq's commands share: their flags and their errors."""

import sys
from importlib.util import find_spec
from pathlib import Path
from types import TracebackType
from typing import Any

from fairseq import options, utils

from lasyn.errors import InputError
from lasyn.fairseq_ext.patches.install import patches


@patches(utils, "import_user_module")
def _already_imported(original: Any, args: Any) -> None:
    """`--user-dir lasyn` is "not globally unique", or not found, once lasyn is imported."""
    if Path(getattr(args, "user_dir", None) or "").name != "lasyn":
        original(args)


@patches(options, "parse_args_and_arch")
def _refuse_tpu_flags(original: Any, *args: Any, **kwargs: Any) -> Any:
    """--bf16 switches to TPUs, and crashes without one."""
    parsed = original(*args, **kwargs)
    if getattr(parsed, "bf16", False) and not find_spec("torch_xla"):
        raise InputError("fairseq's --bf16 needs a TPU; --criterion lasyn_em has --bf16-autocast")
    return parsed


def _report(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    """fairseq's commands bury bad input under tracebacks, and under errors of their own."""
    cause: BaseException | None = error
    while cause and not isinstance(cause, InputError):
        cause = cause.__context__
    if cause:
        print(f"lasyn: error: {cause}", file=sys.stderr)
    else:
        sys.__excepthook__(kind, error, trace)


if "fairseq_cli" in sys.modules:
    sys.excepthook = _report
