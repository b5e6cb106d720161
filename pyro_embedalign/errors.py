"""The errors that entry points report as one line."""

import errno
import re
import sys
from importlib import import_module
from typing import Any

USE_LESS_MEMORY = "lower trainer.batch_size, trainer.max_length, max_vocabulary or dim"


class InputError(ValueError):
    """A file, option or argument that the user can correct. The message says how."""


class TrainingDiverged(RuntimeError):
    """The loss is no longer a finite number."""


class DeviceError(RuntimeError):
    """Memory ran out, or the GPU failed. The message says what to change."""


class Stopped(KeyboardInterrupt):
    """A signal stopped the run. The message says so if it is in its checkpoint."""

    def __init__(self, message: str, signal: int) -> None:
        super().__init__(message)
        self.signal = signal

    def __reduce__(self) -> tuple:
        return Stopped, (str(self), self.signal)


def require(condition: bool, message: str) -> None:
    if not condition:
        raise InputError(message)


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0] or type(error).__name__


def as_device_error(error: BaseException) -> DeviceError | None:
    """What to tell the user, if `error` is a lack of memory or a failure of the GPU."""
    if isinstance(error, DeviceError):
        return error
    if isinstance(error, OSError) and error.errno == errno.ENOMEM:
        return DeviceError(f"out of memory; {USE_LESS_MEMORY}")
    if not isinstance(error, MemoryError | RuntimeError):
        return None
    line = first_line(error)
    # torch's allocator for the CPU, cuBLAS and cuDNN all raise a plain RuntimeError.
    if isinstance(error, MemoryError) or re.search("DefaultCPUAllocator|std::bad_alloc", line):
        return DeviceError(f"out of memory; {USE_LESS_MEMORY}")
    if line == "can't start new thread":
        return DeviceError("out of memory, or of threads; lower threads")
    torch = sys.modules.get("torch")  # some commands run without it
    if not torch:
        return None
    from_gpu = isinstance(error, torch.AcceleratorError) or re.match("CUDA (driver )?error|cuDNN error", line)
    if isinstance(error, torch.OutOfMemoryError) or (from_gpu and re.search("out of memory|ALLOC.*FAILED", line)):
        return DeviceError(f"the GPU is out of memory; {USE_LESS_MEMORY}, or choose the device cpu")
    if from_gpu:
        return DeviceError(f"the GPU failed ({line}); try trainer.capture=false, or choose the device cpu")
    return None


def optional(module: str, extra: str) -> Any:
    """Imports a dependency that only the `extra` installs."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f'this needs {error.name}: pip install "pyro-embedalign[{extra}]"') from None
