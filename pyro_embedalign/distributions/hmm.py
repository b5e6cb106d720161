"""The alignment HMM with its links summed out. Pyro's `DiscreteHMM` is cubic in the states and takes no lengths."""

from dataclasses import dataclass, replace
from typing import Any

import torch
import torch.nn.functional as F
from pyro.distributions import Categorical, TorchDistribution, constraints
from pyro.distributions.util import broadcast_shape  # that of torch imports sympy, which takes a second
from torch import Tensor
from torch.distributions.utils import lazy_property  # cached_property would make the decoding threads take turns

from pyro_embedalign.distributions.css import CSS
from pyro_embedalign.distributions.forward_backward import Expectations, forward_backward


@dataclass
class MarkovLinks:
    """The posterior over links under an HMM. `forward_backward.py` describes the arguments."""

    emissions: Tensor
    moves: Tensor
    l1_lengths: Tensor
    l2_lengths: Tensor

    @lazy_property
    def expectations(self) -> Expectations:
        return forward_backward(self.emissions, self.moves, self.l1_lengths, self.l2_lengths)

    @property
    def log_likelihood(self) -> Tensor:
        """[batch]. Its gradient is the expected counts, which is far cheaper than backpropagating through time."""
        value, links, moves = self.expectations
        expected = (links * self.emissions).sum((1, 2)) + (moves * self.moves).sum((1, 2))
        return value + (expected - expected.detach())

    @property
    def marginals(self) -> Tensor:
        return self.expectations.links

    @lazy_property
    def best_path(self) -> Tensor:
        """Viterbi. Its inputs are rounded, so that paths that tie do so in every batch."""
        emissions, moves = self.emissions.detach().float(), self.moves.detach().float()
        _, n, positions = emissions.shape
        live = torch.arange(n, device=moves.device) < self.l2_lengths[:, None]
        best = F.one_hot(torch.zeros_like(self.l1_lengths), positions).log()
        origins = []  # of each state: the state that it was linked from, or -1 if NULL kept it
        for j in range(n):
            linked, origin = (best[:, :, None] + moves[:, :, 1:]).max(1)
            linked = F.pad(linked + emissions[:, j, 1:], (1, 0), value=-torch.inf)
            kept = best + moves[:, :, 0] + emissions[:, j, :1]
            origins.append(F.pad(origin, (1, 0)).where((linked > kept) & live[:, j, None], -1))
            best = torch.maximum(linked, kept).where(live[:, j, None], best)

        state, path = best.argmax(-1), []
        for origin in reversed(origins):
            origin = origin.gather(1, state[:, None])[:, 0]
            path.append(state.where(origin >= 0, 0))
            state = origin.where(origin >= 0, state)
        return torch.stack(path[::-1], 1)

    @torch.no_grad()
    def sample(self) -> Tensor:
        """[batch, n]: a draw from the posterior. A backward pass finds the weight of each state's future."""
        batch, n, _ = self.emissions.shape
        live = torch.arange(n, device=self.moves.device) < self.l2_lengths[:, None]
        futures = [torch.zeros_like(self.moves[:, 0])]  # [batch, states], after each word from the last

        def logits(j: int, future: Tensor) -> Tensor:
            """[batch, states, 1 + m]: the weight of each link of word j. A link to NULL keeps the state."""
            after_links = future[:, None, 1:].expand(-1, future.shape[1], -1)
            return self.moves + self.emissions[:, j, None] + torch.cat([future[..., None], after_links], -1)

        for j in range(n - 1, 0, -1):
            futures.append(logits(j, futures[-1]).logsumexp(-1).where(live[:, j, None], 0.0))
        rows, state, path = torch.arange(batch, device=live.device), torch.zeros_like(self.l2_lengths), []
        for j, future in enumerate(reversed(futures)):
            path.append(Categorical(logits=logits(j, future)[rows, state]).sample().where(live[:, j], 0))
            state = path[-1].where(path[-1] > 0, state)
        return torch.stack(path, 1)

    def reweighted(self, log_factor: Tensor) -> "MarkovLinks":
        return replace(self, emissions=self.emissions + log_factor)


class CollapsedHMM(TorchDistribution):
    """P(y_1 ... y_n | z) = Σ_a Π_j P(a_j | a_<j) P(y_j | z_{a_j}), with batch shape [batch, 1] and event shape [n].

    translations: P(y | z_i), with batch shape [batch, 1 + m]. moves: [batch, 1 + m, 1 + m].
    positions: [batch, 1 + m] and l2_mask: [batch, n] are false at padding.
    hints: [batch, n, 1 + m], a log factor on each link in the sum. `sample` ignores them.
    """

    arg_constraints: dict[str, constraints.Constraint] = {}
    support = constraints.independent(constraints.nonnegative_integer, 1)

    def __init__(
        self, translations: CSS, moves: Tensor, positions: Tensor, l2_mask: Tensor, hints: Tensor | None = None
    ) -> None:
        self.translations, self.moves, self.hints = translations, moves, hints
        self.lengths = positions.sum(1) - 1, l2_mask.sum(1)
        super().__init__(torch.Size([*moves.shape[:-2], 1]), l2_mask.shape[1:], validate_args=False)

    def expand(self, batch_shape: Any, _instance: Any = None) -> TorchDistribution:
        return self if torch.Size(batch_shape) == self.batch_shape else super().expand(batch_shape)

    def emissions(self, words: Tensor) -> Tensor:
        return self.translations.log_prob_table(words)

    def links(self, value: Tensor) -> MarkovLinks:
        """The posterior given the words `value` [batch, 1, n]. Any sample dimensions join the batch."""
        emissions = self.emissions(value[..., 0, :])
        emissions = emissions if self.hints is None else emissions + self.hints
        shape = emissions.shape[:-2]
        moves = self.moves.expand(*shape, -1, -1)
        return MarkovLinks(
            emissions.flatten(0, -3), moves.flatten(0, -3), *(n.expand(shape).flatten() for n in self.lengths)
        )

    def log_prob(self, value: Tensor) -> Tensor:
        shape = broadcast_shape(value.shape[:-1], self.batch_shape)
        return self.links(value).log_likelihood.view(shape)

    def sample(self, sample_shape: Any = ()) -> Tensor:
        moves = self.moves.expand(*sample_shape, *self.moves.shape)
        state, path = torch.zeros_like(moves[..., 0, :1], dtype=torch.long), []
        for _ in range(self.event_shape[0]):
            path.append(Categorical(logits=moves.take_along_dim(state[..., None], -2)).sample())
            state = path[-1].where(path[-1] > 0, state)
        return self.translations.at(torch.cat(path, -1)).sample()[..., None, :]
