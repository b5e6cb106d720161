"""The links that each pair of a small training text added to the counts, found again by the pair's words."""

import hashlib
from dataclasses import dataclass

import numpy as np

from pyro_embedalign.counts.links import Links, OwnLinks
from pyro_embedalign.text.bitext import Bitext


@dataclass(frozen=True)
class Memory:
    """keys: [pairs], sorted. Pair k of `links` is the one with `keys[k]`."""

    keys: np.ndarray
    links: OwnLinks

    @classmethod
    def empty(cls) -> "Memory":
        return cls(np.zeros(0, np.uint64), OwnLinks.empty(np.zeros(0, np.int64)))

    @classmethod
    def of(cls, bitext: Bitext, pairs: np.ndarray, links: OwnLinks) -> "Memory":
        """Of a pair that the text repeats, the first."""
        keys, first = np.unique(_keys(bitext, pairs), return_index=True)
        return cls(keys, links.compacted(pairs[first]))

    def updated(self, bitext: Bitext, pairs: np.ndarray, links: Links) -> "Memory":
        """With these `links` for `pairs`, whether or not it had any for them."""
        new = OwnLinks.empty(np.bincount(links.pair, minlength=len(pairs)))
        new.replace(np.arange(len(pairs)), links)
        starts = np.concatenate([new.starts[:-1], len(new.slots) + self.links.starts])
        both = OwnLinks(np.concatenate([new.slots, self.links.slots]), starts)
        keys, first = np.unique(np.concatenate([_keys(bitext, pairs), self.keys]), return_index=True)
        return Memory(keys, both.compacted(first))

    def places(self, bitext: Bitext, pairs: np.ndarray) -> np.ndarray:
        """Each pair's number in `links`, or -1."""
        if not len(self.keys):
            return np.full(len(pairs), -1)
        keys = _keys(bitext, pairs)
        places = np.searchsorted(self.keys[:-1], keys)
        return np.where(self.keys[places] == keys, places, -1)

    def recall(self, bitext: Bitext, pairs: np.ndarray) -> Links:
        return self.links.of(self.places(bitext, pairs))


def _keys(bitext: Bitext, pairs: np.ndarray) -> np.ndarray:
    """From the words as strings, whose numbers change when a model is trained further."""
    digests = []
    for k in pairs.tolist():
        lengths = bitext.l1.lengths[k], bitext.l2.lengths[k]
        words = [side.words[word] for side in (bitext.l1, bitext.l2) for word in side.ids(k).tolist()]
        text = "{} {} {}".format(*lengths, " ".join(words))
        digests.append(hashlib.blake2b(text.encode(errors="surrogatepass"), digest_size=8).digest())
    return np.frombuffer(b"".join(digests), "<u8")
