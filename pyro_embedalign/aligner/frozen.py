"""A trained direction of the default aligner as plain arrays, for `ops/emissions.py` to score links with."""

from collections.abc import Callable

import numpy as np
import torch

from pyro_embedalign.guides import ConvGuide
from pyro_embedalign.layers import Layer
from pyro_embedalign.likelihoods import FrequencyCSSLikelihood
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.priors import HMMPrior
from pyro_embedalign.subwords import SubwordVectors
from pyro_embedalign.system import devices
from pyro_embedalign.system.emissions import Convolution, Vectors, log_emissions, products
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.vectors import WordVectors

_FREQUENT = 8_192  # words whose part in the convolution is worked out once
_CHUNK = 4_096  # words whose vectors are made at once


class Frozen:
    """Make a new one if the direction trains further."""

    @staticmethod
    def fits(direction: EmbedAlign) -> bool:
        """A subclass of any part may compute something else."""
        guide, l2 = direction.encoder, direction.l2
        parts = guide, guide.vectors, guide.head, guide.loc, l2.prior, l2.given_z, l2.given_z.decoder
        kinds = ConvGuide, SubwordVectors, Layer, torch.nn.Identity, HMMPrior, FrequencyCSSLikelihood, Layer
        is_whole = l2.given_z.vectors.dim == guide.z_dim
        return tuple(map(type, parts)) == kinds and is_whole and devices.has_kernels(guide.null)

    def __init__(self, direction: EmbedAlign, shortlist: int | None) -> None:
        guide, self.likelihood = direction.encoder, direction.l2.given_z
        assert isinstance(guide, ConvGuide)
        self.tables = guide.vectors, self.likelihood.vectors
        self.known = [_vectors(table, table.vocabulary.words, 0) for table in self.tables]
        self.shortlist = min(self.likelihood.size, shortlist or self.likelihood.size)

        # A word is last in the window of the position before it, so the places of a window are reversed.
        by_place = guide.convolution.weight.split(guide.vectors.dim, 1)
        weights, null = _array(torch.cat(by_place[::-1]).T), _array(guide.null)
        frequent = products(np.concatenate([null[None], self.known[0][:_FREQUENT]]), weights)
        kept = np.float32(1 - guide.context_dropout)
        self.convolution = Convolution(weights, _array(guide.convolution.bias), null, frequent, kept)

    def reading(self, bitext: Bitext) -> Callable[[np.ndarray], np.ndarray]:
        """From the numbers of some pairs to their `EmbedAlign.evidence`. The vocabularies have encoded `bitext`."""
        inputs, outputs = (
            Vectors(known, _vectors(table, side.words, len(known)))
            for table, known, side in zip(self.tables, self.known, (bitext.l1, bitext.l2), strict=True)
        )
        bias = _array(self.likelihood.bias)

        def evidence(pairs: np.ndarray) -> np.ndarray:
            m, n = bitext.l1.lengths[pairs], bitext.l2.lengths[pairs]
            x, y = bitext.l1.padded(pairs, m.max()), bitext.l2.padded(pairs, n.max())
            return log_emissions(x, m, y, n, inputs, self.convolution, outputs, bias, self.shortlist)

        return evidence


@torch.no_grad()
def _vectors(table: WordVectors, words: list[str], first: int) -> np.ndarray:
    """Those of `words[first:]`."""
    found = np.empty((len(words) - first, table.dim), np.float32)
    for start in range(0, len(found), _CHUNK):
        ids = first + torch.arange(start, min(start + _CHUNK, len(found)))
        found[start : start + _CHUNK] = table(ids, words).numpy()
    return found


def _array(tensor: torch.Tensor) -> np.ndarray:
    """A copy: sending a tensor to a worker moves it to shared memory, and would leave a view pointing at nothing."""
    return tensor.detach().float().numpy().copy()
