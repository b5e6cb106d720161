"""Resuming a run that was stopped after it had saved its model, while it was writing its links."""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyro_embedalign.aligner import load
from pyro_embedalign.api import Training
from pyro_embedalign.config.resuming import require_same_training
from pyro_embedalign.errors import require
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.base import BaseTrainer

if TYPE_CHECKING:
    from pyro_embedalign.aligner import Aligner
    from pyro_embedalign.aligner.counted import CountAligner


class SavedRun(Training):
    """It trains nothing, and opens the model in `folder` if that is of the same text and settings."""

    def __init__(self, folder: Path, **options: Any) -> None:
        super().__init__(**options)
        self.folder = folder

    def run(self, bitext: Bitext) -> "Aligner | CountAligner":
        self.trainer = BaseTrainer(self.config, bitext, self.progress, self.checkpoint, self.init)
        aligner = load(self.folder, self.config.device)
        # Training measures these two.
        config = replace(self.trainer.config, revision=aligner.config.revision, similarity=aligner.config.similarity)
        is_ours = aligner.vocabularies == self.trainer.vocabularies
        require(is_ours, f"{self.folder} holds the model of another run, and will not be overwritten")
        require_same_training(self.folder, aligner.config, config)
        aligner.config = config
        return aligner
