"""Sharing a process with the caller's threads, and surviving its forks. It needs no torch."""

import ctypes
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_OMP_PAUSE_SOFT = 1


class Turns:
    """A re-entrant lock for a module to keep. It is free in a forked child, where its holder no longer exists."""

    def __init__(self) -> None:
        self._renew()
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._renew)

    @contextmanager
    def taken(self) -> Iterator[None]:
        with self._lock:
            yield

    def _renew(self) -> None:
        self._lock = threading.RLock()


GLOBAL_STATE = Turns()  # of the libraries that we use: random numbers, Pyro's handlers and Hydra's one instance


def _release_openmp_threads() -> None:
    """torch's OpenMP on Linux would wait for ever in the child, for threads that only the parent has.

    Each process starts new ones when it needs them, and keeps its thread count.
    """
    if pause := getattr(ctypes.CDLL(None), "omp_pause_resource_all", None):
        pause(_OMP_PAUSE_SOFT)


if sys.platform == "linux" and hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_release_openmp_threads)
