"""The errors that entry points report as one line."""

from importlib import import_module
from typing import Any


class InputError(ValueError):
    """A file, option or argument that the user can correct. The message says how."""


class TrainingDiverged(RuntimeError):
    """The loss is no longer a finite number."""


class Stopped(KeyboardInterrupt):
    """A signal stopped training, and the run is in its checkpoint."""

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(message)
        self.signal = signal


def require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)


def optional(module: str, extra: str) -> Any:
    """Imports a dependency that only the `extra` installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f'this needs {error.name}: pip install "pyro-embedalign[{extra}]"') from None
