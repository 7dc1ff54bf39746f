"""The `lasyn` command."""

import logging
import os
import signal
import sys
import warnings
from collections.abc import Sequence

import tyro

from lasyn.commands.controls import Controls, Tags
from lasyn.commands.document import Document
from lasyn.commands.evaluate import Evaluate
from lasyn.commands.graft import Graft
from lasyn.commands.models import Demo, Export, Prepare
from lasyn.commands.revise import Revise
from lasyn.commands.score import Score
from lasyn.commands.serve import Serve
from lasyn.commands.translate import Translate
from lasyn.errors import InputError

Command = (
    Translate
    | Revise
    | Document
    | Serve
    | Controls
    | Tags
    | Score
    | Evaluate
    | Graft
    | Prepare
    | Export
    | Demo
)


def _print_warnings() -> None:
    logger = logging.getLogger("lasyn")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.handlers[0].setFormatter(logging.Formatter("lasyn: warning: %(message)s"))
    logger.setLevel(logging.WARNING)


def main(argv: Sequence[str] | None = None) -> None:
    # Importing fairseq is noisy about things that users cannot change.
    warnings.filterwarnings("ignore", category=FutureWarning)
    for name in ("fairseq", None):  # it also sets the root logger to debug
        logging.getLogger(name).setLevel(logging.WARNING)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # so that commands clean up
    _print_warnings()
    try:
        command = tyro.cli(  # type: ignore[call-overload]
            Command,
            args=argv,
            prog="lasyn",
            description="Translation with latent syntax. Train by fairseq-train --user-dir lasyn.",
            config=(tyro.conf.FlagCreatePairsOff,),
        )
        command.run()
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as head, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        sys.exit(f"lasyn: error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
