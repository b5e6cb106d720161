"""A run's whole state as one file. docs/formats.md describes it. It needs no torch."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pyro_embedalign.config.components import to_stored
from pyro_embedalign.config.schema import Config, require_same_training
from pyro_embedalign.errors import require
from pyro_embedalign.storage import migrations, tensor_files
from pyro_embedalign.storage.tensor_files import reading
from pyro_embedalign.system.files import atomic_write, remove_scratch

CHECKPOINT = "checkpoint"  # its name in an experiment's folder


@dataclass(frozen=True)
class Checkpoint:
    """`config`, the fingerprint of the `text` and the number of `ranks` say which run it belongs to."""

    path: Path
    config: Config
    text: str
    ranks: int
    revision: str | None = None  # of the run's encoder, once it has been loaded

    def write(self, state: Mapping[str, np.ndarray]) -> None:
        """The earlier checkpoint stays whole until one rename replaces it."""
        run = {
            "format_version": migrations.FORMAT_VERSION,
            "config": to_stored(self.config),
            "text": self.text,
            "ranks": self.ranks,
            "revision": self.revision,
        }
        with atomic_write(self.path) as scratch:
            tensor_files.write(scratch, state, {"run": json.dumps(run)})

    def check(self) -> None:
        """Refuses the file if another run wrote it."""
        with reading(self.path):
            run = _run(self.path)
            require(run["text"] == self.text, f"{self.path} is from a run on other text, so it cannot be resumed")
            require_same_training(self.path, stored_config(self.path), self.config)
            require(run["ranks"] == self.ranks, f"{self.path} is from {run['ranks']} process(es), not {self.ranks}")

    @property
    def version(self) -> int:
        return int(_run(self.path)["format_version"])

    @property
    def stored_revision(self) -> str | None:
        return _run(self.path).get("revision")

    def has(self, part: str) -> bool:
        return any(name.startswith(f"{part}.") for name in tensor_files.names(self.path))

    def read(self, part: str) -> Iterator[tuple[str, np.ndarray]]:
        """The arrays whose names start with `part` and a full stop, without those."""
        for name, array in tensor_files.read(self.path, migrations.has_checksums(self.version)):
            if name.startswith(f"{part}."):
                yield name.removeprefix(f"{part}."), array

    def remove(self) -> None:
        with suppress(OSError):  # it may never have been written, and what stopped that must not fail the run
            remove_scratch(self.path)
            self.path.unlink()


def stored_config(path: Path) -> Config:
    with reading(path):
        return migrations.read_config(path, _run(path))


def check_checkpoint(path: Path, resume: bool) -> bool:
    """Whether there is a run to continue at `path`. Fails now if writing there would lose something."""
    require(
        resume or not path.exists(),
        f"{path} exists; continue its run with --resume (resume=true in a config), or remove it",
    )
    return path.exists()


def _run(path: Path) -> dict[str, Any]:
    return dict(json.loads(tensor_files.metadata(path)["run"]))
