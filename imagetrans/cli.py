"""The `imagetrans` command. It picks a subcommand, and turns errors into one line."""

import argparse
import logging
import sys
from collections.abc import Sequence
from typing import Any

import tyro
from tyro.conf import OmitArgPrefixes

from imagetrans.commands.evaluate import Demo, Evaluate
from imagetrans.commands.paint import Paint
from imagetrans.commands.train import Adapt, Add, Train, train_command
from imagetrans.commands.translate import Export, Translate
from imagetrans.errors import ImagetransError
from imagetrans.methods import METHODS

COMMANDS: dict[str, Any] = {
    "train": Train,
    "adapt": Adapt,
    "add": Add,
    "translate": Translate,
    "paint": Paint,
    "evaluate": Evaluate,
    "export": Export,
    "demo": Demo,
}


def parse(argv: Sequence[str]) -> Any:
    top = argparse.ArgumentParser("imagetrans", description="Unpaired image translation.")
    commands = top.add_subparsers(dest="command", required=True)
    parsers = {name: commands.add_parser(name, help=c.__doc__) for name, c in COMMANDS.items()}
    parsers["train"].add_argument("method", choices=list(METHODS))
    depth = 2 if argv[:1] == ["train"] else 1
    chosen, args = top.parse_args(argv[:depth]), argv[depth:]
    command = train_command(chosen.method, args) if depth == 2 else COMMANDS[chosen.command]
    program = " ".join(["imagetrans", *argv[:depth]])
    return tyro.cli(command, prog=program, args=args, config=(OmitArgPrefixes,))


def main(argv: Sequence[str] | None = None) -> int:
    logging.basicConfig(format="%(name)s: %(message)s")
    try:
        return int(parse(list(sys.argv[1:] if argv is None else argv)).execute())
    except (ImagetransError, OSError) as error:
        print(f"imagetrans: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("imagetrans: stopped; the same command carries on", file=sys.stderr)
        return 130
