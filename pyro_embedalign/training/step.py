"""One SVI update of one direction. Its loss is minus the ELBO, equation 4, with a weight on the KL term."""

import numpy as np
import torch
from pyro.infer import SVI
from torch import Tensor

from pyro_embedalign.bags import sparse_gradients
from pyro_embedalign.batch import Batch
from pyro_embedalign.config.schema import TrainerConfig
from pyro_embedalign.elbo import AnnealedELBO
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.optimizers import Optimizer
from pyro_embedalign.training.schedules import kl_weight
from pyro_embedalign.training.thinning import Thinning


class Step:
    """Runs the model and guide as Python each time. `CapturedStep` is the fast path for a GPU."""

    def __init__(self, direction: EmbedAlign, config: TrainerConfig, thinning: Thinning | None = None) -> None:
        self.direction, self.config, self.thinning = direction, config, thinning
        self.device = next(direction.parameters()).device
        self.kl_weight = torch.ones((), device=self.device)  # a tensor, so that a captured step sees it change
        self.elbo = AnnealedELBO(self.kl_weight)
        self.optimizer = Optimizer(direction, config)
        self.svi = SVI(direction.model, direction.guide, self.optimizer, self.elbo)

    def set_progress(self, step: int, steps: int) -> None:
        self.kl_weight.fill_(kl_weight(self.config.kl, step, step / steps))
        self.optimizer.set_progress(step / steps)

    def __call__(self, bitext: Bitext, pairs: np.ndarray) -> Tensor:
        """Trains on some pairs, and returns their loss, ELBO and KL."""
        with sparse_gradients(self.optimizer.tables):
            loss = self.svi.step(self.thinned(Batch.of(bitext, pairs, self.device)))
        return self.figures(torch.tensor(loss, device=self.device))

    def thinned(self, batch: Batch) -> Batch:
        return self.thinning(batch) if self.thinning else batch

    def figures(self, loss: Tensor) -> Tensor:
        kl = self.elbo.kl.to(loss)
        return torch.stack([loss, -loss - (1 - self.kl_weight) * kl, kl])
