"""Times an SVI step against the same step in plain torch: `python -m benchmarks.step`.

Both use the same networks, normaliser, optimiser and batches, so the ratio is what Pyro's tracing and
enumeration cost. They take turns, so that a busy machine slows both.
"""

import argparse
import time

import numpy as np
import pyro
import torch
from pyro.infer import SVI

from pyro_embedalign.batch import Batch
from pyro_embedalign.config.compose import compose
from pyro_embedalign.corpora.loading import load_corpus
from pyro_embedalign.elbo import AnnealedELBO
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.training.optimizers import Optimizer
from pyro_embedalign.training.schedules import trainable
from pyro_embedalign.training.trainer import Trainer


def plain_loss(direction: EmbedAlign, batch: Batch) -> torch.Tensor:
    """Minus equation 4 under the uniform prior, with no sample sites."""
    loc, scale = direction.encoder(batch.l1)
    z = loc + scale * torch.randn_like(loc)
    l1 = direction.l1_given_z(z, batch.l1).log_prob(batch.x) * batch.has_word
    emissions = direction.l2.given_z(z, batch.l2).log_prob_table(batch.l2.ids)
    l2 = emissions.where(batch.positions[:, None], -1e9).logsumexp(-1) - batch.positions.sum(1, True).to(z).log()
    kl = (0.5 * (loc**2 + scale**2 - 1) - scale.log()).sum(-1) * batch.positions
    return kl.sum() - l1.sum() - (l2 * batch.l2.mask).sum()


def measure(guide: str, data: str, steps: int) -> dict[str, float]:
    """Pairs a second for each kind of step."""
    config = compose("+experiment=enfr", f"data={data}", f"guide={guide}", "device=cpu")
    trainer = Trainer(config, load_corpus(config.data).train)
    direction, bitext = trainer.aligner.forward.train(), trainer.bitext
    optimizer = Optimizer(direction, config.trainer)
    svi = SVI(direction.model, direction.guide, optimizer, AnnealedELBO())

    def plain_step(batch: Batch) -> None:
        plain_loss(direction, batch).backward()
        optimizer(None)

    indices = trainable(bitext, config.trainer).nonzero()[0]
    batches = pair_batches(bitext, indices, config.trainer.batch_size, np.random.default_rng(0))[: steps + 2]
    seconds = {"pyro": [], "plain": []}
    for pairs in batches:
        for name, step in (("pyro", svi.step), ("plain", plain_step)):
            began = time.perf_counter()
            step(Batch.of(bitext, pairs, torch.device("cpu")))
            seconds[name].append(time.perf_counter() - began)
    return {name: sum(map(len, batches[2:])) / sum(times[2:]) for name, times in seconds.items()}  # two to warm up


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="hansards100k")
    parser.add_argument("--steps", type=int, default=50)
    args = parser.parse_args()
    pyro.enable_validation(False)  # as in training
    print(f"| guide | Pyro, pairs/s | plain torch, pairs/s | time ratio ({torch.get_num_threads()} threads) |")
    print("| --- | --- | --- | --- |")
    for guide in ("bow", "birnn"):
        speed = measure(guide, args.data, args.steps)
        print(f"| `{guide}` | {speed['pyro']:,.0f} | {speed['plain']:,.0f} | {speed['plain'] / speed['pyro']:.2f} |")


if __name__ == "__main__":
    main()
