"""numba's options for every compiled loop, and the cores that those loops may use. It needs no torch."""

import logging
import os
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any

import numba
from numba.core.caching import FunctionCache

log = logging.getLogger(__name__)

_OPTIONS: dict[str, Any] = {"nogil": True, "fastmath": {"reassoc", "contract"}, "error_model": "numpy"}
_OPTIONS["no_cfunc_wrapper"] = True  # nothing calls a loop from C, and the wrapper takes time to compile


class _MendingCache(FunctionCache):
    """A crash or a full disk can leave a file empty or cut, and numba's own cache would then fail in every run."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with suppress(Exception):  # a damaged pickle can raise anything, and compiling is always right
            if found := super().load_overload(sig, target_context):
                return found
        _say_once()
        return None

    def save_overload(self, sig: Any, data: Any) -> None:
        """This writes over a damaged data file, but has to read the index first."""
        try:
            super().save_overload(sig, data)
        except Exception:  # any cause but a damaged index is raised again below
            self.flush()
            super().save_overload(sig, data)


@cache
def _say_once() -> None:
    log.info("compiling the inner loops for this machine; later runs will start sooner")


def compiled(function: Callable[..., Any]) -> Callable[..., Any]:
    """The code is cached beside its source or, if that folder is read-only, in the user's cache.

    A cache notices a change to its function's own file alone, so a compiled function calls none in another file.
    """
    dispatcher: Any = numba.njit(**_OPTIONS)(function)
    with suppress(RuntimeError):  # nowhere to write at all
        dispatcher._cache = _MendingCache(function)  # as `cache=True` does. A test fails if this private name goes
    return dispatcher


def available_cores() -> int:
    """Those that this process may run on, or fewer if OMP_NUM_THREADS says so, as it does under torchrun."""
    cores, limit = numba.config.NUMBA_NUM_THREADS, os.environ.get("OMP_NUM_THREADS", "")  # type: ignore[attr-defined]
    return min(cores, int(limit) or cores) if limit.isdecimal() else cores
