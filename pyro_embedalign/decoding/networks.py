"""What the networks say of a text's links: their own posterior, or evidence for the counts."""

import copy
from collections.abc import Callable
from dataclasses import replace
from itertools import chain

import numpy as np
import torch
from torch import nn

from pyro_embedalign.batch import Batch
from pyro_embedalign.decoding.compiled import CompiledDirection
from pyro_embedalign.distributions.links import IndependentLinks, LinkPosterior
from pyro_embedalign.errors import require
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.networks import Networks
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.vectors import WordVectors


def network_links(networks: Networks, bitext: Bitext, shortlist: int | None, for_counts: bool) -> "NetworkLinks":
    """The vocabularies have encoded `bitext`. The softmax sums over a sentence's words and the `shortlist`."""
    require(networks.forward.generates_l2, "this model was trained on L1 alone, so it gives no links")
    is_compiled = for_counts and all(map(CompiledDirection.supports, networks.forwards + networks.reverses))
    return (CompiledLinks if is_compiled else NetworkLinks)(networks, bitext, shortlist)


class NetworkLinks:
    """Runs the networks in torch. A result is a list: the forward direction's, and then that of any reverse.

    It works in double precision, since in single precision torch's rounding would depend on the batch's shape.
    """

    runs_torch = True

    def __init__(self, networks: Networks, bitext: Bitext, shortlist: int | None) -> None:
        self.networks, self.bitext, self.shortlist = networks, bitext, shortlist
        # Pyro's handler stack is global, so a model that calls `pyro.param` runs in one thread.
        self.is_thread_safe = networks.device.type == "cpu" and not networks.forward.params.constraints
        self._prepare()

    @torch.no_grad()
    def evidence(self, pairs: np.ndarray) -> list[np.ndarray]:
        """A log weight on each link, [batch, n, 1 + m] and [batch, m, 1 + n]. The counts apply any hints."""
        found = []
        for members, batch in self._directions(replace(self.bitext, hints=()), pairs):
            mean = torch.stack([member.evidence(batch) for member in members]).mean(0)
            found.append(mean.float().cpu().numpy())
        return found

    @torch.no_grad()
    def posteriors(self, pairs: np.ndarray) -> tuple[list[np.ndarray], Callable[[], list[np.ndarray]]]:
        """The marginals, shaped as the evidence is, and a function that finds the best paths."""
        posteriors, marginals = [], []
        for members, batch in self._directions(self.bitext, pairs):
            posteriors.append(_pooled([member.links(batch) for member in members]))
            is_real = batch.translation.mask[:, :, None] & batch.positions[:, None, :]
            marginals.append((posteriors[-1].marginals * is_real).cpu().numpy())
        return marginals, lambda: [posterior.best_path.cpu().numpy() for posterior in posteriors]

    def _prepare(self) -> None:
        self._float64_members = self._converted(_in_double_precision)

    def _converted(self, convert: Callable) -> list[list]:
        """`convert(member, shortlist)` for the members of each direction."""
        sides = [members for members in (self.networks.forwards, self.networks.reverses) if members]
        return self.networks.cached(
            (convert, self.shortlist), lambda: [[convert(member, self.shortlist) for member in side] for side in sides]
        )

    def _directions(self, bitext: Bitext, pairs: np.ndarray) -> list[tuple[list[EmbedAlign], Batch]]:
        batch = Batch.of(bitext, pairs, self.networks.device)
        return list(zip(self._float64_members, (batch, batch.flipped()), strict=False))


class CompiledLinks(NetworkLinks):
    """The fast path of `evidence`, for the default aligner on a CPU."""

    runs_torch = False

    def evidence(self, pairs: np.ndarray) -> list[np.ndarray]:
        tables = [[member(pairs) for member in members] for members in self._scorers]
        return [np.mean(side, 0) if side[1:] else side[0] for side in tables]

    def _prepare(self) -> None:
        sides = zip(self._converted(CompiledDirection), (self.bitext, self.bitext.flipped()), strict=False)
        self._scorers = [[member.scorer(text) for member in members] for members, text in sides]


def _pooled(members: list[LinkPosterior]) -> LinkPosterior:
    """An ensemble has no joint posterior, so its best path is each word's most probable link."""
    if len(members) == 1:
        return members[0]
    return IndependentLinks(torch.stack([member.marginals for member in members]).mean(0).log())


def _in_double_precision(direction: EmbedAlign, shortlist: int | None) -> EmbedAlign:
    """A copy, which shares the large tables of word vectors."""
    tables = [module for module in direction.modules() if isinstance(module, WordVectors)]
    shared = {id(tensor) for table in tables for tensor in chain(table.parameters(), table.buffers())}
    copies: dict[int, object] = {id(table): table for table in tables}  # what `deepcopy` takes for each object
    for tensor in chain(direction.parameters(), direction.buffers()):
        if id(tensor) not in shared and tensor.is_floating_point():
            double = tensor.detach().double()
            copies[id(tensor)] = nn.Parameter(double) if isinstance(tensor, nn.Parameter) else double
    copied = copy.deepcopy(direction, copies).eval()
    copied.l2.given_z.shortlist = shortlist
    return copied
