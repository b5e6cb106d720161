"""What the model would write in a word's place: `Predictive` draws z from the guide, and the story goes on from it."""

import copy
from dataclasses import replace

import pyro.distributions as dist
import torch
from pyro.infer import Predictive
from torch import Tensor

from pyro_embedalign.batch import Batch, Words
from pyro_embedalign.distributions.css import Outputs, log_sum_exp
from pyro_embedalign.meaning.types import WordTypes
from pyro_embedalign.model import EmbedAlign

FREQUENT = 30_000  # words of a language that can be drawn
_AT_ONCE = 100  # draws of z in one call of Predictive
_PIVOT_WORDS = 20_000  # the most frequent L1 words, which are those that a pivot can lead to


class Sampler:
    def __init__(self, direction: EmbedAlign) -> None:
        self.words = direction.l1_given_z.vocabulary(FREQUENT)  # their vectors take long to work out
        likelihood = copy.copy(direction.l1_given_z)
        likelihood.shortlist = 1  # Predictive scores nothing, so its runs need no sum over the vocabulary
        self.story = EmbedAlign(direction.latent, direction.encoder, likelihood, direction.l2, {})
        self.story.params = direction.params

    def __call__(self, sentence: Words, position: int, samples: int, hidden: bool = False) -> tuple[Tensor, Tensor]:
        """Draws of z [samples, dim] for one word of a batch of one sentence, and the log of their mean P(x | z).

        That mean is geometric, and is normalised again, so it is P(x | z) at the mean of what the likelihood reads.
        x depends on its own z alone, so the story is told of this one word. If `hidden`, the guide does not see it.
        """
        word = sentence.at(sentence.ids.new_tensor([[position]]))
        batch = Batch(replace(word, hidden=word.mask) if hidden else word)
        draws, read = [], []
        for part in torch.arange(samples).split(_AT_ONCE):
            predictive = Predictive(self.story.model, guide=self.story.guide, num_samples=len(part), parallel=True)
            sites = predictive.get_vectorized_trace(batch).nodes
            draws.append(sites["z"]["value"][:, 0, 1])  # position 0 is NULL
            read.append(sites["x"]["fn"].base_dist.z[:, 0, 1])
        return torch.cat(draws), self.words.logits(torch.cat(read).mean(0)).log_softmax(-1)


class Pivot:
    """From z to a translation y and back, by Bayes' rule: P(x | y) ∝ P(y | the vector of x) P(x)."""

    def __init__(self, direction: EmbedAlign, types: WordTypes) -> None:
        l1, l2 = direction.encoder.vectors.vocabulary, direction.l2.given_z
        self.size = min(len(l1), FREQUENT)
        rows = [k for k, word in enumerate(types.words) if l1.ids.get(word, self.size) < self.size][:_PIVOT_WORDS]
        ids = torch.tensor([l1.ids[types.words[k]] for k in rows], device=l2.bias.device)
        vectors = l2.read_z(torch.from_numpy(types.vectors[rows]).to(l2.bias))
        self.read_z, self.l2 = l2.read_z, l2.vocabulary(FREQUENT)
        log_normaliser = log_sum_exp(vectors[None], self.l2.vectors, self.l2.bias)[0]
        self.back = Outputs(ids, vectors, torch.tensor(l1.counts).to(vectors)[ids].log() - log_normaliser)

    def __call__(self, z: Tensor) -> Tensor:
        """Draws y for each `z` [samples, dim], and returns log P(x), [frequent L1 words]."""
        total = z.new_zeros(len(self.back.ids))
        for part in z.split(_AT_ONCE):
            drawn = dist.Categorical(logits=self.l2.logits(self.read_z(part))).sample()
            y, times = drawn.unique(return_counts=True)
            total += times.to(total) @ self.back.logits(self.l2.vectors[y]).softmax(-1)
        return z.new_zeros(self.size).index_copy_(0, self.back.ids, total / len(z)).log()
