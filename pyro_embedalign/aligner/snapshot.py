"""What the neural model believes of a text's links: on its own, or as evidence for the counts."""

import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import torch
from torch import Tensor, nn

from pyro_embedalign.aligner.counted import counted_beliefs
from pyro_embedalign.aligner.decoding import Beliefs, Source
from pyro_embedalign.aligner.frozen import Frozen
from pyro_embedalign.aligner.long_pairs import banded_if_long
from pyro_embedalign.batch import Batch
from pyro_embedalign.counts.model import LinkCounts
from pyro_embedalign.distributions.links import IndependentLinks, LinkPosterior
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.system.devices import using_threads
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.vectors import WordVectors

_BATCH_SIZES = {"cpu": 192, "cuda": 1024}


class CompiledSnapshot:
    """The fast path of `Snapshot`, where each direction is one that `Frozen` fits."""

    def __init__(self, forwards: Sequence[EmbedAlign], reverses: Sequence[EmbedAlign], shortlist: int | None) -> None:
        self.directions = [[Frozen(member, shortlist) for member in side] for side in (forwards, reverses) if side]

    def with_counts(self, counts: LinkCounts, bitext: Bitext, threads: int) -> Source:
        texts = zip(self.directions, (bitext, bitext.flipped()), strict=False)
        sides = [[member.reading(text) for member in members] for members, text in texts]

        def evidence(pairs: np.ndarray, precise: bool) -> list[np.ndarray]:
            tables = [[member(pairs) for member in members] for members in sides]
            return [np.mean(side, 0) if side[1:] else side[0] for side in tables]

        return Source(counted_beliefs(counts, bitext, evidence), threads, is_compiled=True)


class Snapshot:
    """Each member's directions, in single and in double precision. Make a new one if they train further."""

    def __init__(self, forwards: Sequence[EmbedAlign], reverses: Sequence[EmbedAlign], shortlist: int | None) -> None:
        self.directions = {
            precise: [[_copy_in(dtype, member, shortlist) for member in side] for side in (forwards, reverses) if side]
            for precise, dtype in ((False, torch.float32), (True, torch.float64))
        }
        self.device = next(forwards[0].parameters()).device
        # Pyro's handler stack is global, so a model that calls `pyro.param` runs in one thread.
        self.takes_threads = self.device.type == "cpu" and not forwards[0].params.constraints

    def with_counts(self, counts: LinkCounts, bitext: Bitext, threads: int) -> Source:
        return self._source(counted_beliefs(counts, bitext, partial(self.evidence, bitext)), threads)

    def alone(self, bitext: Bitext, threads: int) -> Source:
        # A model is nearly certain, so an ensemble votes, and a link that half of it votes for is more often right.
        threshold = 0.5 if len(self.directions[True][0]) < 3 else 0.4
        return replace(self._source(partial(self._beliefs, bitext), threads), threshold=threshold)

    @torch.no_grad()
    def evidence(self, bitext: Bitext, pairs: np.ndarray, precise: bool) -> list[np.ndarray]:
        """A log weight on each link of each direction, as the mean over the members. The counts apply any hints."""
        found = []
        for members, batch in self._sides(replace(bitext, hints=()), pairs, precise):
            tables = [member.evidence(batch) for member in members]
            found.append((torch.stack(tables).mean(0) if tables[1:] else tables[0]).float().cpu().numpy())
        return found

    def _source(self, beliefs: Callable[[np.ndarray, bool], Beliefs], threads: int) -> Source:
        """A batch to each core keeps them busier than all on each product."""
        threads, batch_size = threads if self.takes_threads else 1, _BATCH_SIZES[self.device.type]
        return Source(beliefs, threads, batch_size=batch_size, working=partial(using_threads, 1))

    @torch.no_grad()
    def _beliefs(self, bitext: Bitext, pairs: np.ndarray, precise: bool) -> Beliefs:
        posteriors, marginals = [], []
        for members, batch in self._sides(bitext, pairs, precise):
            assert batch.l2 is not None
            posteriors.append(_pooled([banded_if_long(member.links(batch)) for member in members]))
            real: Tensor = batch.l2.mask[:, :, None] & batch.positions[:, None, :]
            marginals.append((posteriors[-1].marginals * real).cpu().numpy())
        return Beliefs(marginals, lambda: [posterior.best_path.cpu().numpy() for posterior in posteriors])

    def _sides(self, bitext: Bitext, pairs: np.ndarray, precise: bool) -> list[tuple[list[EmbedAlign], Batch]]:
        batch = Batch.of(bitext, pairs, self.device)
        return list(zip(self.directions[precise], (batch, batch.flipped()), strict=False))


def _pooled(members: list[LinkPosterior]) -> LinkPosterior:
    """An ensemble has no joint posterior, so its best path is each word's most probable link."""
    if len(members) == 1:
        return members[0]
    return IndependentLinks(torch.stack([member.marginals for member in members]).mean(0).log())


def _copy_in(dtype: torch.dtype, direction: EmbedAlign, shortlist: int | None) -> EmbedAlign:
    """A copy in that precision, which shares the tables of word vectors."""
    memo: dict[int, object] = {id(m): m for m in direction.modules() if isinstance(m, WordVectors)}
    shared = {id(t) for m in memo.values() if isinstance(m, nn.Module) for t in chain(m.parameters(), m.buffers())}
    for tensor in chain(direction.parameters(), direction.buffers()):
        if id(tensor) not in shared and tensor.is_floating_point():
            cast = tensor.detach().to(dtype)
            memo[id(tensor)] = nn.Parameter(cast) if isinstance(tensor, nn.Parameter) else cast
    snapshot = copy.deepcopy(direction, memo).eval()
    snapshot.l2.given_z.shortlist = shortlist
    return snapshot
