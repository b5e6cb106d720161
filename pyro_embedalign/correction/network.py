"""The corrector's network."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pyro_embedalign.correction.inputs import FREQUENT

_WORD = 6  # the size of a word's vector
_DROPOUT, _WORD_DROPOUT = 0.1, 0.3
_SLOPE, _OFFSET = 10.0, -5.0  # from the aligner's score to a logit


class Network(nn.Module):
    """It adds to the logit of the aligner's score, and starts by adding nothing."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.l1_words, self.l2_words = nn.Embedding(1 + FREQUENT, _WORD), nn.Embedding(1 + FREQUENT, _WORD)
        self.near = nn.Conv2d(channels + 2 * _WORD, width, 3, padding=1)
        self.wide = nn.Conv2d(width, width, 3, padding=1)
        self.rows, self.columns = (nn.Conv1d(width, width, 3, padding=1, bias=False) for _ in range(2))
        self.out = nn.Conv2d(width + channels, 1, 1)
        for parameter in (self.l1_words.weight, self.l2_words.weight, *self.out.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, planes: Tensor, l1: Tensor, l2: Tensor, mask: Tensor) -> Tensor:
        """planes: [batch, channels, m, n]. l1: [batch, m]. l2: [batch, n]. mask: [batch, 1, m, n], 0 at padding.

        Returns each link's logit, [batch, m, n].
        """
        if self.training:
            l1, l2 = (ids * (torch.rand(ids.shape) > _WORD_DROPOUT) for ids in (l1, l2))
        size = -1, -1, *planes.shape[2:]
        words = self.l1_words(l1).mT[..., None].expand(size), self.l2_words(l2).mT[:, :, None].expand(size)
        near = self.near(torch.cat([planes, *words], 1) * mask).relu()
        near = F.dropout(near, _DROPOUT, self.training) * mask
        # A link also depends on what else its two words are linked to, however far away.
        rivals = self.rows(near.amax(3))[..., None] + self.columns(near.amax(2))[:, :, None]
        wide = near + (self.wide(near) + rivals).relu()
        return self.out(torch.cat([wide, planes], 1))[:, 0] + _SLOPE * planes[:, 0] + _OFFSET
