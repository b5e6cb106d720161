"""The one training loop: SVI over one direction."""

import math
import time
import warnings
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyro
import torch
from pyro.infer import SVI

from pyro_embedalign.batch import Batch
from pyro_embedalign.config import TrainerConfig
from pyro_embedalign.console import progress_bar
from pyro_embedalign.errors import TrainingDiverged, require
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.agreement import Agreement, Exchange
from pyro_embedalign.training.objective import AnalyticKL, elbo
from pyro_embedalign.training.optimizers import Optimizer
from pyro_embedalign.training.schedules import epochs_and_batch_size, kl_weight

_ADVICE = "try a lower trainer.lr"


@dataclass(frozen=True)
class Epoch:
    """`loss`, `elbo` and `kl` are means for a pair. The loss weights the KL term; the ELBO never does."""

    epoch: int
    epochs: int
    steps: int
    seconds: float
    loss: float
    elbo: float
    kl: float
    kl_weight: float


def trainable(bitext: Bitext, max_length: int) -> np.ndarray:
    """A mask of the pairs to train on. The limit rises where it would leave out more than half of them."""
    require(bool(bitext.complete.any()), "no pair has words on both sides, so there is nothing to train on")
    lengths = np.maximum(bitext.l1.lengths, bitext.l2.lengths)
    return bitext.complete & (lengths <= max(max_length, np.median(lengths[bitext.complete])))


def fit(
    direction: EmbedAlign,
    bitext: Bitext,
    config: TrainerConfig,
    seed: int,
    progress: bool = False,
    exchange: Exchange | None = None,
    flip: bool = False,
) -> Generator[Epoch, None, None]:
    """Trains on `bitext`, which the model's vocabularies have encoded, and pauses after each epoch.

    With `flip` the model generates L1 from L2. Two directions with one `seed` see the same batches.
    """
    indices = trainable(bitext, config.max_length).nonzero()[0]
    epochs, batch_size = epochs_and_batch_size(config, len(indices))
    total_steps = epochs * len(pair_batches(bitext, indices, batch_size))
    device, rng = next(direction.parameters()).device, np.random.default_rng(seed)

    kl, agreement, optimizer = AnalyticKL(), Agreement(config.agreement, exchange), Optimizer(direction, config)
    svi = SVI(agreement(kl(direction.model)), kl(direction.guide), optimizer, elbo())

    step, began = 0, time.monotonic()
    with progress_bar("training", total_steps, "step", progress) as bar:
        for epoch in range(1, epochs + 1):
            total_loss = total_kl = left_out = 0.0
            with _training(direction):
                for pairs in pair_batches(bitext, indices, batch_size, rng):
                    kl.weight = kl_weight(config.kl, step, step / total_steps)
                    for scheduled in (direction.prior, agreement, optimizer):
                        scheduled.set_progress(step / total_steps)
                    loss = svi.step(Batch.of(bitext.flipped() if flip else bitext, pairs, device))
                    step += 1
                    if not math.isfinite(loss):
                        raise TrainingDiverged(f"the loss became {loss} at step {step}, in epoch {epoch}; {_ADVICE}")
                    total_loss, total_kl = total_loss + loss, total_kl + float(kl.last)
                    left_out += (1 - kl.weight) * float(kl.last)
                    bar.update()
            if not all(parameter.sum().isfinite() for parameter in direction.parameters()):
                raise TrainingDiverged(f"a weight became NaN in epoch {epoch}; {_ADVICE}")
            loss, elbo_, kl_ = (total / len(indices) for total in (total_loss, -total_loss - left_out, total_kl))
            yield Epoch(epoch, epochs, step, time.monotonic() - began, loss, elbo_, kl_, kl.weight)


@contextmanager
def _training(direction: EmbedAlign) -> Iterator[None]:
    """Pyro's checks and denormal numbers both slow a step down a good deal."""
    direction.train()
    torch.set_flush_denormal(True)
    try:
        with pyro.validation_enabled(False), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Encountered NaN")  # the loop reports it
            yield
    finally:
        torch.set_flush_denormal(False)
        direction.eval()
