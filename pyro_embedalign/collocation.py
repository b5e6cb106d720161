"""The slides' collocation variable: an L2 word either translates a word of L1, or follows from those before it.

site  plates               distribution
c     sentences, l2_words  Bernoulli, from the history h_j, enumerated: 1 if the word follows from h_j
a     sentences, l2_words  Categorical over the m words of L1, enumerated. There is no NULL
y     sentences, l2_words  CSS from h_j if c is 1, and else from z_a
"""

import math
from typing import Any

import pyro
import pyro.distributions as dist
import torch
import torch.nn.functional as F
from pyro import poutine
from pyro.ops.indexing import Vindex
from torch import Tensor, nn

from pyro_embedalign.batch import Words
from pyro_embedalign.distributions.css import CSS
from pyro_embedalign.distributions.hmm import CollapsedHMM, MarkovLinks
from pyro_embedalign.distributions.links import IndependentLinks, LinkPosterior
from pyro_embedalign.errors import require
from pyro_embedalign.model import AlignmentPrior
from pyro_embedalign.priors import HMMPrior, MarkovHMMPrior, observe_hmm
from pyro_embedalign.vectors import WordVectors


class Collocation(AlignmentPrior):
    """Wraps a `prior`, and takes the place of its NULL. The history is a function of the last `window` L2 words.

    P(c = 1) is at most `limit`. A free gate learns to explain the words of every frequent phrase from their history,
    and they then lose their links.

    Its `z` is [batch, 1 + m + n, dim]: the L1 positions, and then the history of each L2 word.
    """

    def __init__(self, prior: AlignmentPrior, dim: int, window: int = 2, limit: float = 1.0) -> None:
        super().__init__(dim)
        require(window > 0, "collocation.window must be positive")
        require(0 < limit <= 1, "collocation.limit must be over 0 and at most 1")
        require(
            isinstance(prior, HMMPrior) or not prior.has_own_sites,
            "collocation needs prior=hmm, or a prior that draws each link on its own",
        )
        require(not isinstance(prior, MarkovHMMPrior), "collocation does not combine with prior=hmm_markov; use hmm")
        self.prior, self.window, self.limit = prior, window, limit
        self.history, self.gate = nn.Linear(window * dim, dim), nn.Linear(dim, 1)
        nn.init.zeros_(self.gate.weight)
        nn.init.constant_(self.gate.bias, -2.0)  # about as likely as NULL is

    def sources(self, z: Tensor, y: Words, vectors: WordVectors) -> Tensor:
        rows = torch.searchsorted(y.types, y.ids)
        words = F.embedding(rows, vectors(y.types, y.strings).to(z.dtype))  # [batch, n, dim]
        earlier = [_delayed(words, steps) for steps in range(1, self.window + 1)]
        histories = self.history(torch.cat(earlier, -1)).tanh()
        return torch.cat([z, histories.expand(*z.shape[:-2], -1, -1)], -2)

    def forward(self, z: Tensor, translations: CSS, positions: Tensor, y: Words) -> None:
        z, gate = self._split(z, positions)
        if isinstance(self.prior, HMMPrior):
            moves = _without_null(self.prior.moves(z, positions))
            observe_hmm(_CollocationHMM(translations, moves, positions, y, gate), y)
        else:
            self._word_by_word(self.prior.log_probs(z, positions, y.mask), gate, translations, y)

    def _word_by_word(self, log_p_a: Tensor, gate: Tensor, translations: CSS, y: Words) -> None:
        """The story under a prior that draws each link on its own. log_p_a: [batch, n, 1 + m]. gate: [batch, n]."""
        n, first_history = y.ids.shape[1], log_p_a.shape[-1]
        own_history = first_history + torch.arange(n, device=gate.device)
        with pyro.plate("l2_words", n, dim=-1), poutine.mask(mask=y.mask):
            follows = pyro.sample("c", dist.Bernoulli(logits=gate), infer={"enumerate": "parallel"}).bool()
            word = 1 + pyro.sample("a", dist.Categorical(logits=log_p_a[..., 1:]), infer={"enumerate": "parallel"})
            source = torch.where(follows, own_history, word)
            pyro.sample("y", translations.at(source), obs=y.ids)
            if y.hints is not None:
                link = torch.where(follows, 0, word)  # to a hint, a word that translates nothing is linked to NULL
                pyro.factor("hint", Vindex(y.hints)[..., link])

    def posterior(self, z: Tensor, emissions: Tensor, positions: Tensor, l2_mask: Tensor) -> LinkPosterior:
        """Position 0 stands for c = 1."""
        z, gate = self._split(z, positions)
        emissions = _gated(emissions, gate)
        if isinstance(self.prior, HMMPrior):
            moves = _without_null(self.prior.moves(z, positions))
            return MarkovLinks(emissions, moves, positions.sum(1) - 1, l2_mask.sum(1))
        return IndependentLinks(_without_null(self.prior.log_probs(z, positions, l2_mask)) + emissions)

    def _split(self, sources: Tensor, positions: Tensor) -> tuple[Tensor, Tensor]:
        """z, and the logits of c, [batch, n]."""
        size = positions.shape[1]
        z, histories = sources[..., :size, :], sources[..., size:, :]
        free = self.gate(histories)[..., 0]
        # The odds of `limit` * sigmoid(free).
        log_rest = free.new_full((), 1 - self.limit).log()
        return z, free + math.log(self.limit) - F.softplus(free + log_rest)


class _CollocationHMM(CollapsedHMM):
    """c and a summed out together. Where c is 1 the last linked position is kept, as it is by NULL."""

    def __init__(self, translations: CSS, moves: Tensor, positions: Tensor, y: Words, gate: Tensor) -> None:
        super().__init__(translations, moves, positions, y.mask, y.hints)
        self.gate = gate

    def emissions(self, words: Tensor) -> Tensor:
        return _gated(super().emissions(words), self.gate)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        raise NotImplementedError("with collocation, each L2 word needs those before it, so L2 cannot be sampled")


def _gated(emissions: Tensor, gate: Tensor) -> Tensor:
    """From log P(y_j | each source) [batch, n, 1 + m + n] to log P(c_j, y_j | a_j), with c = 1 at position 0."""
    n = gate.shape[-1]
    from_words = emissions[..., 1:-n]
    from_own_history = emissions[..., -n:].diagonal(dim1=-2, dim2=-1)
    follows = from_own_history + F.logsigmoid(gate)
    translates = from_words + F.logsigmoid(-gate)[..., None]
    return torch.cat([follows[..., None], translates], -1)


def _delayed(words: Tensor, steps: int) -> Tensor:
    """At place j of [batch, n, dim], the word `steps` places before it, or zeros."""
    return F.pad(words, (0, 0, steps, 0))[:, : words.shape[1]]


def _without_null(log_probs: Tensor) -> Tensor:
    """Normalised over the words. Position 0 costs nothing, since P(c) is in the emissions."""
    return F.pad(log_probs[..., 1:].log_softmax(-1), (1, 0))
