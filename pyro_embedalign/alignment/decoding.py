"""From a trained model to links."""

import copy
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain, islice

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pyro_embedalign.alignment.hints import known_pairs
from pyro_embedalign.alignment.links import Link
from pyro_embedalign.alignment.result import Alignment
from pyro_embedalign.alignment.symmetrize import symmetrize
from pyro_embedalign.batch import Batch
from pyro_embedalign.config import DecodeConfig
from pyro_embedalign.devices import using_threads
from pyro_embedalign.distributions.links import IndependentLinks, LinkPosterior
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.vectors import WordVectors

_WINDOW = 20_000  # pairs that are sorted by length together, and held until their turn to be yielded
_BATCH_SIZES = {"cpu": 64, "cuda": 1024}


class Decoder:
    """A snapshot of each member's directions, for finding links. Make a new one if they train further."""

    def __init__(self, forwards: Sequence[EmbedAlign], reverses: Sequence[EmbedAlign], shortlist: int | None) -> None:
        self.forwards, self.reverses = ([_in_double_precision(d) for d in side] for side in (forwards, reverses))
        for direction in self.forwards + self.reverses:
            direction.l2.given_z.shortlist = shortlist
        self.device = next(forwards[0].parameters()).device
        # A model is nearly certain, so an ensemble votes, and a link that half of it votes for is more often right.
        self.threshold = 0.5 if len(forwards) < 3 else 0.4

    def __call__(self, bitext: Bitext, config: DecodeConfig, threads: int) -> Iterator[Alignment]:
        """Yields an alignment for every pair, in order. The model's vocabularies have encoded `bitext`."""

        def decode(pairs: np.ndarray) -> list[Alignment]:
            return self._decode(Batch.of(bitext, pairs, self.device), config)

        complete, size = bitext.complete, _BATCH_SIZES[self.device.type]
        known = known_pairs(bitext) if config.method == "posterior" else {}
        for start in range(0, len(bitext), _WINDOW):
            window = range(start, min(start + _WINDOW, len(bitext)))
            batches = pair_batches(bitext, start + complete[start : window.stop].nonzero()[0], size)
            # A batch to each core keeps them busier than all cores on each small product.
            with using_threads(1), ThreadPoolExecutor(threads) as pool:
                results = (pool.map if len(batches) > 1 and self.device.type == "cpu" else map)(decode, batches)
                found = dict(zip(map(int, chain(*batches)), chain.from_iterable(results), strict=True))
            for k in known.keys() & found.keys():  # a direction can give a word only one of its known links
                found[k] = replace(found[k], scores=found[k].scores | dict.fromkeys(known[k].sure, 1.0))
            yield from (found.get(k) or Alignment({}, 0.0 if self.reverses else None) for k in window)

    @torch.no_grad()
    def _decode(self, batch: Batch, config: DecodeConfig) -> list[Alignment]:
        assert batch.l2 is not None
        sides = (self.forwards, batch), (self.reverses, batch.flipped())
        posteriors = [_pooled([member.links(view) for member in members]) for members, view in sides if members]
        real = batch.l1.mask[:, :, None] & batch.l2.mask[:, None, :]
        grids = torch.stack(_as_grids([p.marginals for p in posteriors])) * real
        scores = grids.mean(0).float().cpu().numpy()
        # Two directions seldom agree on a link between sentences that do not translate each other.
        agreed = 2 * grids.prod(0).sum((1, 2)) / (batch.l1.mask.sum(1) + batch.l2.mask.sum(1))
        if config.method == "posterior":
            links = _links_of(scores > (config.threshold or self.threshold), scores)
        else:
            paths = [F.one_hot(p.best_path, p.marginals.shape[2]).bool() for p in posteriors]
            found = [_links_of((grid & real).cpu().numpy(), scores) for grid in _as_grids(paths)]
            links = [
                {link: grid.item(link) for link in symmetrize(f, r, config.method)}
                for f, r, grid in zip(found[0], found[-1], scores, strict=True)
            ]
        shares = agreed.tolist() if self.reverses else [None] * len(links)
        return list(map(Alignment, links, shares))


def _pooled(members: list[LinkPosterior]) -> LinkPosterior:
    """An ensemble has no joint posterior, so its best path is each word's most probable link."""
    if len(members) == 1:
        return members[0]
    return IndependentLinks(torch.stack([member.marginals for member in members]).mean(0).log())


def _as_grids(tables: list[Tensor]) -> list[Tensor]:
    """The forward [batch, n, 1 + m] and any reverse [batch, m, 1 + n] table, each as [batch, m, n]."""
    return [tables[0][..., 1:].mT, *(table[..., 1:] for table in tables[1:])]


def _links_of(chosen: np.ndarray, scores: np.ndarray) -> list[dict[Link, float]]:
    """Both are [batch, m, n]. A Python statement for each link would hold up the other threads."""
    b, i, j = chosen.nonzero()
    scored = zip(zip(i.tolist(), j.tolist(), strict=True), scores[b, i, j].tolist(), strict=True)
    return [dict(islice(scored, count)) for count in np.bincount(b, minlength=len(chosen)).tolist()]


def _in_double_precision(direction: EmbedAlign) -> EmbedAlign:
    """A copy that shares the tables of word vectors.

    Rounding in a matrix product depends on the shape of the batch. In single precision that is enough to move
    about one link in a million, and a pair must get the same links in any company.
    """
    memo: dict[int, object] = {id(m): m for m in direction.modules() if isinstance(m, WordVectors)}
    shared = {id(t) for m in memo.values() if isinstance(m, nn.Module) for t in chain(m.parameters(), m.buffers())}
    for tensor in chain(direction.parameters(), direction.buffers()):
        if id(tensor) not in shared and tensor.is_floating_point():
            double = tensor.detach().double()
            memo[id(tensor)] = nn.Parameter(double) if isinstance(tensor, nn.Parameter) else double
    return copy.deepcopy(direction, memo).eval()
