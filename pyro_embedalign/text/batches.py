"""Which pairs go together. Pairs of like length share a batch, so that little of it is padding."""

import numpy as np

# The HMM holds length² numbers for each pair, so long pairs come in smaller batches.
MAX_CELLS = 1_000_000


def by_length(indices: np.ndarray, lengths: np.ndarray, size: int) -> list[np.ndarray]:
    """Cuts `indices` into batches of at most `size`, shortest first. `lengths[k]` belongs to `indices[k]`."""
    order = np.argsort(lengths, kind="stable")
    batches, start = [], 0
    while start < len(order):
        cells = lengths[order[start : start + size]].astype(np.int64) ** 2
        end = start + max(1, int(np.count_nonzero(cells * np.arange(1, len(cells) + 1) <= MAX_CELLS)))
        batches.append(indices[order[start:end]])
        start = end
    return batches


def shuffled(indices: np.ndarray, lengths: np.ndarray, size: int, rng: np.random.Generator) -> list[np.ndarray]:
    """One epoch. The number of batches does not depend on `rng`."""
    order = rng.permutation(len(indices))
    batches = by_length(indices[order], lengths[order], size)
    return [batches[k] for k in rng.permutation(len(batches))]
