"""numba's options for every compiled loop, and the cores that those loops may use. It needs no torch."""

import os
from collections.abc import Callable
from typing import Any

import numba

_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The code is cached beside its source or, if that folder is read-only, in the user's cache.

    A cache notices a change to its function's own file alone, so a compiled function calls none in another file.
    """
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # nowhere to write at all
        return numba.njit(**_OPTIONS)(function)


def available_cores() -> int:
    """Those that this process may run on, or fewer if OMP_NUM_THREADS says so, as it does under torchrun."""
    cores, limit = numba.config.NUMBA_NUM_THREADS, os.environ.get("OMP_NUM_THREADS", "")  # type: ignore[attr-defined]
    return min(cores, int(limit) or cores) if limit.isdecimal() else cores
