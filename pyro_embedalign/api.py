"""Training from Python."""

from collections.abc import Iterable, Sequence

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.settings import aligner_config
from pyro_embedalign.text.bitext import Bitext, Pair
from pyro_embedalign.training.trainer import Trainer


def train(
    pairs: Iterable[Pair],
    *,
    settings: Sequence[str] = (),
    seed: int | None = None,
    device: str = "auto",
    progress: bool = True,
) -> Aligner:
    """Trains as `embedalign align` does, on (L1, L2) pairs. `settings` are its `--set` values."""
    return Trainer(aligner_config(settings, seed, device), Bitext.from_pairs(pairs), progress).train()
