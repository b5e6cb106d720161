"""Progress bars, on standard error."""

import sys

from tqdm import tqdm


def progress_bar(task: str, total: int, unit: str, show: bool, done: int = 0) -> tqdm:
    """With the time left. In a log file it is redrawn rarely."""
    interval = 0.2 if sys.stderr.isatty() else 10.0
    return tqdm(desc=task, total=total, initial=done, unit=unit, disable=not show, smoothing=0, mininterval=interval)
