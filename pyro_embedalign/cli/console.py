"""How the entry points talk: results on standard output, all else on standard error, and no tracebacks."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from pyro_embedalign.errors import InputError, Stopped, TrainingDiverged, as_device_error
from pyro_embedalign.system.progress import Bar
from pyro_embedalign.system.signals import signals_as_errors


class _Handler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # tqdm writes above a progress bar instead of through it.
        Bar.write(("warning: " if record.levelno >= logging.WARNING else "") + record.getMessage(), sys.stderr)


_HANDLER = _Handler()  # one, so that nesting `console` prints nothing twice


@contextmanager
def console() -> Iterator[None]:
    """Exits with status 2 for bad input, 1 for a failure, 141 for a closed pipe, and 128 plus a signal's number."""
    logger = logging.getLogger("pyro_embedalign")
    level = logger.level
    logger.setLevel(logging.INFO)
    logger.addHandler(_HANDLER)
    try:
        with signals_as_errors():
            yield
            sys.stdout.flush()
    except InputError as error:
        fail(str(error), 2)
    except BrokenPipeError:
        _drop_output()
        sys.exit(141)
    except TrainingDiverged as error:
        fail(str(error), 1)
    except (MemoryError, RuntimeError) as error:
        if failure := as_device_error(error):
            fail(str(failure), 1)
        raise
    except OSError as error:
        if failure := as_device_error(error):
            fail(str(failure), 1)
        with suppress(OSError):  # the failure may be another file's
            sys.stdout.flush()
        _drop_output()
        fail(str(error), 1)
    except Stopped as stop:
        fail(str(stop), 128 + stop.signal)
    except KeyboardInterrupt:
        fail("interrupted", 130)
    finally:
        logger.removeHandler(_HANDLER)
        logger.setLevel(level)


def fail(message: str, status: int) -> NoReturn:
    with suppress(OSError):  # after SIGHUP there is no terminal
        print("error:", " ".join(message.splitlines()), file=sys.stderr)
    sys.exit(status)


def _drop_output() -> None:
    # Python flushes standard output on exit, which would fail again.
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
