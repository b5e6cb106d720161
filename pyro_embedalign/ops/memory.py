"""Keeping a process's resident size near what it uses."""

import ctypes
import sys


def release_freed() -> None:
    """glibc keeps what each thread has freed for that thread, even once it has ended."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
