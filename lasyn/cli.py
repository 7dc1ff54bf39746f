"""The `lasyn` command."""

import logging
import os
import sys
import warnings
from collections.abc import Sequence

import tyro

from lasyn.commands.evaluate import Evaluate
from lasyn.commands.models import Demo, Export, Prepare, Tags
from lasyn.commands.translate import Translate
from lasyn.errors import InputError


def main(argv: Sequence[str] | None = None) -> None:
    # Importing fairseq is noisy about things that users cannot change.
    warnings.filterwarnings("ignore", category=FutureWarning)
    logging.getLogger("fairseq").setLevel(logging.WARNING)
    try:
        command = tyro.cli(  # type: ignore[call-overload]
            Prepare | Export | Translate | Tags | Evaluate | Demo,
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
