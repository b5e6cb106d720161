"""Sampling substitutes for a word: z from the guide, then a word from the model."""

import math

import pyro
import pyro.distributions as dist
import torch
from pyro.infer import Predictive
from pyro.poutine.messenger import Messenger
from pyro.poutine.runtime import Message
from torch import Tensor

from pyro_embedalign.batch import Batch, Words
from pyro_embedalign.model import EmbedAlign

_MAX_LOGITS = 2**24  # in one call of Predictive


def sample_substitutes(
    direction: EmbedAlign, sentence: Words, position: int, samples: int, temperature: float
) -> Tensor:
    """The ids [samples] of words drawn in the place of word `position` of a batch of one sentence."""
    # x_i depends on z_i alone, so the story is told for NULL and this one word, with their Gaussians in context.
    loc, scale = (part[:, [0, 1 + position]] for part in direction.encoder(sentence))
    word = Batch(Words(sentence.ids[:, [position]], sentence.mask[:, [position]], sentence.strings))

    def guide(batch: Batch) -> None:
        with pyro.plate("sentences", 1, dim=-2), pyro.plate("l1_words", 2, dim=-1):
            pyro.sample("z", dist.Normal(loc, scale).to_event(1))

    model = _Resample(int(word.l1.ids), temperature)(direction.model)
    size = max(1, _MAX_LOGITS // (2 * direction.l1_given_z.size))
    draws = [
        Predictive(model, guide=guide, num_samples=len(part), return_sites=["x"], parallel=True)(word)["x"]
        for part in torch.arange(samples).split(size)
    ]
    return torch.cat(draws)[..., 1].flatten()


class _Resample(Messenger):
    """Draws x instead of observing it. The word itself is left out: a good model would draw little else."""

    def __init__(self, word: int, temperature: float) -> None:
        super().__init__()
        self.word, self.temperature = word, temperature

    def _pyro_sample(self, msg: Message) -> None:
        if msg["name"] == "x":
            logits = msg["fn"].base_dist.exact().logits / self.temperature  # type: ignore[attr-defined]
            logits[..., self.word : self.word + 1] = -math.inf
            msg["fn"], msg["value"], msg["is_observed"] = dist.Categorical(logits=logits), None, False
