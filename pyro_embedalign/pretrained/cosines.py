"""How near each word of a sentence is to each word of its translation, in an encoder's states."""

import hashlib
import json
from collections.abc import Iterator, Sequence

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pyro_embedalign.pretrained.encoder import MAX_CACHE_BYTES, FrozenEncoder, Pieces
from pyro_embedalign.system.processes import ForkSafeLock

_TOKENS_AT_ONCE = 30_000  # enough for batches of like lengths, and few enough for their states to be small
_CENTRE_PRIOR = 3  # pieces of no direction, so that a short sentence is not centred down to nothing
_ENCODING = ForkSafeLock()  # one call keeps every core busy

Tokens = tuple[Sequence[str], Sequence[str]]  # of one pair


class Cosines:
    """Remembers the pairs that it was told to `keep`, so that a run encodes its text once."""

    def __init__(self, encoder: FrozenEncoder, layers: Sequence[int]) -> None:
        self.encoder, self.layers = encoder, layers
        self.kept: dict[bytes, np.ndarray] = {}
        self.size = 0

    def __call__(self, pairs: Sequence[Tokens], keep: bool = False) -> list[np.ndarray]:
        """[m, n] for each pair."""
        keys = list(map(_key, pairs))
        missing = {key: pair for key, pair in zip(keys, pairs, strict=True) if key not in self.kept}
        fresh = dict(zip(missing, self._computed(list(missing.values())), strict=True))
        if keep and not self.is_full:
            self.kept |= fresh
            self.size += sum(grid.nbytes for grid in fresh.values())
        return [fresh[key] if key in fresh else self.kept[key] for key in keys]

    @property
    def is_full(self) -> bool:
        return self.size >= MAX_CACHE_BYTES

    def crossed(self, pairs: Sequence[Tokens]) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Those of the pairs, which it keeps, and those of each L1 sentence with the L2 sentence before its own."""
        x, y = self._encoded(pairs)
        own = list(map(word_cosines, x, y))
        self.kept |= dict(zip(map(_key, pairs), own, strict=True))
        return own, list(map(word_cosines, x[1:], y[:-1]))

    def _computed(self, pairs: Sequence[Tokens]) -> Iterator[np.ndarray]:
        start = tokens = 0
        for stop, (x, y) in enumerate(pairs, 1):
            tokens += len(x) + len(y)
            if tokens >= _TOKENS_AT_ONCE or stop == len(pairs):
                yield from map(word_cosines, *self._encoded(pairs[start:stop]))
                start, tokens = stop, 0

    @torch.no_grad()
    def _encoded(self, pairs: Sequence[Tokens]) -> tuple[list[Pieces], list[Pieces]]:
        encoder = self.encoder.loaded()
        with _ENCODING.taken():
            found = encoder.pieces([sentence for pair in pairs for sentence in pair], self.layers)
        found = [Pieces(_directions(states), sizes) for states, sizes in found]
        return found[::2], found[1::2]

    def __reduce__(self) -> tuple:
        return Cosines, (self.encoder, self.layers)


def word_cosines(x: Pieces, y: Pieces) -> np.ndarray:
    """[m, n], from unit vectors. Half is the two words' closest pieces, and half each piece's best match on average."""
    pieces = (x.states @ y.states.mT).mean(0).cpu().numpy()
    x_starts, y_starts = x.sizes.cumsum() - x.sizes, y.sizes.cumsum() - y.sizes
    best_in_x, best_in_y = np.maximum.reduceat(pieces, x_starts, 0), np.maximum.reduceat(pieces, y_starts, 1)
    closest = np.maximum.reduceat(best_in_x, y_starts, 1)
    y_matched = np.add.reduceat(best_in_x, y_starts, 1) / y.sizes
    x_matched = np.add.reduceat(best_in_y, x_starts, 0) / x.sizes[:, None]
    return (closest / 2 + (x_matched + y_matched) / 4).astype(np.float32)


def _directions(states: Tensor) -> Tensor:
    """Unit vectors, without what all pieces of the sentence share: its language and its topic."""
    centre = states.sum(1, keepdim=True) / (states.shape[1] + _CENTRE_PRIOR)
    return F.normalize(states - centre, dim=-1)


def _key(pair: Tokens) -> bytes:
    return hashlib.blake2b(json.dumps(pair).encode(), digest_size=16).digest()
