"""What a process does with the memory that it no longer uses."""

import atexit
import ctypes
import gc
import sys


def release_freed() -> None:
    """glibc keeps what each thread has freed for that thread, even once it has ended."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)


def collect_seldom() -> None:
    """For a process that is ours. Python's collector otherwise spends seconds on torch's and numba's modules."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
