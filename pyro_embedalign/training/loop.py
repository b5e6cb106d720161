"""The one training loop: SVI over one direction."""

import sys
import time
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import numpy as np
import pyro
import torch
from torch import Tensor, nn

from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import TrainingDiverged, require
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.networks import fill, weights
from pyro_embedalign.storage.checkpoint import Checkpoint
from pyro_embedalign.system.devices import isolated, seed
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training import cluster
from pyro_embedalign.training.captured import CapturedStep
from pyro_embedalign.training.optimizers import Averager
from pyro_embedalign.training.schedules import Plan, kl_weight
from pyro_embedalign.training.step import Step
from pyro_embedalign.training.thinning import Thinning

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


class Loop:
    """Trains the `members` of one direction on `bitext`, which the model's vocabularies have encoded.

    With `flip` they generate L1 from L2. Both directions see the same batches.
    """

    def __init__(self, members: Sequence[EmbedAlign], bitext: Bitext, config: Config, flip: bool = False) -> None:
        self.members, self.config, self.flip = nn.ModuleList(members), config, flip
        self.plan = Plan(bitext, config.trainer, config.seed, cluster.rank(), cluster.size())
        self.bitext, self.device = bitext.flipped() if flip else bitext, next(self.members.parameters()).device
        guide, thinning = members[0].encoder, None
        if config.trainer.thinning:
            thinning = Thinning(guide.vectors.vocabulary, config.trainer.thinning, self.device)
        can_capture = self.device.type == "cuda" and guide.reads_only_ids and not bitext.others
        kind = CapturedStep if config.trainer.capture and can_capture else Step
        self.steps = [kind(member, config.trainer, thinning) for member in members]
        self.done = torch.tensor(0)  # steps
        self.totals = torch.zeros(4, dtype=torch.double, device=self.device)  # this epoch's loss, ELBO, KL and pairs
        self._averagers: list[Averager] = []
        self._began = time.monotonic()

    @property
    def is_finished(self) -> bool:
        return int(self.done) == self.plan.steps

    def state(self) -> dict[str, Tensor]:
        """All that a checkpoint holds: the tensors themselves, so that copying into them restores the run."""
        state = {"done": self.done, "totals": self.totals}
        state |= {f"weights.{name}": tensor for name, tensor in weights(self.members).items()}
        for k, step in enumerate(self.steps):
            state |= {f"optimizer.{k}.{name}": tensor for name, tensor in step.optimizer.state().items()}
        return state

    def restore(self, checkpoint: Checkpoint) -> None:
        fits = fill(self.state(), checkpoint.read("reverse" if self.flip else "forward"), checkpoint.version)
        require(fits, f"{checkpoint.path} does not fit this run's model; if that run had --init, repeat it")

    def advance(self) -> Epoch | None:
        """Trains for `trainer.sync_every` steps, or to the end of an epoch, whose figures it then returns.

        Afterwards all ranks have the same state.
        """
        if cluster.size() > 1 and not self._averagers:  # they start from the state that was restored
            self._averagers = [Averager(step.optimizer) for step in self.steps]
        epoch, start = divmod(int(self.done), self.plan.steps_per_epoch)
        if start == 0:
            self.totals.zero_()
        batches = self.plan.batches(epoch)[start : start + self.config.trainer.sync_every]
        self.totals += cluster.total(self._train(batches))
        for average in self._averagers:
            average()
        if not self.totals.isfinite().all():
            loss = float(self.totals[0])
            raise TrainingDiverged(f"the loss became {loss} by step {self.done}, in epoch {epoch + 1}; {_ADVICE}")
        return None if self.done % self.plan.steps_per_epoch else self._end_epoch(epoch + 1)

    def _train(self, batches: list[np.ndarray]) -> Tensor:
        # Seeding here leaves no random state for a checkpoint to hold.
        seeds = np.random.SeedSequence([self.config.seed, int(self.done), self.flip, cluster.rank()])
        totals = torch.zeros_like(self.totals)
        with isolated(self.device), _training(self.members):
            seed(int(seeds.generate_state(1)[0]), self.device)
            for pairs in batches:
                for step in self.steps:
                    step.set_progress(int(self.done), self.plan.steps)
                    totals[:3] += step(self.bitext, pairs)
                    totals[3] += len(pairs)
                self.done += 1
        return totals

    def _end_epoch(self, epoch: int) -> Epoch:
        if not all(parameter.sum().isfinite() for parameter in self.members.parameters()):
            raise TrainingDiverged(f"a weight became NaN in epoch {epoch}; {_ADVICE}")
        (loss, elbo, kl), done = (self.totals[:3] / self.totals[3]).tolist(), int(self.done)
        weight = kl_weight(self.config.trainer.kl, done - 1, (done - 1) / self.plan.steps)
        return Epoch(epoch, self.plan.epochs, done, time.monotonic() - self._began, loss, elbo, kl, weight)


@contextmanager
def _training(members: nn.Module) -> Iterator[None]:
    """Pyro's checks and denormal numbers both slow a step down a good deal."""
    members.train()
    was_flushing = sys.float_info.min / 2 == 0  # torch has no way to ask
    torch.set_flush_denormal(True)
    try:
        with pyro.validation_enabled(False), warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".* was not registered in the param store")  # a frozen weight
            yield
    finally:
        torch.set_flush_denormal(was_flushing)
        members.eval()
