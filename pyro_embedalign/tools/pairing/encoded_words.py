"""How likely each word of some sentences is given each word of others, by a pretrained encoder's cosines."""

from collections.abc import Iterable

import numpy as np
import torch

from pyro_embedalign.pretrained.encoder import Encoder, frozen
from pyro_embedalign.system.devices import choose_device
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.tools.pairing.word_scores import Ratios

_LAYERS = 8
_SHARPNESS, _CHANCE = 14.0, 0.15  # the log ratio rises with the cosine, and is 0 at this one
_BATCH = 200  # sentences


class EncodedWords:
    """Ask for ratios from the text's start to its end, and each sentence is encoded once."""

    def __init__(self, text: Bitext, name: str, device: str) -> None:
        encoder = frozen(name, _LAYERS, str(choose_device(device))).loaded()
        self.l1, self.l2 = _Vectors(text.l1, encoder), _Vectors(text.l2, encoder)
        self.first_row = 0

    def ratios(self, rows: slice, columns: slice) -> Ratios:
        if rows.start > self.first_row:  # the columns of later rows start no earlier than these
            self.first_row = rows.start
            self.l1.forget_before(rows.start)
            self.l2.forget_before(columns.start)
        ratios = np.exp(_SHARPNESS * (self.l1.of(rows) @ self.l2.of(columns).T - _CHANCE))
        return ratios, ratios


class _Vectors:
    """Those of one side's tokens, less their language's mean."""

    def __init__(self, sentences: Sentences, encoder: Encoder) -> None:
        self.sentences, self.encoder, self.states = sentences, encoder, dict[int, np.ndarray]()
        self._encode(range(0, len(sentences), 1 + len(sentences) // _BATCH))
        self.mean = np.concatenate(list(self.states.values())).mean(0)

    def of(self, span: slice) -> np.ndarray:
        """[tokens, width], each of length 1."""
        wanted = range(span.start, span.stop)
        if not all(k in self.states for k in wanted):
            self._encode(range(span.start, min(span.stop + _BATCH, len(self.sentences))))
        vectors = np.concatenate([self.states[k] for k in wanted]) - self.mean
        return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)

    def forget_before(self, start: int) -> None:
        self.states = {k: state for k, state in self.states.items() if k >= start}

    def _encode(self, indices: Iterable[int]) -> None:
        missing = [k for k in indices if k not in self.states]
        with torch.no_grad():
            states = self.encoder([self.sentences.written(k) for k in missing])
        self.states |= {k: state.cpu().numpy() for k, state in zip(missing, states, strict=True)}
