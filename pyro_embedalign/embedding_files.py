"""Writing embeddings: tokens in context as NumPy's .npz, and words as word2vec text."""

import tempfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from pyro_embedalign.embeddings import Embedding, WordTypes
from pyro_embedalign.text.lines import new_file


def write_npz(path: Path, embeddings: Iterable[Embedding], dim: int) -> None:
    """Sentence k has the rows `offsets[k] : offsets[k + 1]` of `mean` and `scale`, which wait on disk until the end."""
    with new_file(path) as file, tempfile.TemporaryFile(dir=path.parent) as rows:
        lengths = [0]
        for embedding in embeddings:
            rows.write(np.stack([embedding.mean, embedding.scale], 1).astype(np.float32).tobytes())
            lengths.append(len(embedding.tokens))
        rows.flush()
        shape = sum(lengths), 2, dim
        both = np.memmap(rows, np.float32, "r", shape=shape) if shape[0] else np.zeros(shape, np.float32)
        np.savez(file.buffer, mean=both[:, 0], scale=both[:, 1], offsets=np.cumsum(lengths))


def write_word2vec(path: Path, types: WordTypes) -> None:
    with new_file(path) as file:
        print(*types.vectors.shape, file=file)
        for word, vector in zip(types.words, types.vectors, strict=True):
            print(word, *(f"{number:.6g}" for number in vector.tolist()), file=file)
