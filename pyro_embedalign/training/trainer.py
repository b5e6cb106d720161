"""From a config and a bitext to a trained model."""

from collections.abc import Iterator
from contextlib import ExitStack, closing

import torch

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.config import Config
from pyro_embedalign.devices import available_threads, choose_device, using_threads
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabulary
from pyro_embedalign.training.loop import Epoch, fit, trainable
from pyro_embedalign.training.partner import Job, Partner


class Trainer:
    """Builds `aligner`, untrained, with the vocabularies of `bitext`."""

    def __init__(self, config: Config, bitext: Bitext, progress: bool = True) -> None:
        chosen = trainable(bitext, config.trainer.max_length)
        l1, l2 = (Vocabulary.from_sentences(side, chosen, config.max_vocabulary) for side in (bitext.l1, bitext.l2))
        torch.manual_seed(config.seed)
        self.aligner = Aligner(config, l1, l2, choose_device(config.device))
        self.bitext, self.progress = self.aligner.encode(bitext), progress

    def train(self) -> Aligner:
        for _ in self.epochs(inspect=False):
            pass
        return self.aligner

    def epochs(self, inspect: bool = True) -> Iterator[Epoch]:
        """Trains, and yields the forward direction's figures after each epoch.

        With `inspect`, `aligner` can be used at each pause. Without, its reverse direction arrives at the end.
        """
        aligner, config = self.aligner, self.aligner.config
        threads = max(1, available_threads(config.threads) // len(aligner.directions))
        with ExitStack() as stack:
            stack.enter_context(using_threads(threads))
            partner = None
            if aligner.reverse:
                job = Job(config, aligner.l1, aligner.l2, self.bitext, aligner.device, threads)
                partner = stack.enter_context(closing(Partner(job)))
            exchange = partner.exchange if partner else None
            epochs = fit(aligner.forward, self.bitext, config.trainer, config.seed, self.progress, exchange)
            for epoch in stack.enter_context(closing(epochs)):
                if partner:
                    partner.finish_epoch(aligner.reverse if inspect or epoch.epoch == epoch.epochs else None)
                yield epoch
