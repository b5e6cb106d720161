"""Which pairs go together. A batch has one set of languages, and like lengths so that little of it is padding."""

import numpy as np

from pyro_embedalign.text.bitext import Bitext

# The HMM holds length² numbers for each pair, so long pairs come in smaller batches.
MAX_CELLS = 1_000_000
CACHED_CELLS = 150_000  # for compiled loops, which gain nothing from a batch that is too large for the cache


def by_length(indices: np.ndarray, lengths: np.ndarray, size: int, max_cells: int = MAX_CELLS) -> list[np.ndarray]:
    """Cuts `indices` into batches of at most `size`, shortest first. `lengths[k]` belongs to `indices[k]`."""
    order = np.argsort(lengths, kind="stable")
    batches, start = [], 0
    while start < len(order):
        cells = lengths[order[start : start + size]].astype(np.int64) ** 2
        end = start + max(1, int(np.count_nonzero(cells * np.arange(1, len(cells) + 1) <= max_cells)))
        batches.append(indices[order[start:end]])
        start = end
    return batches


def pair_batches(
    bitext: Bitext, indices: np.ndarray, size: int, rng: np.random.Generator | None = None, max_cells: int = MAX_CELLS
) -> list[np.ndarray]:
    """Batches of the pairs at `indices`, shuffled if there is an `rng`. Their number does not depend on it."""
    m, n = bitext.l1.lengths[indices], bitext.longest_translation[indices]
    # Among pairs with the same longer side, the shorter sides match too. Noise varies the batches between epochs.
    order = np.argsort(m - n + (3 * rng.random(len(m)) if rng else 0), kind="stable")
    languages = bitext.languages[indices[order]]
    groups = (order[languages == some] for some in np.unique(languages))
    batches = [
        batch for group in groups for batch in by_length(indices[group], np.maximum(m, n)[group], size, max_cells)
    ]
    return [batches[k] for k in rng.permutation(len(batches))] if rng else batches
