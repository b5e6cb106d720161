"""Output layers, P(word | z): equation 7, with an exact or a sampled normaliser."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from pyro_embedalign.batch import Words
from pyro_embedalign.distributions.css import CSS, IMPOSSIBLE, Outputs, log_sum_exp
from pyro_embedalign.errors import require
from pyro_embedalign.layers import Layer
from pyro_embedalign.system.devices import has_fast_bfloat16
from pyro_embedalign.vectors import WordVectors


class Likelihood(nn.Module):
    """The exact softmax over the vocabulary. Subclasses estimate its normaliser in training."""

    bias: Tensor

    def __init__(self, vectors: WordVectors, bias: str = "learned") -> None:
        super().__init__()
        require(bias in ("learned", "unigram"), f"likelihood.bias must be learned or unigram, not {bias!r}")
        self.vectors, self.size = vectors, len(vectors.vocabulary)
        self.decoder = Layer(vectors.dim)
        self.shortlist: int | None = None  # evaluation sums over this many frequent words; None is all
        # One more entry serves every word outside the vocabulary.
        if bias == "learned":
            self.bias = nn.Parameter(torch.zeros(self.size + 1))
        else:
            self.register_buffer("bias", _log_shares(vectors.vocabulary.counts), persistent=False)

    def forward(self, z: Tensor, words: Words) -> CSS:
        """One distribution for each vector of `z` [batch, 1 + m, d], able to score `words`."""
        z = self.read_z(z)
        if self.training:
            return self.estimate(z, words)
        frequent = torch.arange(min(self.size, self.shortlist or self.size), device=z.device)
        return self._by_sentence(z, words, frequent, 0.0)

    def read_z(self, z: Tensor) -> Tensor:
        """[..., vectors.dim]. Word vectors that are shorter than z read its first numbers alone."""
        return self.decoder(z[..., : self.vectors.dim])

    def estimate(self, z: Tensor, words: Words) -> CSS:
        """Sums over the batch's words, and over `choose_negatives` for the rest: equation 6."""
        outside = torch.ones(self.size + 1, dtype=torch.bool, device=z.device)
        outside = outside.index_fill_(0, words.types.clamp(max=self.size), 0)[:-1]
        negatives, count = self.choose_negatives(outside), len(words.types)
        ids, vectors, bias = self.outputs(torch.cat([words.types, negatives]), words.strings)
        kappa = outside.sum().to(z.dtype) / outside[negatives].sum().clamp(min=1)
        weights = torch.cat([_is_first(words.types).to(z.dtype), kappa * outside[negatives]])
        log_normaliser = log_sum_exp(z, vectors, bias + weights.log().clamp(min=IMPOSSIBLE))
        return self._css(z, Outputs(ids[:count], vectors[:count], bias[:count]), log_normaliser, words)

    def choose_negatives(self, outside: Tensor) -> Tensor:
        """Distinct words. Those where the mask `outside` [words] is true are a uniform sample of such words."""
        return torch.arange(self.size, device=outside.device)

    def outputs(self, ids: Tensor, strings: Sequence[str]) -> Outputs:
        return Outputs(ids, self.vectors(ids, strings).to(self.bias.dtype), self.bias[ids.clamp(max=self.size)])

    def vocabulary(self, limit: int | None = None) -> Outputs:
        """Every word, or the `limit` most frequent."""
        ids = torch.arange(min(self.size, limit or self.size), device=self.bias.device)
        return self.outputs(ids, self.vectors.vocabulary.words)

    def exact(self, limit: int | None = None) -> Callable[[Tensor], Tensor]:
        """A function from z [..., d] to log P(word | z) [..., words], over the words of `vocabulary`."""
        outputs = self.vocabulary(limit)
        return lambda z: outputs.logits(self.read_z(z)).log_softmax(-1)

    def _by_sentence(
        self, z: Tensor, words: Words, shared: Tensor, log_kappa: Tensor | float, dtype: torch.dtype | None = None
    ) -> CSS:
        """Sums over each sentence's own words, and over those of `shared` [k] that it lacks, weighted by κ.

        A sentence's normaliser then does not depend on the others in its batch.
        """
        own = words.ids.sort().values
        outputs = self.outputs(words.in_order(torch.cat([words.types, shared])), words.strings)
        vectors, bias = outputs.lookup(own)
        own_sum = (z @ vectors.mT + bias.where(_is_first(own), IMPOSSIBLE)[:, None, :]).logsumexp(-1)

        vectors, bias = outputs.lookup(shared)
        wanted = shared.expand(len(own), -1).contiguous()
        is_own = own.gather(1, torch.searchsorted(own, wanted).clamp(max=own.shape[1] - 1)) == wanted
        shared_sum = log_sum_exp(z, vectors, (bias + log_kappa).where(~is_own, IMPOSSIBLE)[:, None, :], dtype)
        return self._css(z, outputs, own_sum.logaddexp(shared_sum), words)

    def _css(self, z: Tensor, outputs: Outputs, log_normaliser: Tensor, words: Words) -> CSS:
        return CSS(z, outputs, log_normaliser, None if words.fixed_shapes else self.vocabulary)


class NoLikelihood(Likelihood):
    """The story leaves this language's words out: L1 in a conditional model, or L2 in a monolingual one."""


class CSSLikelihood(Likelihood):
    """The paper's CSS: the batch's words, and a uniform sample of the rest."""

    def __init__(self, vectors: WordVectors, bias: str = "learned", negatives: int = 1000) -> None:
        super().__init__(vectors, bias)
        require(negatives > 0, "likelihood.negatives must be positive")
        self.negatives = min(negatives, self.size)

    def choose_negatives(self, outside: Tensor) -> Tensor:
        keys = torch.rand(self.size, device=outside.device).where(outside, -1.0)
        return keys.topk(self.negatives, sorted=False).indices


class FrequencyCSSLikelihood(CSSLikelihood):
    """CSS with fewer terms: a sentence's own words, and a sample that favours frequent words.

    A word is in the sample with a known probability, and κ is one over that, so the normaliser stays unbiased.
    With `bfloat16`, a processor that has it sums the sample in that precision, whose error is less than the sample's.
    With `thinning`, frequencies are those that training meets under `trainer.thinning`.
    """

    inclusion: Tensor
    boundaries: Tensor

    def __init__(
        self,
        vectors: WordVectors,
        bias: str = "learned",
        negatives: int = 384,
        bfloat16: bool = False,
        thinning: float | None = None,
    ) -> None:
        super().__init__(vectors, bias, negatives)
        self.may_use_bfloat16 = bfloat16
        counts = vectors.vocabulary.thinned(thinning)
        if thinning and bias == "unigram":
            self.bias = _log_shares(counts.tolist())
        inclusion = inclusion_probabilities(counts**0.75, self.negatives)
        self.register_buffer("inclusion", torch.from_numpy(inclusion), persistent=False)
        self.register_buffer("boundaries", torch.from_numpy(inclusion.cumsum()[:-1]), persistent=False)

    def estimate(self, z: Tensor, words: Words) -> CSS:
        # Systematic sampling: equally spaced points on a line where each word is as long as its probability.
        points = torch.arange(self.negatives, device=z.device) + torch.rand(1, dtype=torch.double, device=z.device)
        shared = torch.searchsorted(self.boundaries, points, right=True)
        dtype = torch.bfloat16 if self.may_use_bfloat16 and has_fast_bfloat16(z) else None
        return self._by_sentence(z, words, shared, -self.inclusion[shared].log().to(z.dtype), dtype)


def inclusion_probabilities(weights: np.ndarray, size: int) -> np.ndarray:
    """Probabilities that sum to `size` and follow the falling `weights`, except that none is above 1."""
    scales = (size - np.arange(size)) / weights[::-1].cumsum()[::-1][:size]  # if the first k words are certain
    certain = np.count_nonzero(scales * weights[:size] > 1)
    return np.minimum(1.0, weights * scales[min(certain, size - 1)])


def _is_first(ids: Tensor) -> Tensor:
    """False at the repeats of sorted `ids`, along the last dimension."""
    return ids.diff(prepend=ids[..., :1] - 1) > 0


def _log_shares(counts: Sequence[float]) -> Tensor:
    """[words + 1], where the last is for any other word."""
    smoothed = torch.tensor([*counts, 0]) + 0.5
    return (smoothed / smoothed.sum()).log()
