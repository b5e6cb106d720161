"""The errors that entry points report as one line."""


class InputError(ValueError):
    """A file, option or argument that the user can correct. The message says how."""


class TrainingDiverged(RuntimeError):
    """The loss is no longer a finite number."""


def require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)
