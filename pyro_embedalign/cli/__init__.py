"""The `embedalign` command. Each subcommand is a module with `configure` and `run`, and imports torch late."""

import argparse
import io
import sys
from collections.abc import Sequence
from typing import NoReturn

from pyro_embedalign import __version__
from pyro_embedalign.cli import (
    align,
    embed,
    evaluate,
    filter,
    lexicon,
    project,
    review,
    score,
    senses,
    show,
    substitute,
    symmetrize,
)
from pyro_embedalign.cli.console import console
from pyro_embedalign.errors import InputError
from pyro_embedalign.system.processes import collect_seldom

_MODULES = align, score, symmetrize, lexicon, filter, project, show, review, embed, substitute, senses, evaluate
_COMMANDS = {module.__name__.rpartition(".")[2]: module for module in _MODULES}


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
    if arguments is None:
        collect_seldom()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="\n")  # whatever the locale and the system
    with console():
        args = parser().parse_args(arguments)
        _COMMANDS[args.command].run(args)
