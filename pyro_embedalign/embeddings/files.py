"""Writing embeddings: tokens in context as NumPy's .npz, and words as word2vec text."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from pyro_embedalign.embeddings.results import Embedding, WordTypes
from pyro_embedalign.text.lines import new_file


def write_npz(path: Path, embeddings: Iterable[Embedding], dim: int) -> None:
    """Writes each token's Gaussian. Sentence k has the rows `offsets[k] : offsets[k + 1]` of `mean` and `scale`."""
    parts = (np.stack([embedding.mean, embedding.scale], 1) for embedding in embeddings)
    with new_file(path) as file, _concatenate_on_disk(parts, (2, dim), path.parent) as (both, offsets):
        np.savez(file.buffer, mean=both[:, 0], scale=both[:, 1], offsets=offsets)


def write_sentences(path: Path, chunks: Iterable[np.ndarray], dim: int) -> None:
    """Writes one vector for each sentence. Sentence k is row k of `mean`."""
    with new_file(path) as file, _concatenate_on_disk(chunks, (dim,), path.parent) as (mean, _):
        np.savez(file.buffer, mean=mean)


def write_word2vec(path: Path, types: WordTypes) -> None:
    """Writes word2vec's text format.

    A space ends a word there, so one inside a raw token such as `{{ limit }}` becomes a no-break space.
    """
    with new_file(path) as file:
        print(*types.vectors.shape, file=file)
        for word, vector in zip(types.words, types.vectors, strict=True):
            print(word.replace(" ", "\xa0"), *(f"{number:.6g}" for number in vector.tolist()), file=file)


@contextmanager
def _concatenate_on_disk(
    parts: Iterable[np.ndarray], row_shape: tuple[int, ...], folder: Path
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Concatenates arrays in a temporary file, to save memory. Yields the rows, and each part's offset in them."""
    with tempfile.TemporaryFile(dir=folder) as file:
        lengths = [0]
        for part in parts:
            file.write(part.astype(np.float32).tobytes())
            lengths.append(len(part))
        file.flush()
        shape = sum(lengths), *row_shape
        rows = np.memmap(file, np.float32, "r", shape=shape) if shape[0] else np.zeros(shape, np.float32)
        yield rows, np.cumsum(lengths)
