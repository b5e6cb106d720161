"""The `embedalign` command. Each subcommand is a module with `configure` and `run`, and imports torch late."""

import argparse
from collections.abc import Sequence
from typing import NoReturn

from pyro_embedalign import __version__
from pyro_embedalign.cli import align, embed, evaluate, score, substitute
from pyro_embedalign.console import console
from pyro_embedalign.errors import InputError

_COMMANDS = {"align": align, "score": score, "embed": embed, "substitute": substitute, "evaluate": evaluate}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def parser() -> argparse.ArgumentParser:
    root = _Parser(prog="embedalign", description="A word aligner and in-context word embedder.", allow_abbrev=False)
    root.add_argument("--version", action="version", version=__version__)
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        # No abbreviations: a later flag could make one ambiguous.
        module.configure(commands.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False))
    return root


def main(arguments: Sequence[str] | None = None) -> None:
    with console():
        args = parser().parse_args(arguments)
        _COMMANDS[args.command].run(args)
