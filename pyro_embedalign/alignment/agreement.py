"""What one direction's links tell the other (after Liang, Taskar and Klein, 2006)."""

import torch
from torch import Tensor


def opinion(marginals: Tensor, mask: Tensor, floor: float, null: float) -> Tensor:
    """From the reverse direction's marginals [batch, m, 1 + n], a log factor [batch, n, 1 + m] on our links.

    mask: [batch, m], false at padding. `floor` keeps a link possible that the other direction cannot make,
    such as the second of two L2 words that translate one L1 word.
    """
    links = (marginals[..., 1:] * mask[..., None]).mT
    unlinked = (1 - links).prod(-1, keepdim=True)
    return (torch.cat([unlinked * null, links], -1) + floor).log()
