"""Adagrad with one accumulator a row. On a CPU, a step costs only as much as the rows that the batch read."""

from collections.abc import Mapping

import numpy as np
from torch import Tensor

from pyro_embedalign.system import private_names
from pyro_embedalign.system.compiling import compiled

_INITIAL_SQUARE = 0.01  # a rare word's first, tiny gradient must not move it as far as a large one would


class RowAdagrad:
    """Trains named tables. `squares` holds each one's accumulators."""

    def __init__(self, tables: Mapping[str, Tensor], lr: float) -> None:
        self.tables, self.lr = tables, lr
        self.squares = {name: table.new_full((len(table),), _INITIAL_SQUARE) for name, table in tables.items()}

    def step(self) -> None:
        for name, table in self.tables.items():
            if table.grad is not None:
                update = fast if table.grad.is_sparse else reference
                update(table.detach(), self.squares[name], table.grad, self.lr)


def reference(table: Tensor, squares: Tensor, gradient: Tensor, lr: float) -> None:
    """Over every row, which a GPU does faster than it could pick out those with a gradient."""
    gradient = gradient.to_dense()
    squares += gradient.square().mean(1)
    table.addcmul_(gradient, squares.rsqrt()[:, None], value=-lr)


def fast(table: Tensor, squares: Tensor, gradient: Tensor, lr: float) -> None:
    """As `reference`, for a sparse gradient on the CPU."""
    rows, values = (part.contiguous().numpy() for part in private_names.rows_and_values(gradient))
    _kernel(table.numpy(), squares.numpy(), rows, rows.argsort(), values, lr)


@compiled
def _kernel(
    table: np.ndarray, squares: np.ndarray, rows: np.ndarray, order: np.ndarray, values: np.ndarray, lr: float
) -> None:
    """`order` sorts `rows`, so that the gradients of one row come together."""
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
