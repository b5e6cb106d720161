"""IBM models 1 and 2 (Brown et al., 1993), by EM over all the pairs of one shape at once."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from pyro_embedalign.config.schema import Config
from pyro_embedalign.corpora.loading import Corpus
from pyro_embedalign.errors import require
from pyro_embedalign.evaluation.baselines import Baseline
from pyro_embedalign.links.files import Link, format_links
from pyro_embedalign.links.scores import score
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabulary
from pyro_embedalign.training.schedules import trainable

_MIN_PROBABILITY = 1e-12  # the least probability, so that two words that never occurred together can still be linked
_SHIFT = 32  # a key is (1 + the L1 id) << _SHIFT | the L2 id, where NULL's id is -1

Shape = tuple[int, int]  # m, n


class IBM(Baseline):
    """Model 1 for `model1_iterations`, and then for `model2_iterations` also a table P(a_j = i | j, m, n)."""

    def __init__(self, model1_iterations: int = 5, model2_iterations: int = 0) -> None:
        require(
            model1_iterations > 0 and model2_iterations >= 0, "an IBM model needs at least one iteration of model 1"
        )
        self.model1_iterations, self.model2_iterations = model1_iterations, model2_iterations
        self.positions: dict[Shape, np.ndarray] = {}  # each [n, 1 + m]

    def run(self, config: Config, corpus: Corpus, folder: Path) -> dict[str, Any]:
        self.fit(corpus.train, trainable(corpus.train, config.trainer))
        metrics = {}
        for name, gold in corpus.gold.items():
            links = self.align(gold.bitext)
            (folder / f"{name}.links").write_text("".join(format_links(pair) + "\n" for pair in links), newline="\n")
            metrics[name] = score(gold.links, links)
        return metrics

    def fit(self, bitext: Bitext, chosen: np.ndarray) -> None:
        """Trains on the pairs where the mask `chosen` is true. `translations[k]` is then P(y | x) for `keys[k]`."""
        self.l1, self.l2 = (Vocabulary.from_sentences(side, chosen, len(side.words)) for side in (bitext.l1, bitext.l2))
        # Duplicates are removed within each shape first, which avoids one sort of all the corpus's word pairs.
        distinct = {shape: _unique_with_inverse(keys) for shape, _, keys in self._keys_by_shape(bitext, chosen)}
        self.keys = np.sort(np.concatenate([keys for keys, _ in distinct.values()]))
        self.keys = self.keys[np.diff(self.keys, prepend=-1) > 0]  # np.unique hashes, which is far slower here
        cells = {shape: self.keys.searchsorted(keys).astype(np.int32)[at] for shape, (keys, at) in distinct.items()}
        del distinct

        x, self.translations = self.keys >> _SHIFT, np.full(len(self.keys), 1 / len(self.l2))
        for iteration in range(self.model1_iterations + self.model2_iterations):
            counts = np.zeros(len(self.keys))
            for shape, at in cells.items():
                links = self.translations[at] * self.positions.get(shape, 1.0)
                links /= links.sum(-1, keepdims=True)
                np.add.at(counts, at.ravel(), links.ravel())
                if iteration >= self.model1_iterations:
                    self.positions[shape] = np.maximum(links.mean(0), _MIN_PROBABILITY)
            self.translations = np.maximum(counts / np.bincount(x, counts)[x], _MIN_PROBABILITY)

    def align(self, bitext: Bitext) -> list[list[Link]]:
        """Each L2 word's most probable link, unless that is to NULL."""
        links: list[list[Link]] = [[] for _ in range(len(bitext))]
        for shape, pairs, keys in self._keys_by_shape(bitext, bitext.complete):
            at = self.keys.searchsorted(keys).clip(max=len(self.keys) - 1)
            joint = np.where(self.keys[at] == keys, self.translations[at], _MIN_PROBABILITY) * self.positions.get(
                shape, 1.0
            )
            for k, path in zip(pairs, joint.argmax(-1).tolist(), strict=True):
                links[k] = [(i - 1, j) for j, i in enumerate(path) if i]
        return links

    def _keys_by_shape(self, bitext: Bitext, chosen: np.ndarray) -> Iterator[tuple[Shape, np.ndarray, np.ndarray]]:
        """Yields each shape (m, n), the indices of its sentence pairs, and their word pairs' keys [pairs, n, 1 + m]."""
        l1, l2, indices = self.l1.encode(bitext.l1), self.l2.encode(bitext.l2), chosen.nonzero()[0]
        shapes = l1.lengths[indices] << _SHIFT | l2.lengths[indices]
        order = shapes.argsort(kind="stable")
        for pairs in np.split(indices[order], np.diff(shapes[order]).nonzero()[0] + 1) if len(indices) else ():
            m, n = int(l1.lengths[pairs[0]]), int(l2.lengths[pairs[0]])
            x = np.pad(l1.padded(pairs, m).astype(np.int64) + 1, ((0, 0), (1, 0)))
            yield (m, n), pairs, x[:, None, :] << _SHIFT | l2.padded(pairs, n)[:, :, None]


def _unique_with_inverse(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct keys, sorted, and the index of each of `keys` among them."""
    distinct, at = np.unique(keys, return_inverse=True)
    return distinct, at.astype(np.int32).reshape(keys.shape)
