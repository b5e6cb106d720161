"""How many threads to use where there is no torch to ask."""

import os

import numba


def available_cores() -> int:
    """Those that this process may run on, or fewer if OMP_NUM_THREADS says so, as it does under torchrun."""
    cores, limit = numba.config.NUMBA_NUM_THREADS, os.environ.get("OMP_NUM_THREADS", "")  # type: ignore[attr-defined]
    return min(cores, int(limit) or cores) if limit.isdecimal() else cores
