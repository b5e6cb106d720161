"""The signals that ask a process to stop: putting them off until it is safe, and stopping tidily. It needs no torch."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

from pyro_embedalign.errors import Stopped

T = TypeVar("T")

STOP_SIGNALS = "SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"  # Windows has no SIGHUP, and it alone has SIGBREAK
LONG_SENTENCE = 750  # tokens. An HMM over more takes so long that it is made `interruptible`.


@contextmanager
def deferred_signals(defer: bool = True) -> Iterator[list[int]]:
    """Yields a list that the signal is added to. It acts when the block has ended well. A second one acts at once."""
    received: list[int] = []
    before = _handlers() if defer else {}

    def note(number: int, frame: object) -> None:
        received.append(number)
        _install(before)

    _install(dict.fromkeys(before, note))
    try:
        yield received
    finally:
        _install(before)
    if received:
        signal.raise_signal(received[0])


@contextmanager
def signals_as_errors() -> Iterator[None]:
    """A signal that would end the process on the spot raises `Stopped`, so that unfinished files are removed."""
    before = {number: handler for number, handler in _handlers().items() if handler is signal.SIG_DFL}

    def stop(number: int, frame: object) -> None:
        raise Stopped(f"stopped by {signal.Signals(number).name}", number)

    _install(dict.fromkeys(before, stop))
    try:
        yield
    finally:
        _install(before)


def interruptible(function: Callable[..., T], *args: Any) -> T:
    """For a compiled loop that may take seconds. Python hears a signal only on the main thread, and not inside one."""
    if threading.current_thread() is not threading.main_thread():
        return function(*args)
    results, errors = list[T](), list[Exception]()

    def call() -> None:
        try:
            results.append(function(*args))
        except Exception as error:
            errors.append(error)

    worker = threading.Thread(target=call, daemon=True)  # a pool's thread would hold up the exit
    worker.start()
    while worker.is_alive():
        worker.join(0.1)  # on Windows, a wait with no limit hears nothing
    if errors:
        raise errors[0]
    return results[0]


def _handlers() -> dict[int, Any]:
    """Those that we may replace: on the main thread, and neither ignored, as under nohup, nor set outside Python."""
    if threading.current_thread() is not threading.main_thread():
        return {}
    numbers = [getattr(signal, name) for name in STOP_SIGNALS if hasattr(signal, name)]
    return {
        number: handler for number in numbers if (handler := signal.getsignal(number)) not in (signal.SIG_IGN, None)
    }


def _install(handlers: dict[int, Any]) -> None:
    for number, handler in handlers.items():
        signal.signal(number, handler)
