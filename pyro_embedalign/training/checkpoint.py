"""A run's whole state as one file. docs/formats.md describes it."""

import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path

import safetensors.torch
import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor

from pyro_embedalign.aligner.storage import check_version, reading
from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import require

FORMAT_VERSION = 1


@dataclass(frozen=True)
class Checkpoint:
    """`config`, the fingerprint of the `text` and the number of `ranks` say which run it belongs to."""

    path: Path
    config: Config
    text: str
    ranks: int

    def write(self, state: Mapping[str, Tensor]) -> None:
        """The earlier checkpoint stays whole until one rename replaces it."""
        run = {"format_version": FORMAT_VERSION, "config": asdict(self.config), "text": self.text, "ranks": self.ranks}
        tensors = {name: tensor.cpu() for name, tensor in state.items()}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        try:
            safetensors.torch.save_file(tensors, self._partial, {"run": json.dumps(run)})
            with open(self._partial, "rb") as file:
                os.fsync(file.fileno())
            self._partial.replace(self.path)
        except SafetensorError as error:
            raise OSError(f"cannot write the checkpoint {self.path}: {error}") from None
        finally:
            self._partial.unlink(missing_ok=True)

    def check(self) -> None:
        """Refuses the file if another run wrote it."""
        with reading(self.path), safe_open(self.path, "pt") as file:
            run = json.loads(file.metadata()["run"])
            check_version(self.path, run["format_version"], FORMAT_VERSION)
            theirs, ours = _what_training_reads(Config.stored(run["config"])), _what_training_reads(self.config)
            changed = ", ".join(key for key in ours if ours[key] != theirs[key])
            require(run["text"] == self.text, f"{self.path} is from a run on other text, so it cannot be resumed")
            require(not changed, f"{self.path} is from a run with other settings ({changed}); repeat that run's")
            require(run["ranks"] == self.ranks, f"{self.path} is from {run['ranks']} process(es), not {self.ranks}")

    @torch.no_grad()
    def restore(self, direction: str, state: Mapping[str, Tensor]) -> None:
        with reading(self.path), safe_open(self.path, "pt") as file:
            for name, tensor in state.items():
                stored = file.get_tensor(f"{direction}.{name}")
                if stored.shape != tensor.shape:
                    raise ValueError(f"{name} does not fit this run's model")
                tensor.copy_(stored)

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)
        self._partial.unlink(missing_ok=True)

    @property
    def _partial(self) -> Path:
        return self.path.with_name(f".{self.path.name}.partial")


def _what_training_reads(config: Config) -> dict[str, object]:
    trainer = replace(config.trainer, checkpoint_seconds=1, capture=True)
    free = ("data", "decode", "device", "threads", "resume")
    return {key: value for key, value in asdict(replace(config, trainer=trainer)).items() if key not in free}
