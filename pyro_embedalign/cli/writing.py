"""Opening the files that commands write."""

import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import TextIO

from pyro_embedalign.text.lines import new_file


def new_file_or_none(path: str | None) -> AbstractContextManager[TextIO | None]:
    return new_file(Path(path)) if path else nullcontext()


def new_file_or_stdout(path: str | None) -> AbstractContextManager[TextIO]:
    return nullcontext(sys.stdout) if path is None or path == "-" else new_file(Path(path))
