"""This process's place in a `torchrun` job. It needs no torch."""

import os


def rank() -> int:
    return int(os.environ["RANK"]) if size() > 1 else 0


def size() -> int:
    # Some schedulers set WORLD_SIZE for every job, but only a launcher names a meeting place.
    return int(os.environ.get("WORLD_SIZE", 1)) if {"MASTER_ADDR", "RANK"} <= os.environ.keys() else 1
