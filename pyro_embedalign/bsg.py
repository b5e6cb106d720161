"""The Bayesian skip-gram (Bražinskas, Havrylov and Titov, 2018), which the paper compares itself with. It has no L2.

site     plates               distribution
z        sentences, l1_words  Normal, with a mean and a scale for each word of the vocabulary
x-1, x+1 sentences, l1_words  CSS: the word one place before, one place after, and so on through the window, observed
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

import pyro
import pyro.distributions as dist
import torch
import torch.nn.functional as F
from pyro import poutine
from torch import Tensor, nn

from pyro_embedalign.batch import Batch, Words
from pyro_embedalign.errors import require
from pyro_embedalign.guides import Guide
from pyro_embedalign.handlers import free_name
from pyro_embedalign.latents import Latent
from pyro_embedalign.likelihoods import Likelihood
from pyro_embedalign.model import L2, EmbedAlign
from pyro_embedalign.vectors import WordVectors


class BayesianSkipGram(EmbedAlign):
    """A word's z comes from that word's own Gaussian, and generates its neighbours."""

    encoder: "WindowGuide"

    def __init__(
        self, latent: Latent, encoder: Guide, l1_given_z: Likelihood, l2: L2, others: Mapping[str, L2]
    ) -> None:
        super().__init__(latent, encoder, l1_given_z, l2, others)
        require(isinstance(encoder, WindowGuide), "story=bsg needs guide=window")
        require(not self.generates_l2, "story=bsg has no L2, so it needs likelihood=none")

    def model(self, batch: Batch) -> None:
        pyro.module(free_name(self), self)
        x = batch.l1
        with self._words(x):
            z = pyro.sample("z", dist.Normal(*self.encoder.prior(x)).to_event(1))
            p_neighbour = self.l1_given_z(z, x)
            for step, is_word in _window(x.mask, self.encoder.window):
                pyro.sample(f"x{step:+}", p_neighbour.mask(is_word), obs=x.ids.roll(-step, 1))

    def guide(self, batch: Batch) -> None:
        pyro.module(free_name(self), self)
        loc, scale = (with_null[:, 1:] for with_null in self.encoder(batch.l1))
        with self._words(batch.l1):
            pyro.sample("z", dist.Normal(loc, scale).to_event(1))

    @staticmethod
    @contextmanager
    def _words(x: Words) -> Iterator[None]:
        sentences, words = x.ids.shape
        with (
            pyro.plate("sentences", sentences, dim=-2),
            pyro.plate("l1_words", words, dim=-1),
            poutine.mask(mask=x.mask),
        ):
            yield


class WindowGuide(Guide):
    """Moves a word's own Gaussian by a sum over its neighbours, each of which a layer reads together with the word."""

    has_word_priors = True

    def __init__(self, vectors: WordVectors, dim: int, window: int = 2, hidden: int = 100) -> None:
        require(min(window, hidden) > 0, "guide.window and hidden must be positive")
        super().__init__(vectors, dim, hidden)
        self.window = window
        self.own = nn.Identity() if vectors.dim == dim else nn.Linear(vectors.dim, dim)
        self.word, self.neighbour = nn.Linear(dim, hidden), nn.Linear(dim, hidden, bias=False)
        self.loc, self.scale = nn.Linear(hidden, dim, bias=False), nn.Linear(hidden, 1, bias=False)
        self.log_scales = nn.Embedding.from_pretrained(torch.full((len(vectors.vocabulary) + 1, 1), -1.0), freeze=False)

    def prior(self, x: Words) -> tuple[Tensor, Tensor]:
        """Each word's own mean [batch, m, dim] and scale [batch, m, 1]."""
        return self.own(self.look_up(x)), self.log_scales(x.ids.clamp(max=len(self.vectors.vocabulary))).exp()

    def forward(self, x: Words) -> tuple[Tensor, Tensor]:
        """As any guide's, with a row for NULL, which this story does not use."""
        loc, scale = self.prior(x)
        word, neighbour = self.word(loc), self.neighbour(loc)
        total = torch.zeros_like(word)
        for step, is_word in _window(x.mask, self.window):
            total = total + (word + neighbour.roll(-step, 1)).relu() * is_word[..., None]
        states = self.head(total / (2 * self.window))
        loc, scale = loc + self.loc(states), scale * self.scale(states).exp()
        return F.pad(loc, (0, 0, 1, 0)), F.pad(scale.expand_as(loc), (0, 0, 1, 0), value=1.0)

    def mean(self, x: Words) -> Tensor:
        return self(x)[0]


def _window(mask: Tensor, size: int) -> Iterator[tuple[int, Tensor]]:
    """Each step to a neighbour, and [batch, m] whether a word has one there."""
    padded = F.pad(mask, (size, size))
    for step in (*range(-size, 0), *range(1, size + 1)):
        yield step, mask & padded[:, size + step : size + step + mask.shape[1]]
