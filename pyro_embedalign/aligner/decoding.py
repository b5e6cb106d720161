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
from pyro_embedalign.config.schema import DecodeConfig
from pyro_embedalign.distributions.links import IndependentLinks, LinkPosterior
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.ops.devices import using_threads
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.vectors import WordVectors

_WINDOW = 20_000  # pairs that are sorted by length together, and held until their turn to be yielded
_CLOSE = 1e-4  # as a share of the threshold; well above the error of single precision
_BATCH_SIZES = {"cpu": 192, "cuda": 1024}


class LinkFinder:
    """A snapshot of each member's directions, for finding links. Make a new one if they train further."""

    def __init__(self, forwards: Sequence[EmbedAlign], reverses: Sequence[EmbedAlign], shortlist: int | None) -> None:
        self.single, self.double = (
            [[_copy_in(dtype, member, shortlist) for member in side] for side in (forwards, reverses)]
            for dtype in (torch.float32, torch.float64)
        )
        self.has_reverse = bool(reverses)
        self.device = next(forwards[0].parameters()).device
        # A model is nearly certain, so an ensemble votes, and a link that half of it votes for is more often right.
        self.threshold = 0.5 if len(forwards) < 3 else 0.4

    def __call__(self, bitext: Bitext, config: DecodeConfig, threads: int, exact: bool = True) -> Iterator[Alignment]:
        """Yields an alignment for every pair, in order. The model's vocabularies have encoded `bitext`.

        Rounding depends on a batch's shape, and a pair must get the same links in any company, so it works in double
        precision. Unless the scores must be `exact` too, it does so only for pairs with a close call.
        """

        def decode(pairs: np.ndarray, quick: bool) -> Iterator[tuple[int, tuple[Alignment, bool]]]:
            def one(batch: np.ndarray) -> Iterator[tuple[Alignment, bool]]:
                return self._decode(Batch.of(bitext, batch, self.device), config, quick)

            batches = pair_batches(bitext, pairs, _BATCH_SIZES[self.device.type])
            # A batch to each core keeps them busier than all cores on each small product.
            with using_threads(1), ThreadPoolExecutor(threads) as pool:
                results = list((pool.map if len(batches) > 1 and self.device.type == "cpu" else map)(one, batches))
            return zip(map(int, chain(*batches)), chain(*results), strict=True)

        complete, posterior = bitext.complete, config.method == "posterior"
        known, quick = known_pairs(bitext) if posterior else {}, posterior and not exact
        for start in range(0, len(bitext), _WINDOW):
            window = range(start, min(start + _WINDOW, len(bitext)))
            results = dict(decode(start + complete[start : window.stop].nonzero()[0], quick))
            if quick:
                results.update(decode(np.array([k for k, (_, close) in results.items() if close], int), False))
            found = {k: alignment for k, (alignment, _) in results.items()}
            for k in known.keys() & found.keys():  # a direction can give a word only one of its known links
                found[k] = replace(found[k], scores=found[k].scores | dict.fromkeys(known[k].sure, 1.0))
            yield from (found.get(k) or Alignment({}, 0.0 if self.has_reverse else None) for k in window)

    @torch.no_grad()
    def _decode(self, batch: Batch, config: DecodeConfig, quick: bool) -> Iterator[tuple[Alignment, bool]]:
        """Each pair's links, and whether it has a probability close to the threshold."""
        assert batch.l2 is not None
        sides = zip(self.single if quick else self.double, (batch, batch.flipped()), strict=True)
        threshold = config.threshold or self.threshold
        posteriors = [_pooled([member.links(view) for member in members]) for members, view in sides if members]
        real = batch.l1.mask[:, :, None] & batch.l2.mask[:, None, :]
        grids = torch.stack(_as_grids([p.marginals for p in posteriors])) * real
        scores = grids.mean(0).float().cpu().numpy()
        # Two directions seldom agree on a link between sentences that do not translate each other.
        agreed = 2 * grids.prod(0).sum((1, 2)) / (batch.l1.mask.sum(1) + batch.l2.mask.sum(1))
        if config.method == "posterior":
            links = _links_of(scores > threshold, scores)
        else:
            paths = [F.one_hot(p.best_path, p.marginals.shape[2]).bool() for p in posteriors]
            found = [_links_of((grid & real).cpu().numpy(), scores) for grid in _as_grids(paths)]
            links = [
                {link: grid.item(link) for link in symmetrize(f, r, config.method)}
                for f, r, grid in zip(found[0], found[-1], scores, strict=True)
            ]
        shares = agreed.tolist() if self.has_reverse else [None] * len(links)
        close = (abs(scores - threshold) < _CLOSE * threshold).any((1, 2))
        return zip(map(Alignment, links, shares), close.tolist(), strict=True)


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
    b, cells = chosen.reshape(len(chosen), -1).nonzero()
    links = {cell: divmod(cell, chosen.shape[2]) for cell in np.unique(cells).tolist()}  # shared: less garbage
    scored = zip(map(links.__getitem__, cells.tolist()), scores[chosen].tolist(), strict=True)
    return [dict(islice(scored, count)) for count in np.bincount(b, minlength=len(chosen)).tolist()]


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
