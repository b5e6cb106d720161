"""The corrector's network. It is written once, and runs on numpy arrays here and on torch's in `learning.py`."""

from collections.abc import Mapping
from itertools import count, takewhile
from typing import Any

import numpy as np

from pyro_embedalign.corrector.graph import LINK_FEATURES, WORD_FEATURES, Graph, word_maxima
from pyro_embedalign.system.compiling import compiled

Array = Any  # numpy's or torch's
Weights = Mapping[str, Array]

_MESSAGE = 8  # the size of what a link tells those around it


def shapes(width: int, blocks: int) -> dict[str, tuple[int, ...]]:
    square, double, bias = (width, width), (width, 2 * width), (width,)
    found = {"word": (WORD_FEATURES, width), "frequent": (1, width), "word.bias": bias}
    found |= {"link": (LINK_FEATURES, width), "ends": double, "link.bias": bias}
    for k in range(blocks):
        found |= {f"{k}.word": square, f"{k}.beside": double, f"{k}.word.bias": bias}
        found |= {f"{k}.link": square, f"{k}.ends": double, f"{k}.link.bias": bias}
        found |= {f"{k}.message": (width, _MESSAGE), f"{k}.around": (8 * _MESSAGE, width)}
    return found | {"out": (width, 1), "direct": (LINK_FEATURES, 1), "out.bias": (1,)}


def logits(weights: Weights, graph: Graph, ops: Any, style: Array | None = None) -> Array:
    """[links]. `ops` is `NumpyOps` or its like for torch. `style`, [links, width], says who made the gold links."""

    def times(name: str, inputs: Array) -> Array:
        return ops.product(inputs, weights[name])

    words = ops.activate(times("word", graph.words), weights["word.bias"], weights["frequent"], graph.frequent[:, None])
    links = times("link", graph.links) if style is None else times("link", graph.links) + style
    links = ops.activate(links, weights["link.bias"], times("ends", words), graph.ends)
    for k in takewhile(lambda k: f"{k}.word" in weights, count()):
        # A word takes in its own links, and then the words on either side.
        words = ops.add_maxima(words, links, graph.ends)
        beside = times(f"{k}.beside", words)
        words = ops.activate(times(f"{k}.word", words), weights[f"{k}.word.bias"], beside, graph.beside)
        # A link takes in the links around it, and its two words.
        messages = ops.side_by_side(times(f"{k}.message", links), graph.around)
        change = times(f"{k}.link", links) + times(f"{k}.around", messages)
        links = links + ops.activate(change, weights[f"{k}.link.bias"], times(f"{k}.ends", words), graph.ends)
    return (times("out", links) + times("direct", graph.links) + weights["out.bias"])[:, 0]


class NumpyOps:
    @staticmethod
    def product(inputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Not by BLAS, which rounds a row by its place in the matrix. A pair must get the same scores in any batch."""
        found = np.zeros((len(inputs), weights.shape[1]), np.float32)
        _add_product(found, np.ascontiguousarray(inputs), np.array(weights))
        return found

    @staticmethod
    def activate(values: np.ndarray, bias: np.ndarray, table: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """The ReLU of `values` [rows, width], plus `bias`, plus part k of the row of `table` at each `indices[:, k]`.

        table: [any, parts * width]. indices: [rows, parts], where -1 adds nothing. It overwrites `values`.
        """
        _activate(values, np.array(bias), np.require(table, requirements=["C", "W"]), np.ascontiguousarray(indices))
        return values

    @staticmethod
    def side_by_side(table: np.ndarray, indices: np.ndarray) -> np.ndarray:
        """[rows, parts * width]: the rows of `table` at `indices` [rows, parts], with zeros for -1."""
        with_zeros = np.concatenate([table, np.zeros((1, table.shape[1]), np.float32)])
        return with_zeros.take(indices, 0).reshape(len(indices), indices.shape[1] * table.shape[1])

    @staticmethod
    def add_maxima(words: np.ndarray, links: np.ndarray, ends: np.ndarray) -> np.ndarray:
        return words + word_maxima(links, ends, len(words))


@compiled
def _add_product(found: np.ndarray, inputs: np.ndarray, weights: np.ndarray) -> None:
    size, width = len(weights), np.uint64(weights.shape[1])
    for row in range(len(inputs)):
        for start in range(0, size - 7, 8):  # eight terms at a time, so that the sum is seldom stored
            for d in range(width):
                total = found[row, d]
                for step in range(8):
                    total += inputs[row, np.uint64(start + step)] * weights[np.uint64(start + step), d]
                found[row, d] = total
        for k in range(size - size % 8, size):
            for d in range(width):
                found[row, d] += inputs[row, k] * weights[k, d]


@compiled
def _activate(values: np.ndarray, bias: np.ndarray, table: np.ndarray, indices: np.ndarray) -> None:
    width = np.uint64(len(bias))
    for row in range(len(values)):
        for part in range(indices.shape[1]):
            if indices[row, part] >= 0:
                source, start = np.uint64(indices[row, part]), np.uint64(part) * width
                for d in range(width):
                    values[row, d] += table[source, start + d]
        for d in range(width):
            values[row, d] = max(values[row, d] + bias[d], np.float32(0))
