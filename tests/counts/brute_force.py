"""Sums over every alignment of one pair. Position 0 is NULL."""

import itertools

import numpy as np


def hmm_prior(path, moves, ends):
    """moves: [1 + m, 1 + m], from the last linked position to NULL or a word. ends: [1 + m]."""
    last, probability = 0, 1.0
    for i in path:
        probability, last = probability * float(moves[last, i]), i or last
    return probability * float(ends[last])


def marginals(weigh, m, n):
    """P(a_j = i) as [n, 1 + m], where an alignment's probability is in proportion to `weigh` of it."""
    found = np.zeros((n, 1 + m))
    for path in itertools.product(range(1 + m), repeat=n):
        found[range(n), path] += weigh(path)
    return found / found.sum(1, keepdims=True)


def emitted(path, emissions):
    return np.prod([float(emissions[j, i]) for j, i in enumerate(path)])


def hmm_marginals(emissions, moves, ends):
    """emissions: [n, 1 + m]."""
    m, n = len(moves) - 1, len(emissions)
    return marginals(lambda path: hmm_prior(path, moves, ends) * emitted(path, emissions), m, n)


def by_rows(moves, null):
    """The `moves` and `ends` above, from one pair's moves as `counts.hmm` lays them out."""
    return np.column_stack([np.full(len(moves), null), moves[1:].T]), moves[0]
