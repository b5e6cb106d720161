"""numba's options for every compiled loop. It needs no torch."""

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
