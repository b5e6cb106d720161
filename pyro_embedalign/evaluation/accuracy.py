"""Word accuracy. The paper reports it without a definition; docs/paper.md gives ours."""

import numpy as np
import torch

from pyro_embedalign.batch import Batch
from pyro_embedalign.likelihoods import NoLikelihood
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.bitext import Bitext


@torch.no_grad()
def word_accuracy(direction: EmbedAlign, bitext: Bitext) -> dict[str, float]:
    """The percentage of tokens that are the model's most probable word, with z at its posterior mean.

    For L2 the alignment is summed out under its prior. The model's vocabularies have encoded `bitext`.
    A language that the model does not generate is left out.
    """
    device = next(direction.parameters()).device
    l1_given_z, l2_given_z = direction.l1_given_z.exact(), direction.l2.given_z.exact()
    l1_right = l2_right = 0
    for k in bitext.complete.nonzero()[0]:
        batch = Batch.of(bitext, np.array([k]), device)
        assert batch.l2 is not None
        z = direction.mean(batch.l1)
        l1_right += int((l1_given_z(z[:, 1:]).argmax(-1) == batch.l1.ids).sum())
        size, z = z.shape[1], direction.l2.prior.sources(z, batch.l2, direction.l2.given_z.vectors)
        no_evidence = z.new_zeros(1, batch.l2.ids.shape[1], z.shape[1])
        p_a = direction.l2.prior.posterior(z, no_evidence, batch.positions, batch.l2.mask).marginals
        p_y = l2_given_z(z).exp()
        unlinked = p_y[:, size:] if z.shape[1] > size else p_y[:, :1]  # from each word's history, or from NULL
        l2_right += int(((p_a[..., :1] * unlinked + p_a[..., 1:] @ p_y[:, 1:size]).argmax(-1) == batch.l2.ids).sum())
    sides = ("l1", direction.l1_given_z, l1_right, bitext.l1), ("l2", direction.l2.given_z, l2_right, bitext.l2)
    return {
        f"{name}_accuracy": 100 * right / max(1, int(side.lengths.sum()))
        for name, likelihood, right, side in sides
        if not isinstance(likelihood, NoLikelihood)
    }
