"""Loops that numba compiles for the CPU. Each has a reference in torch, which is what other devices use."""

import numpy as np

from pyro_embedalign.system.compiling import compiled


@compiled
def forward_backward(
    emit: np.ndarray, move: np.ndarray, shift: np.ndarray, l1_lengths: np.ndarray, l2_lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """See `forward_backward.py`. `emit` and `move` are probabilities, `emit` divided by exp(`shift`)."""
    log_likelihood, links, counts = np.zeros(len(emit)), np.zeros(emit.shape), np.zeros(move.shape)
    _, words, positions = emit.shape
    states, totals = np.zeros((words + 1, positions)), np.zeros(words)
    future, arrived, weighted = np.zeros(positions), np.zeros(positions), np.zeros(positions)
    states[0, 0] = 1.0
    for b in range(len(emit)):
        # Unsigned, so that numba adds no check for a negative index, and the loops over i are vectorised.
        size, n = np.uint64(l1_lengths[b] + 1), l2_lengths[b]
        for j in range(n):
            arrived[:], total = 0.0, 0.0
            for k in range(size):
                state = states[j, k]
                for i in range(size):
                    arrived[i] += state * move[b, k, i]
            arrived[0] = 0.0
            for i in range(size):
                links[b, j, i] = arrived[i] * emit[b, j, i]
                states[j + 1, i] = links[b, j, i] + states[j, i] * move[b, i, 0] * emit[b, j, 0]
                total += states[j + 1, i]
            for i in range(size):
                states[j + 1, i] /= total
            totals[j] = total
            log_likelihood[b] += np.log(total) + shift[b, j]

        future[:] = 1.0
        for j in range(n - 1, -1, -1):
            for i in range(size):
                future[i] /= totals[j]
                links[b, j, i] *= future[i]
                weighted[i] = emit[b, j, i] * future[i]
            weighted[0] = 0.0
            for k in range(size):
                state, earlier = states[j, k], 0.0
                for i in range(size):
                    step = move[b, k, i] * weighted[i]
                    earlier += step
                    counts[b, k, i] += state * step
                stay = move[b, k, 0] * emit[b, j, 0] * future[k]  # NULL leads back to state k
                links[b, j, 0] += state * stay
                counts[b, k, 0] += state * stay
                future[k] = earlier + stay
    return log_likelihood, links, counts


@compiled
def row_adagrad(
    table: np.ndarray, squares: np.ndarray, rows: np.ndarray, order: np.ndarray, values: np.ndarray, lr: float
) -> None:
    """See `adagrad.py`. `order` sorts `rows`, so that the gradients of one row come together."""
    total = np.zeros(table.shape[1], table.dtype)
    for k in range(len(order)):
        row, value = rows[order[k]], values[order[k]]
        for d in range(len(total)):
            total[d] += value[d]
        if k + 1 == len(order) or rows[order[k + 1]] != row:
            square = 0.0
            for d in range(len(total)):
                square += total[d] * total[d]
            squares[row] += square / len(total)
            rate, vector = lr / np.sqrt(squares[row]), table[row]
            for d in range(len(total)):
                vector[d] -= rate * total[d]
                total[d] = 0


@compiled
def bag_means(table: np.ndarray, bags: np.ndarray) -> np.ndarray:
    """See `bags.py`."""
    means = np.zeros((len(bags), table.shape[1]), table.dtype)
    for k in range(len(bags)):
        mean, size = means[k], (bags[k] >= 0).sum()
        for row in bags[k, :size]:
            vector = table[row]
            for d in range(len(mean)):
                mean[d] += vector[d]
        mean /= size
    return means


@compiled
def bag_gradients(gradient: np.ndarray, bags: np.ndarray, table_size: int) -> tuple[np.ndarray, np.ndarray]:
    """The distinct rows that `bag_means` read, and their gradients."""
    slots, rows, count = np.full(table_size, -1, np.int32), np.empty(bags.size, np.int64), 0
    for row in bags.ravel():
        if row >= 0 and slots[row] < 0:
            slots[row], rows[count] = count, row
            count += 1
    values = np.zeros((count, gradient.shape[1]), gradient.dtype)
    for k in range(len(bags)):
        size = (bags[k] >= 0).sum()
        share = (gradient[k] / size).astype(gradient.dtype)
        for row in bags[k, :size]:
            value = values[slots[row]]
            for d in range(len(share)):
                value[d] += share[d]
    return rows[:count], values


def warm_up() -> None:
    """numba takes a second to set itself up at its first call."""
    bag_means(np.zeros((1, 1), np.float32), np.zeros((1, 1), np.int32))
