"""The one training loop: SVI over one direction."""

import math
import time
import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pyro
from pyro.infer import SVI
from tqdm import tqdm

from pyro_embedalign.batch import Batch
from pyro_embedalign.config import TrainerConfig
from pyro_embedalign.errors import TrainingDiverged, require
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.objective import AnalyticKL, elbo
from pyro_embedalign.training.optimizers import Optimizer
from pyro_embedalign.training.schedules import kl_weight


@dataclass(frozen=True)
class Epoch:
    """`loss`, `elbo` and `kl` are means for a pair. The loss weights the KL term; the ELBO never does."""

    epoch: int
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


def fit(direction: EmbedAlign, bitext: Bitext, config: TrainerConfig, seed: int, progress: bool) -> Iterator[Epoch]:
    """Trains on `bitext`, which the model's vocabularies have encoded, and pauses after each epoch."""
    indices = trainable(bitext, config.max_length).nonzero()[0]
    total_steps = config.epochs * len(pair_batches(bitext, indices, config.batch_size))
    device, rng = next(direction.parameters()).device, np.random.default_rng(seed)

    kl = AnalyticKL()
    svi = SVI(kl(direction.model), kl(direction.guide), Optimizer(direction, config), elbo())

    step, began = 0, time.monotonic()
    with tqdm(total=total_steps, desc="training", unit="step", disable=not progress, smoothing=0.02) as bar:
        for epoch in range(1, config.epochs + 1):
            direction.train()
            total_loss = total_kl = left_out = 0.0
            for pairs in pair_batches(bitext, indices, config.batch_size, rng):
                kl.weight = kl_weight(config.kl, step)
                with pyro.validation_enabled(False), warnings.catch_warnings():
                    warnings.filterwarnings("ignore", "Encountered NaN")  # reported below
                    loss = svi.step(Batch.of(bitext, pairs, device))
                step += 1
                if not math.isfinite(loss):
                    raise TrainingDiverged(f"the loss became {loss} at step {step}, in epoch {epoch}; lower trainer.lr")
                total_loss, total_kl = total_loss + loss, total_kl + float(kl.last)
                left_out += (1 - kl.weight) * float(kl.last)
                bar.update()
            if not all(parameter.sum().isfinite() for parameter in direction.parameters()):
                raise TrainingDiverged(f"a weight became NaN in epoch {epoch}; lower trainer.lr")
            direction.eval()
            means = (total / len(indices) for total in (total_loss, -total_loss - left_out, total_kl))
            yield Epoch(epoch, step, time.monotonic() - began, *means, kl.weight)
