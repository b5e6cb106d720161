"""Priors over alignments, p(a). They see z and the lengths, never the guide. Their base class is in model.py."""

import math
from collections.abc import Callable

import pyro
import pyro.distributions as dist
import torch
import torch.nn.functional as F
from pyro import poutine
from pyro.ops.indexing import Vindex
from torch import Tensor, nn

from pyro_embedalign.batch import Words
from pyro_embedalign.distributions.css import CSS, IMPOSSIBLE
from pyro_embedalign.distributions.hmm import CollapsedHMM, MarkovLinks
from pyro_embedalign.errors import require
from pyro_embedalign.model import AlignmentPrior
from pyro_embedalign.system import private_names


class UniformPrior(AlignmentPrior):
    """Every position, NULL among them, is as likely as any other: the paper's prior, and IBM 1's."""

    def logits(self, z: Tensor, positions: Tensor, l2_mask: Tensor) -> Tensor:
        return torch.zeros(1, dtype=z.dtype, device=z.device)  # `z.new_zeros` would give the graph an edge from z


class DiagonalPrior(AlignmentPrior):
    """NULL with a fixed probability, else a word with weight exp(-tension * |i/m - j/n|), as in fast_align."""

    def __init__(self, dim: int, tension: float = 4.0, null_probability: float = 0.08) -> None:
        super().__init__(dim)
        require(0 < null_probability < 1, "prior.null_probability must be between 0 and 1")
        self.tension, self.null_probability = float(tension), null_probability

    def logits(self, z: Tensor, positions: Tensor, l2_mask: Tensor) -> Tensor:
        l1_mask = positions[:, 1:]
        i, j = (mask.cumsum(1).to(z.dtype) / mask.sum(1, keepdim=True) for mask in (l1_mask, l2_mask))
        words = (-self.tension * (j[:, :, None] - i[:, None, :]).abs()).where(l1_mask[:, None, :], IMPOSSIBLE)
        words = words.log_softmax(-1) + math.log1p(-self.null_probability)
        return F.pad(words, (1, 0), value=math.log(self.null_probability))


class HMMPrior(AlignmentPrior):
    """A link jumps from the last position that was linked. A link to NULL leaves that position as it was.

    The logit of a jump is a learned number for its distance, up to ±`reach`, plus one that the z at its start
    gives, up to ±`near`.
    """

    def __init__(self, dim: int, null_probability: float = 0.2, reach: int = 50, near: int = 8) -> None:
        super().__init__(dim)
        require(0 < null_probability < 1, "prior.null_probability must be between 0 and 1")
        require(reach > 0 and near >= 0, "prior.reach must be positive, and prior.near cannot be negative")
        self.null_probability, self.reach, self.near = null_probability, reach, near
        self.jumps = nn.Parameter(-0.5 * (torch.arange(-reach, reach + 1.0) - 1).abs().clamp(max=10))
        self.context = nn.Linear(dim, 2 * near + 1)
        nn.init.zeros_(self.context.weight)
        nn.init.zeros_(self.context.bias)

    def forward(self, z: Tensor, translations: CSS, positions: Tensor, y: Words) -> None:
        """One site for the whole sentence. `MarkovHMMPrior` tells the same story link by link."""
        observe_hmm(CollapsedHMM(translations, self.moves(z, positions), positions, y.mask, y.hints), y)

    def moves(self, z: Tensor, positions: Tensor) -> Tensor:
        """log P(a_j = i | the last linked position is k), at [b, k, i] of [batch, 1 + m, 1 + m]."""
        position = torch.arange(positions.shape[1], device=z.device)
        distance = position[1:] - position[:, None]
        # Detached, so that z is shaped by what words mean and not by where they stand.
        by_distance = self.context(z.detach())
        near = by_distance.gather(-1, (distance.clamp(-self.near, self.near) + self.near).expand(*z.shape[:-1], -1))
        far = self.jumps.index_select(0, distance.clamp(-self.reach, self.reach).flatten() + self.reach)
        words = (near + far.view(distance.shape)).where(positions[:, None, 1:], IMPOSSIBLE).log_softmax(-1)
        return F.pad(words + math.log1p(-self.null_probability), (1, 0), value=math.log(self.null_probability))

    def posterior(self, z: Tensor, emissions: Tensor, positions: Tensor, l2_mask: Tensor) -> MarkovLinks:
        return MarkovLinks(emissions, self.moves(z, positions), positions.sum(1) - 1, l2_mask.sum(1))

    def evidence(self, z: Tensor, emissions: Tensor, positions: Tensor, l2_mask: Tensor) -> Tensor:
        """The counts decode under an HMM of their own, and jumps that are counted twice give worse links."""
        has_own_jumps = type(self).moves is not HMMPrior.moves or type(self).posterior is not HMMPrior.posterior
        return super().evidence(z, emissions, positions, l2_mask) if has_own_jumps else emissions


class MarkovHMMPrior(HMMPrior):
    """The HMM as an enumerated story. It is the slow reference for `HMMPrior`."""

    def forward(self, z: Tensor, translations: CSS, positions: Tensor, y: Words) -> None:
        def observe(j: int, link: Tensor) -> None:
            pyro.sample(f"y_{j}", translations.at(link), obs=y.ids[:, j, None])
            if y.hints is not None:
                pyro.factor(f"hint_{j}", Vindex(y.hints[:, j, None])[..., link])

        _link_by_link(self.moves(z, positions), y, observe)


def observe_hmm(p_y: CollapsedHMM, y: Words) -> None:
    """Observes L2 in one site, with the links summed out. Unless Pyro is enumerating, the site `a` then has the links.

    They are a draw from their posterior. `infer_discrete` needs a site to enumerate for each, so it is given those.
    """
    words = y.ids[:, None, :]
    if private_names.is_in_infer_discrete():
        emissions = p_y.links(words).emissions

        def observe(j: int, link: Tensor) -> None:
            pyro.factor(f"y_{j}", Vindex(emissions[:, j, None])[..., link])

        _link_by_link(p_y.moves, y, observe)
        return
    words = pyro.sample("y", p_y, obs=words)
    if not private_names.is_enumerating():
        _links_site(p_y.links(words).sample().view(*words.shape[:-2], -1))


def _link_by_link(moves: Tensor, y: Words, observe: Callable[[int, Tensor], None]) -> None:
    """An enumerated site a_j for each L2 word, which `observe` is then given with its link."""
    # A link to NULL must remember the last position, so a_j has two values for each position i:
    # i is NULL after position i, and size + i is a link to position i (of which 0 is impossible).
    size = moves.shape[-1]
    is_same_position = torch.eye(size, 2 * size, dtype=torch.bool, device=moves.device)
    to_null = moves[..., :1].where(is_same_position[:, :size], IMPOSSIBLE)
    logits = torch.cat([to_null, F.pad(moves[..., 1:], (1, 0), value=IMPOSSIBLE)], -1)
    at_padding = torch.zeros_like(logits).where(is_same_position, IMPOSSIBLE)  # so that it changes no path's weight

    last: Tensor | int = 0  # indexing by a tensor of one number would wait for the GPU
    links = []
    for j in pyro.markov(range(y.ids.shape[1])):
        next_logits = logits.where(y.mask[:, j, None, None], at_padding)
        p_a = dist.Categorical(logits=Vindex(next_logits[..., None, :, :])[..., last, :])
        a = pyro.sample(f"a_{j}", p_a, infer={"enumerate": "parallel"})
        links.append((a - size).clamp(min=0))
        with poutine.mask(mask=y.mask[:, j, None]):
            observe(j, links[-1])
        last = a % size
    if not private_names.is_enumerating():
        _links_site(torch.cat(torch.broadcast_tensors(*links, y.ids[:, :1])[:-1], -1))


def _links_site(links: Tensor) -> None:
    """The site `a`, [batch, n], as a prior that draws each link on its own has it."""
    with pyro.plate("l2_words", links.shape[-1], dim=-1):
        pyro.deterministic("a", links, event_dim=0)
