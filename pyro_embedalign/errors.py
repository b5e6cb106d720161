"""The errors that entry points report as one line."""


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
