"""Sampling substitutes for a word: z from the guide, then a word from the model."""

import math
from collections.abc import Callable

import pyro
import pyro.distributions as dist
import torch
from pyro.infer import Predictive
from pyro.poutine.messenger import Messenger
from pyro.poutine.runtime import Message
from torch import Tensor

from pyro_embedalign.batch import Batch, Words
from pyro_embedalign.distributions.css import Outputs, log_sum_exp
from pyro_embedalign.meaning.types import WordTypes
from pyro_embedalign.model import EmbedAlign

WORDS_PER_Z = 100  # a softmax costs far more than drawing from it does
_MAX_LOGITS = 2**24  # in one call of Predictive
_PIVOT_WORDS = 20_000  # the most frequent L1 words, which are those that a pivot can lead to


class Pivot:
    """From z to a translation y and back, by Bayes' rule: P(x | y) ∝ P(y | the vector of x) P(x)."""

    def __init__(self, direction: EmbedAlign, types: WordTypes) -> None:
        l1, l2 = direction.encoder.vectors.vocabulary, direction.l2.given_z
        rows = [k for k, word in enumerate(types.words) if word in l1.ids][:_PIVOT_WORDS]
        ids = torch.tensor([l1.ids[types.words[k]] for k in rows], device=l2.bias.device)
        vectors = l2.decoder(torch.from_numpy(types.vectors[rows]).to(l2.bias))
        self.size, self.translate, self.l2 = len(l1), l2.exact(), l2.vocabulary()
        log_normaliser = log_sum_exp(vectors[None], self.l2.vectors, self.l2.bias)[0]
        self.back = Outputs(ids, vectors, torch.tensor(l1.counts).to(vectors)[ids].log() - log_normaliser)

    def __call__(self, z: Tensor) -> Tensor:
        """Draws y for each `z` [..., d], and returns the logits of x given it, [..., L1 words]."""
        y = dist.Categorical(logits=self.translate(z)).sample()
        logits = z.new_full((*y.shape, self.size), -math.inf)
        return logits.index_copy_(-1, self.back.ids, self.back.logits(self.l2.vectors[y]))


def sample_substitutes(
    direction: EmbedAlign,
    sentence: Words,
    position: int,
    samples: int,
    temperature: float,
    logits: Callable[[Tensor], Tensor],
) -> Tensor:
    """How often each L1 word is drawn in the place of word `position` of a batch of one sentence.

    There are `samples` draws of z, and `WORDS_PER_Z` words for each. `logits` gives theirs from z: it is the model's
    own P(x | z), or a `Pivot`.
    """
    # x_i depends on z_i alone, so the story is told for this one word, with its Gaussian in context.
    loc, scale = direction.encoder(sentence)
    word = Batch(Words(sentence.ids[:, [position]], sentence.mask[:, [position]], sentence.strings))
    positions = [0, 1 + position]  # a sentence starts with NULL

    def guide(batch: Batch) -> None:
        with pyro.plate("sentences", 1, dim=-2):
            q_z = direction.latent.guide(loc[:, positions], scale[:, positions], batch.positions)
            with pyro.plate("l1_words", 2, dim=-1):
                pyro.sample("z", q_z)

    model = _Resample(logits, int(word.l1.ids), temperature)(direction.model)
    size = max(1, _MAX_LOGITS // direction.l1_given_z.size)
    # `_Resample` replaces the model's own distribution of x, so that need not sum over the vocabulary.
    shortlist, direction.l1_given_z.shortlist = direction.l1_given_z.shortlist, 1
    try:
        draws = [
            Predictive(model, guide=guide, num_samples=len(part), return_sites=["x"], parallel=True)(word)["x"]
            for part in torch.arange(samples).split(size)
        ]
    finally:
        direction.l1_given_z.shortlist = shortlist
    return torch.cat(draws)[..., 1, :].flatten().bincount(minlength=direction.l1_given_z.size)


class _Resample(Messenger):
    """Draws x instead of observing it. The word itself is left out: a good model would draw little else."""

    def __init__(self, logits: Callable[[Tensor], Tensor], word: int, temperature: float) -> None:
        super().__init__()
        self.logits, self.word, self.temperature = logits, word, temperature

    def _pyro_post_sample(self, msg: Message) -> None:
        if msg["name"] == "z":
            self.z = msg["value"]

    def _pyro_sample(self, msg: Message) -> None:
        if msg["name"] == "x":
            logits = self.logits(self.z[..., 1:, :]) / self.temperature  # type: ignore[index]
            logits[..., self.word : self.word + 1] = -math.inf
            msg["fn"], msg["value"], msg["is_observed"] = _ManyWords(logits), None, False


class _ManyWords(dist.TorchDistribution):
    """`WORDS_PER_Z` draws from one softmax. Expanding a `Categorical` would copy its logits for each."""

    arg_constraints: dict[str, dist.constraints.Constraint] = {}

    def __init__(self, logits: Tensor) -> None:
        self.probabilities = logits.softmax(-1)
        super().__init__(logits.shape[:-2] + (2,), torch.Size([WORDS_PER_Z]), validate_args=False)

    def sample(self, sample_shape: object = ()) -> Tensor:
        words = self.probabilities.flatten(0, -2).multinomial(WORDS_PER_Z, replacement=True)
        return words.view(*self.probabilities.shape[:-1], -1).expand(self.shape())
