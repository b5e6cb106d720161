"""`project --format markup`: puts the inline tags of L1 segments into their translations."""

import argparse

from pyro_embedalign.errors import InputError


def run(args: argparse.Namespace) -> None:
    raise InputError("--format markup is not ready")
