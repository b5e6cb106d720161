"""Training on a few words of each pair. Most tokens are frequent words, which have little left to learn."""

import math
from dataclasses import replace

import torch
import torch.nn.functional as F

from pyro_embedalign.batch import Batch, rows_at
from pyro_embedalign.text.vocabulary import Vocabulary

_LINKED = math.log(0.4)  # the least hint that makes an L2 word a word's translation


class Thinning:
    """Cuts a batch down to some of its L1 words, rare ones above all, and the L2 words that its hints link them to.

    The model then sees those words alone, while the guide still reads each in its whole sentence.
    """

    def __init__(self, vocabulary: Vocabulary, threshold: float, device: torch.device) -> None:
        kept = vocabulary.thinned(threshold)
        chances = torch.tensor(kept / vocabulary.counts)
        self.chances = F.pad(chances, (0, 1), value=1.0).float().to(device)  # the last is for unknown words
        self.share = float(kept.sum() / sum(vocabulary.counts))

    def __call__(self, batch: Batch) -> Batch:
        x, y = batch.l1, batch.l2
        assert y is not None and y.hints is not None
        weight, partner = y.hints[:, :, 1:].where(y.mask[:, :, None], -math.inf).max(1)
        is_linked = x.mask & (weight > _LINKED)

        # Priority sampling: a key is over 1 with the word's own chance, and every sentence gives as many words.
        chances = self.chances[x.ids.clamp(max=len(self.chances) - 1)]
        keys = (chances / torch.rand_like(chances)).where(is_linked, x.mask.float() - 1)
        places = keys.topk(max(1, round(self.share * x.ids.shape[1]))).indices
        partner = partner.gather(1, places)

        hints = rows_at(y.hints, partner).gather(2, F.pad(1 + places, (1, 0))[:, None, :].expand(*places.shape, -1))
        l2 = replace(y.at(partner), mask=is_linked.gather(1, places), hints=hints)
        return Batch(x.at(places), l2)
