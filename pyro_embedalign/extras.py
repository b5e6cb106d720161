"""Importing an optional dependency."""

from importlib import import_module
from typing import Any

from pyro_embedalign.errors import InputError


def optional(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(f'this needs {error.name}: pip install "pyro-embedalign[{extra}]"') from None
