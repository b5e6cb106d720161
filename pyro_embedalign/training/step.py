"""One SVI update of one direction."""

import numpy as np
import torch
from pyro.infer import SVI
from torch import Tensor

from pyro_embedalign.batch import Batch
from pyro_embedalign.config.schema import TrainerConfig
from pyro_embedalign.handlers import Agreement, AnalyticKL, Exchange
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.system.bags import sparse_gradients
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.objective import elbo
from pyro_embedalign.training.optimizers import Optimizer
from pyro_embedalign.training.schedules import kl_weight
from pyro_embedalign.training.thinning import Thinning


class Step:
    """Runs the model and guide as Python each time. `CapturedStep` is the fast path for a GPU."""

    def __init__(self, direction: EmbedAlign, config: TrainerConfig, exchange: Exchange | None = None) -> None:
        self.direction, self.config, self.device = direction, config, next(direction.parameters()).device
        self.kl_weight = torch.ones((), device=self.device)  # a tensor, so that a captured step sees it change
        self.kl, self.agreement = AnalyticKL(self.kl_weight), Agreement(config.agreement, exchange)
        self.model, self.guide = self.agreement(self.kl(direction.model)), self.kl(direction.guide)
        self.optimizer = Optimizer(direction, config)
        self.svi = SVI(self.model, self.guide, self.optimizer, elbo())
        self.phase = 0
        self.thinning: Thinning | None = None

    def set_progress(self, step: int, steps: int, opening: int | None = None) -> None:
        """The prior's phases and agreement follow the first `opening` steps, if there are more than that in all."""
        early = min(1.0, step / min(steps, opening or steps))
        self.kl_weight.fill_(kl_weight(self.config.kl, step, step / steps))
        for l2 in (*map(self.direction.other, self.direction.languages), self.direction.l2):
            self.phase = l2.prior.set_progress(early)
        self.agreement.set_progress(early)
        self.optimizer.set_progress(step / steps)

    def __call__(self, bitext: Bitext, pairs: np.ndarray) -> Tensor:
        """Trains on some pairs, and returns their loss, ELBO and KL."""
        with sparse_gradients(self.optimizer.tables):
            loss = self.svi.step(self.thinned(Batch.of(bitext, pairs, self.device)))
        return self.figures(torch.tensor(loss, device=self.device))

    def thinned(self, batch: Batch) -> Batch:
        return self.thinning(batch) if self.thinning else batch

    def figures(self, loss: Tensor) -> Tensor:
        kl = torch.zeros_like(loss) + self.kl.last
        return torch.stack([loss, -loss - (1 - self.kl_weight) * kl, kl])
