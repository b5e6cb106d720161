"""Output layers, P(word | z): equation 7, with an exact or a sampled normaliser."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pyro_embedalign.batch import Words
from pyro_embedalign.distributions.css import CSS, Outputs, log_sum_exp
from pyro_embedalign.errors import require
from pyro_embedalign.vectors import WordVectors


class Likelihood(nn.Module):
    """The exact softmax over the vocabulary."""

    bias: Tensor

    def __init__(self, vectors: WordVectors, bias: str = "learned") -> None:
        super().__init__()
        require(bias in ("learned", "unigram"), f"likelihood.bias must be learned or unigram, not {bias!r}")
        self.vectors, self.size = vectors, len(vectors.vocabulary)
        self.shortlist: int | None = None  # the decoder may set it; None is the whole vocabulary
        self.tail = 0
        # One more entry serves every word outside the vocabulary.
        if bias == "learned":
            self.bias = nn.Parameter(torch.zeros(self.size + 1))
        else:
            counts = torch.tensor([*vectors.vocabulary.counts, 0]) + 0.5
            self.register_buffer("bias", (counts / counts.sum()).log(), persistent=False)

    def forward(self, z: Tensor, words: Words) -> CSS:
        """One distribution for each vector of `z` [batch, 1 + m, d], able to score `words`."""
        if not self.training:
            positives = self.outputs(words.types, words.strings)
            return CSS(z, positives, self._sentence_normaliser(z, words, positives), self.vocabulary)

        outside = torch.ones(self.size + 1, dtype=torch.bool, device=z.device)
        complement = outside.index_fill_(0, words.types.clamp(max=self.size), False)[:-1].nonzero()[:, 0]
        negatives, count = self.choose_negatives(complement), len(words.types)
        ids, vectors, bias = self.outputs(torch.cat([words.types, negatives]), words.strings)
        log_kappa = math.log(len(complement) / len(negatives)) if len(negatives) else 0.0
        log_normaliser = log_sum_exp(z, vectors, torch.cat([bias[:count], bias[count:] + log_kappa]))  # equation 6
        return CSS(z, Outputs(ids[:count], vectors[:count], bias[:count]), log_normaliser, self.vocabulary)

    def choose_negatives(self, complement: Tensor) -> Tensor:
        """A uniform sample of distinct words from those that are not in the batch."""
        return complement

    def outputs(self, ids: Tensor, strings: Sequence[str]) -> Outputs:
        return Outputs(ids, self.vectors(ids, strings).to(self.bias.dtype), self.bias[ids.clamp(max=self.size)])

    def vocabulary(self) -> Outputs:
        return self.outputs(torch.arange(self.size, device=self.bias.device), self.vectors.vocabulary.words)

    def _sentence_normaliser(self, z: Tensor, words: Words, positives: Outputs) -> Tensor:
        """Sums over the `shortlist` most frequent words and the sentence's own. It does not depend on the batch."""
        count = min(self.size, self.shortlist or self.size)
        _, vectors, bias = self.outputs(torch.arange(count, device=z.device), words.strings)
        ids = words.ids.sort().values
        extra = (ids.diff(prepend=ids[:, :1] - 1) > 0) & (ids >= count)
        own_vectors, own_bias = positives.lookup(ids)
        own = (z @ own_vectors.mT + own_bias[:, None, :]).where(extra[:, None, :], -math.inf)
        parts = [own, log_sum_exp(z, vectors, bias)[..., None]]
        if self.tail and count < self.size:
            tail = torch.linspace(count, self.size - 1, self.tail).long().unique()
            _, vectors, bias = self.outputs(tail, words.strings)
            bias = (bias + math.log((self.size - count) / len(tail))).where((ids[:, :, None] != tail).all(1), -math.inf)
            parts.append(z @ vectors.T + bias[:, None, :])
        return torch.cat(parts, -1).logsumexp(-1)


class CSSLikelihood(Likelihood):
    """In training, sums over the batch's words and a sample of the rest. Evaluation stays exact."""

    def __init__(self, vectors: WordVectors, bias: str = "learned", negatives: int = 1000) -> None:
        super().__init__(vectors, bias)
        require(negatives > 0, "likelihood.negatives must be positive")
        self.negatives = negatives

    def choose_negatives(self, complement: Tensor) -> Tensor:
        return complement[torch.randperm(len(complement), device=complement.device)[: self.negatives]]
