"""Sharing a process with the caller: its threads, its forks and its memory. It needs no torch."""

import atexit
import ctypes
import gc
import os
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_OMP_PAUSE_SOFT = 1


class ForkSafeLock:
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


GLOBAL_STATE = ForkSafeLock()  # of the libraries that we use: random numbers, Pyro's handlers and Hydra's one instance


def _release_openmp_threads() -> None:
    """torch's OpenMP on Linux would wait for ever in the child, for threads that only the parent has.

    Each process starts new ones when it needs them, and keeps its thread count.
    """
    if pause := getattr(ctypes.CDLL(None), "omp_pause_resource_all", None):
        pause(_OMP_PAUSE_SOFT)


if sys.platform == "linux" and hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_release_openmp_threads)


def release_freed() -> None:
    """glibc keeps what each thread has freed for that thread, even once it has ended."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def collect_seldom() -> None:
    """For a process that is ours. Python's collector otherwise spends seconds on torch's and numba's modules."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
