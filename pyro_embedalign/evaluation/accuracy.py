"""Word accuracy. The paper reports it without a definition; docs/results.md gives ours."""

import numpy as np
import torch

from pyro_embedalign.batch import Batch
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.bitext import Bitext


@torch.no_grad()
def word_accuracy(direction: EmbedAlign, bitext: Bitext) -> dict[str, float]:
    """The percentage of tokens that are the model's most probable word, with z at its posterior mean.

    For L2 the alignment is summed out under its prior. The model's vocabularies have encoded `bitext`.
    """
    device = next(direction.parameters()).device
    l1_outputs, l2_outputs = direction.l1_given_z.vocabulary(), direction.l2_given_z.vocabulary()
    l1_right = l2_right = 0
    for k in bitext.complete.nonzero()[0]:
        batch = Batch.of(bitext, np.array([k]), device)
        assert batch.l2 is not None
        z = direction.encoder.mean(batch.l1)
        l1_right += int((l1_outputs.logits(z[:, 1:]).argmax(-1) == batch.l1.ids).sum())
        no_evidence = z.new_zeros(1, batch.l2.ids.shape[1], z.shape[1])
        p_a = direction.prior.posterior(z, no_evidence, batch.positions, batch.l2.mask).marginals
        l2_right += int(((p_a @ l2_outputs.logits(z).softmax(-1)).argmax(-1) == batch.l2.ids).sum())
    return {
        "l1_accuracy": 100 * l1_right / max(1, len(bitext.l1.ids)),
        "l2_accuracy": 100 * l2_right / max(1, len(bitext.l2.ids)),
    }
