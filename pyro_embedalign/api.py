"""Training from Python."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.errors import require
from pyro_embedalign.settings import aligner_config, continued_config
from pyro_embedalign.text.bitext import Bitext, Pair
from pyro_embedalign.text.lines import PathLike
from pyro_embedalign.training.trainer import Trainer


def train(
    pairs: Iterable[Pair],
    *,
    settings: Sequence[str] = (),
    seed: int | None = None,
    device: str = "auto",
    progress: bool = True,
    fast: bool = False,
    init: Aligner | None = None,
    checkpoint: PathLike | None = None,
    resume: bool = False,
) -> Aligner:
    """Trains as `embedalign align` does, on (L1, L2) pairs. `settings` are its `--set` values.

    `init` is left as it was. The file `checkpoint` is removed once training has ended.
    """
    require(not (init and fast), "a model to start from keeps its sizes, so it takes no fast")
    require(bool(checkpoint) or not resume, "resume needs a checkpoint")
    config = (
        continued_config(init.config, settings, seed, device) if init else aligner_config(settings, seed, device, fast)
    )
    path = Path(checkpoint) if checkpoint else None
    trainer = Trainer(replace(config, resume=resume), Bitext.from_pairs(pairs), progress, path, init)
    trainer.train()
    trainer.remove_checkpoint()
    return trainer.aligner
