"""From a trained model to links."""

import copy
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import NamedTuple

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
_PRECISIONS = torch.float32, torch.float64
_BATCH_SIZES = {"cpu": 192, "cuda": 1024}


class Decoded(NamedTuple):
    alignment: Alignment
    is_close: bool  # one of its probabilities is so near the threshold that rounding could change a link


class LinkFinder:
    """A snapshot of each member's directions, for finding links. Make a new one if they train further.

    Rounding depends on a batch's shape, and a pair must get the same links in any company, so it works in double
    precision. Unless the scores must be exact too, it does so only for the pairs with a close call.
    """

    def __init__(self, forwards: Sequence[EmbedAlign], reverses: Sequence[EmbedAlign], shortlist: int | None) -> None:
        self.forwards = {dtype: [_copy_in(dtype, member, shortlist) for member in forwards] for dtype in _PRECISIONS}
        self.reverses = {dtype: [_copy_in(dtype, member, shortlist) for member in reverses] for dtype in _PRECISIONS}
        self.has_reverse = bool(reverses)
        self.device = next(forwards[0].parameters()).device
        # Pyro's handler stack is global, so a model that calls `pyro.param` runs in one thread.
        self.takes_threads = self.device.type == "cpu" and not forwards[0].params.constraints
        # A model is nearly certain, so an ensemble votes, and a link that half of it votes for is more often right.
        self.threshold = 0.5 if len(forwards) < 3 else 0.4

    def __call__(self, bitext: Bitext, config: DecodeConfig, threads: int, exact: bool = True) -> Iterator[Alignment]:
        """Yields an alignment for every pair, in order. The model's vocabularies have encoded `bitext`."""
        by_threshold = config.method == "posterior"
        known = known_pairs(bitext) if by_threshold else {}
        complete = bitext.complete
        for start in range(0, len(bitext), _WINDOW):
            window = np.arange(start, min(start + _WINDOW, len(bitext)))
            found = self._settle(bitext, window[complete[window]], config, threads, quick=by_threshold and not exact)
            for k in window.tolist():
                if k not in found:
                    yield Alignment({}, 0.0 if self.has_reverse else None)
                elif k in known:  # a direction can give a word only one of its known links
                    yield _with_sure(found[k].alignment, known[k].sure)
                else:
                    yield found[k].alignment

    def _settle(
        self, bitext: Bitext, pairs: np.ndarray, config: DecodeConfig, threads: int, quick: bool
    ) -> dict[int, Decoded]:
        if not quick:
            return self._decode(bitext, pairs, config, threads, torch.float64)
        found = self._decode(bitext, pairs, config, threads, torch.float32)
        close = np.array([k for k, decoded in found.items() if decoded.is_close], int)
        return found | self._decode(bitext, close, config, threads, torch.float64)

    def _decode(
        self, bitext: Bitext, pairs: np.ndarray, config: DecodeConfig, threads: int, dtype: torch.dtype
    ) -> dict[int, Decoded]:
        batches = pair_batches(bitext, pairs, _BATCH_SIZES[self.device.type])
        decode = partial(self._decode_batch, bitext, config=config, dtype=dtype)
        # A batch to each core keeps them busier than all cores on each small product.
        with using_threads(1), ThreadPoolExecutor(threads) as pool:
            each = pool.map if self.takes_threads and len(batches) > 1 else map
            results = list(each(decode, batches))
        found: dict[int, Decoded] = {}
        for batch, decoded in zip(batches, results, strict=True):
            found.update(zip(batch.tolist(), decoded, strict=True))
        return found

    @torch.no_grad()
    def _decode_batch(
        self, bitext: Bitext, pairs: np.ndarray, config: DecodeConfig, dtype: torch.dtype
    ) -> list[Decoded]:
        batch = Batch.of(bitext, pairs, self.device)
        assert batch.l2 is not None
        posteriors = [_pooled([member.links(batch) for member in self.forwards[dtype]])]
        if self.has_reverse:
            posteriors.append(_pooled([member.links(batch.flipped()) for member in self.reverses[dtype]]))
        real = batch.l1.mask[:, :, None] & batch.l2.mask[:, None, :]
        grids = torch.stack(_as_grids([posterior.marginals for posterior in posteriors])) * real
        scores = grids.mean(0).float().cpu().numpy()

        threshold = config.threshold or self.threshold
        if config.method == "posterior":
            links = _links_of(scores > threshold, scores)
        else:
            links = _joined_paths(posteriors, real, scores, config.method)
        # Two directions seldom agree on a link between sentences that do not translate each other.
        agreed = 2 * grids.prod(0).sum((1, 2)) / (batch.l1.mask.sum(1) + batch.l2.mask.sum(1))
        shares = agreed.tolist() if self.has_reverse else [None] * len(links)
        close = (abs(scores - threshold) < _CLOSE * threshold).any((1, 2))
        return list(map(Decoded, map(Alignment, links, shares), close.tolist()))


def _with_sure(alignment: Alignment, links: Iterable[Link]) -> Alignment:
    return replace(alignment, scores=alignment.scores | dict.fromkeys(links, 1.0))


def _joined_paths(
    posteriors: list[LinkPosterior], real: Tensor, scores: np.ndarray, method: str
) -> list[dict[Link, float]]:
    """Each direction's best path, symmetrised. real, scores: [batch, m, n]."""
    paths = [F.one_hot(posterior.best_path, posterior.marginals.shape[2]).bool() for posterior in posteriors]
    found = [_links_of((grid & real).cpu().numpy(), scores) for grid in _as_grids(paths)]
    return [
        {link: grid.item(link) for link in symmetrize(forward, reverse, method)}
        for forward, reverse, grid in zip(found[0], found[-1], scores, strict=True)
    ]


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
