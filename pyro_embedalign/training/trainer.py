"""From a config and a bitext to a trained model."""

from collections.abc import Iterator

import torch

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.config import Config
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabulary
from pyro_embedalign.training.devices import choose_device
from pyro_embedalign.training.loop import Epoch, fit, trainable


class Trainer:
    """Builds `aligner` with the vocabularies of `bitext`. Iterating over `epochs` trains it."""

    def __init__(self, config: Config, bitext: Bitext, progress: bool = True) -> None:
        chosen = trainable(bitext, config.trainer.max_length)
        l1, l2 = (Vocabulary.from_sentences(side, chosen, config.max_vocabulary) for side in (bitext.l1, bitext.l2))
        torch.manual_seed(config.seed)
        self.aligner = Aligner(config, l1, l2, choose_device(config.device))
        self.bitext, self.progress = self.aligner.encode(bitext), progress

    def epochs(self) -> Iterator[Epoch]:
        config = self.aligner.config
        if config.threads:
            torch.set_num_threads(config.threads)
        torch.set_flush_denormal(True)
        yield from fit(self.aligner.forward, self.bitext, config.trainer, config.seed, self.progress)
