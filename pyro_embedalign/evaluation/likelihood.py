"""The likelihood of held-out pairs."""

import math
from dataclasses import replace

import numpy as np
import pyro
import torch

from pyro_embedalign.batch import Batch
from pyro_embedalign.elbo import log_weights
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.system.devices import seeded
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext

_TERMS_AT_ONCE = 10_000_000  # a batch's sentences times the words of a vocabulary


def held_out_likelihood(direction: EmbedAlign, bitext: Bitext, samples: int, seed: int) -> dict[str, float]:
    """The ELBO and the importance-weighted bound (Burda et al., 2016), in nats a pair, from `samples` draws of z.

    Both have the whole KL term, the exact softmax and no hints. The model's vocabularies have encoded `bitext`.
    """
    pairs, device = np.flatnonzero(bitext.complete), next(direction.parameters()).device
    z_has_seen_x = (
        direction.generates_l1 and not direction.latent.has_scale
    )  # and no prior charges it for that, so there is no bound
    if z_has_seen_x or not len(pairs):
        return {}
    bitext = replace(bitext, hints=())
    words = max(direction.l1_given_z.size, direction.l2.given_z.size)
    batches = pair_batches(bitext, pairs.repeat(samples), min(256, max(1, _TERMS_AT_ONCE // words)))
    with seeded(seed, device), torch.no_grad(), pyro.validation_enabled(False), direction.evaluating():
        found = [log_weights(direction.model, direction.guide, Batch.of(bitext, rows, device)) for rows in batches]
    by_pair = np.concatenate(batches).argsort()
    weights = torch.cat(found).cpu().double()[by_pair].view(len(pairs), samples)
    bounds = weights.logsumexp(1) - math.log(samples)
    return {"elbo": float(weights.mean()), "log_likelihood": float(bounds.mean())}
