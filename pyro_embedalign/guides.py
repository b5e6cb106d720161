"""Inference networks, q(z | x)."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, TypeVar

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pyro_embedalign.batch import Words, rows_at
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.errors import require
from pyro_embedalign.layers import Layer
from pyro_embedalign.text.bitext import Bitext, Hint
from pyro_embedalign.vectors import WordVectors

if TYPE_CHECKING:
    from pyro_embedalign.pretrained.encoder import FrozenEncoder

Module = TypeVar("Module", bound=nn.Module)


class Guide(nn.Module):
    """Embeds NULL and the L1 words, encodes them, and gives each a Gaussian (equation 8).

    A new guide overrides `encode`, whose states have `width` numbers.
    """

    reads_only_ids = True  # and not the tokens as strings, so that a GPU can run it without Python
    can_hide = False  # whether it has learned to do without the words that are `hidden`
    has_own_vectors = False  # whether `own_vectors` stands for words better than their means over contexts
    has_word_priors = False  # whether a word alone gets its prior, by which it is then ranked as a substitute
    counted: tuple[str, ...] = ()  # buffers that `read_counts` fills, and a warm start does not

    def __init__(self, vectors: WordVectors, dim: int, width: int) -> None:
        super().__init__()
        self.vectors, self.z_dim = vectors, dim
        self.null = nn.Parameter(0.1 * torch.randn(vectors.dim))
        self.head = Layer(width)
        self.loc: nn.Module = glorot(nn.Linear(width, dim))
        self.scale = glorot(nn.Linear(width, dim))

    def encode(self, inputs: Tensor, mask: Tensor) -> Tensor:
        """From `inputs` [batch, 1 + m, vectors.dim], zero where `mask` is false, to [batch, 1 + m, width]."""
        raise NotImplementedError

    def forward(self, x: Words) -> tuple[Tensor, Tensor]:
        """The posterior's mean and scale, each [batch, 1 + m, dim]."""
        states = self._states(x)
        return self.loc(states), F.softplus(self.scale(states))

    def in_context(self, x: Words) -> tuple[Tensor, Tensor]:
        """As `forward`, where `x` may be only some words of their sentences."""
        if x.whole is None or x.places is None:
            return self(x)
        loc, scale = (rows_at(part, F.pad(1 + x.places, (1, 0))) for part in self(x.whole))
        return loc, scale

    def mean(self, x: Words) -> Tensor:
        return self.loc(self._states(x))

    def look_up(self, x: Words) -> Tensor:
        """The words' inputs, [batch, m, vectors.dim]."""
        return self._vectors_of(x, self.vectors)

    def own_vectors(self) -> Tensor:
        """Of each word of the vocabulary, out of context, [words, dim]."""
        raise NotImplementedError

    def usage(self) -> Tensor:
        """If it `can_hide`: a vector for each word of the vocabulary, alike for words that suit the same contexts."""
        raise NotImplementedError

    def outside_fit(self, tokens: Sequence[str], position: int, words: Sequence[str]) -> Tensor | None:
        """What the guide knows from outside the model of which `words` fit at `position`: a log weight for each."""
        return None

    def use_l1_outputs(self, l1_outputs: WordVectors) -> None:
        """Called as the model is built, for a guide that reads the output layer of L1."""

    def prepare(self, bitext: Bitext, indices: np.ndarray, l2_outputs: WordVectors) -> None:
        """Called before a new model trains on the pairs at `indices`, for a guide that starts from the text."""

    def read_counts(self, counts: LinkCounts) -> None:
        """Called on the forward direction whenever the counts have trained, to fill the buffers in `counted`."""

    def start_from_counts(self, counts: LinkCounts, l1_outputs: WordVectors, l2_outputs: WordVectors) -> None:
        """Called on a new model's forward direction, once the counts have trained and before it does."""

    @property
    def frozen_encoder(self) -> "FrozenEncoder | None":
        """A pretrained encoder that the guide needs, and that is not saved with the model."""
        return None

    def hints(self) -> tuple[Hint, ...]:
        """What the guide knows of the links from outside the model."""
        return ()

    def _vectors_of(self, x: Words, table: WordVectors) -> Tensor:
        """[batch, m, table.dim]. Each distinct word is read once."""
        return F.embedding(torch.searchsorted(x.types, x.ids), table(x.types, x.strings).to(self.null.dtype))

    def _states(self, x: Words) -> Tensor:
        inputs = torch.cat([self.null.expand(len(x.ids), 1, -1), self.look_up(x) * x.mask[..., None]], 1)
        return self.head(self.encode(inputs, F.pad(x.mask, (1, 0), value=True)))


class BowGuide(Guide):
    """Each word on its own, with no context."""

    def __init__(self, vectors: WordVectors, dim: int) -> None:
        super().__init__(vectors, dim, vectors.dim)

    def encode(self, inputs: Tensor, mask: Tensor) -> Tensor:
        return inputs


class BiRNNGuide(Guide):
    """The sum of two LSTMs' states, one reading each way."""

    def __init__(self, vectors: WordVectors, dim: int, hidden: int = 100) -> None:
        require(hidden > 0, "guide.hidden must be positive")
        super().__init__(vectors, dim, hidden)
        self.rightward = glorot(nn.LSTM(vectors.dim, hidden, batch_first=True))
        self.leftward = glorot(nn.LSTM(vectors.dim, hidden, batch_first=True))

    def encode(self, inputs: Tensor, mask: Tensor) -> Tensor:
        # Mirroring each sentence keeps its padding last. Packed sequences would too, but are slow on a CPU.
        batch, length = mask.shape
        index = torch.arange(batch * length, device=mask.device).view(batch, length)
        mirror = torch.where(mask, 2 * index[:, :1] + mask.sum(1, keepdim=True) - 1 - index, index)
        leftward = self.leftward(F.embedding(mirror, inputs.flatten(0, 1)))[0]
        return self.rightward(inputs)[0] + F.embedding(mirror, leftward.flatten(0, 1))


class ConvGuide(Guide):
    """A word's vector plus what a convolution over its neighbours adds. That sum is itself the posterior mean.

    In training, a word loses what the convolution adds with probability `context_dropout`. On a small corpus the
    context would otherwise memorise each sentence's first, wrong links. A large corpus needs no such help, so
    past `dropout_tokens` tokens both dropouts fall with the square root of its size.
    """

    def __init__(
        self,
        vectors: WordVectors,
        dim: int,
        width: int = 3,
        dropout: float = 0.3,
        context_dropout: float = 0.6,
        dropout_tokens: int = 50_000,
    ) -> None:
        require(width > 0 and width % 2 == 1, "guide.width must be odd and positive")
        require(0 <= dropout < 1 and 0 <= context_dropout < 1, "the guide's dropouts must be at least 0 and below 1")
        super().__init__(vectors, dim, vectors.dim)
        self.width, self.convolution = width, nn.Linear(width * vectors.dim, vectors.dim)
        need = min(1.0, max(0, dropout_tokens) / sum(vectors.vocabulary.counts)) ** 0.5
        self.dropout, self.context_dropout = need * dropout, need * context_dropout
        if vectors.dim == dim:
            self.loc = nn.Identity()
        self.scale.reset_parameters()
        nn.init.constant_(self.scale.bias, -2.0)  # z starts close to its mean

    def encode(self, inputs: Tensor, mask: Tensor) -> Tensor:
        if self.training and self.dropout:  # as F.dropout, whose Bernoulli draws are slower
            inputs = inputs * ((torch.rand_like(inputs) >= self.dropout) / (1 - self.dropout)).to(inputs)
        padded = F.pad(inputs, (0, 0, self.width // 2, self.width // 2))
        windows = torch.cat([padded[:, k : k + inputs.shape[1]] for k in range(self.width)], -1)
        kept = torch.rand_like(inputs[..., :1]) >= self.context_dropout if self.training else 1 - self.context_dropout
        return inputs + kept * (2 * (2 * self.convolution(windows)).sigmoid() - 1)  # tanh, which is slower


def glorot(module: Module) -> Module:
    """The paper's initialisation."""
    for parameter in module.parameters():
        (nn.init.xavier_uniform_ if parameter.dim() > 1 else nn.init.zeros_)(parameter)
    return module
