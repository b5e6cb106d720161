"""Adagrad with one accumulator a row. A step costs only as much as the rows that the batch read."""

from collections.abc import Iterable

from torch import Tensor

_INITIAL_SQUARE = 0.01  # a rare word's first, tiny gradient must not move it as far as a large one would


class RowAdagrad:
    """Trains tables whose gradients are sparse."""

    def __init__(self, tables: Iterable[Tensor], lr: float) -> None:
        self.lr = lr
        self.tables = [(table, table.new_full((len(table),), _INITIAL_SQUARE)) for table in tables]

    def step(self) -> None:
        for table, squares in self.tables:
            if table.grad is not None:
                update = compiled if table.device.type == "cpu" else reference
                update(table.detach(), squares, table.grad, self.lr)


def reference(table: Tensor, squares: Tensor, gradient: Tensor, lr: float) -> None:
    gradient = gradient.coalesce()
    rows, values = gradient.indices()[0], gradient.values()
    squares.index_add_(0, rows, values.square().mean(1))
    table.index_add_(0, rows, values * (-lr * squares[rows].rsqrt())[:, None])


def compiled(table: Tensor, squares: Tensor, gradient: Tensor, lr: float) -> None:
    """As `reference`, in one pass."""
    from pyro_embedalign import kernels  # numba is slow to import, and only this path needs it

    rows = gradient._indices()[0].numpy()
    kernels.row_adagrad(
        table.numpy(), squares.numpy(), rows, rows.argsort(), gradient._values().contiguous().numpy(), lr
    )
