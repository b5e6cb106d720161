"""Progress bars, on standard error."""

import sys
import threading

from tqdm import tqdm


class Bar(tqdm):
    """A plain tqdm leaves a thread running, and its lock fixes the start method of the caller's `multiprocessing`."""

    monitor_interval = 0


Bar.set_lock(threading.RLock())


def progress_bar(task: str, total: int, unit: str, show: bool, done: int = 0) -> tqdm:
    """With the time left. In a log file it is redrawn rarely."""
    show = show and sys.stderr is not None  # a program with no console, on Windows
    interval = 0.2 if show and sys.stderr.isatty() else 10.0
    redrawing = {"smoothing": 0, "mininterval": interval, "miniters": 1}
    return Bar(desc=task, total=total, initial=done, unit=unit, disable=not show, **redrawing)
