"""From a checkpoint into the tensors of a run."""

from collections.abc import Mapping

from torch import Tensor

from pyro_embedalign.aligner.weights import fill
from pyro_embedalign.errors import require
from pyro_embedalign.storage.checkpoint import Checkpoint


def restore(checkpoint: Checkpoint, part: str, state: Mapping[str, Tensor]) -> None:
    fits = fill(state, checkpoint.read(part), checkpoint.version)
    require(fits, f"{checkpoint.path} does not fit this run's model; if that run had --init, repeat it")
