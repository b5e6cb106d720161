"""q(z | x) from a pretrained encoder."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pyro_embedalign.batch import Words
from pyro_embedalign.errors import require
from pyro_embedalign.guides import Guide
from pyro_embedalign.pretrained.encoder import Encoder, FrozenEncoder, frozen, read_config
from pyro_embedalign.text.bitext import Bitext, Hint
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.vectors import WordVectors

# Chosen on the XL-WA dev sets.
_SHARPNESS = 30  # multiplies a cosine
_NULL = 0.15  # the belief in a link to NULL
_FLOOR = 1e-3  # so that the model can overrule the encoder


@dataclass(frozen=True)
class Similarity:
    """Favours a link whose two words, each in its context, are nearer to each other than to the other words.

    An output vector is the same in every context, and a word that training never saw has none. This has neither limit.
    """

    encoder: FrozenEncoder = field(repr=False)
    weight: float

    def add(self, grids: np.ndarray, l1: Sentences, l2: Sentences, indices: np.ndarray) -> None:
        sides = (self.encoder([side.written(k) for k in indices]) for side in (l1, l2))
        for grid, x, y in zip(grids, *sides, strict=True):
            logits = _SHARPNESS * F.normalize(torch.from_numpy(x)) @ F.normalize(torch.from_numpy(y)).T
            belief = F.pad((logits.softmax(0) + logits.softmax(1)) / 2, (1, 0, 1, 0), value=_NULL)
            grid[: 1 + len(x), : 1 + len(y)] += self.weight * (belief + _FLOOR).log().numpy()


_SAMPLE = 4_000  # pairs that the starting point is estimated from


class ReadsEncoder(Guide):
    """A guide that reads the first `layers` layers of the encoder `name`, which is not saved with the model."""

    name: str
    layers: int
    _frozen: FrozenEncoder | None = None
    _expected: str | None = None  # the revision, in a copy that has not yet used its encoder

    @property
    def frozen_encoder(self) -> FrozenEncoder | None:
        return self.frozen

    @property
    def frozen(self) -> FrozenEncoder:
        key = self.name, self.layers, str(self.null.device)
        if not self._frozen or self._frozen.key != key:  # the guide may have moved to another device
            self._frozen = frozen(*key, self._revision)
        return self._frozen

    @property
    def _revision(self) -> str | None:
        return self._frozen.expected if self._frozen else self._expected

    def __getstate__(self) -> dict[str, Any]:
        """Without the frozen encoder's results, which can be gigabytes."""
        return super().__getstate__() | {"_frozen": None, "_expected": self._revision}

    def word_means(self, sentences: Sentences, indices: np.ndarray) -> tuple[Tensor, Tensor]:
        """The ids [k] of the words of some sentences, and their states averaged over contexts [k, width]."""
        states = torch.from_numpy(np.concatenate(self.frozen([sentences.written(k) for k in indices])))
        tokens = torch.from_numpy(np.concatenate([sentences.ids(k) for k in indices])).long()
        ids, rows, counts = tokens.unique(return_inverse=True, return_counts=True)
        return ids, states.new_zeros(len(ids), states.shape[1]).index_add_(0, rows, states) / counts[:, None]


class PretrainedGuide(ReadsEncoder):
    """A word's own vector, plus a projection of its state in the encoder `name`.

    tune: the encoder trains too, at this share of `trainer.lr`. At 0 it is frozen, and is not saved with the model.
    multilingual: it knows L2 as well, so the L2 output vectors start from it.
    similarity: the weight of its `Similarity` hint, if it is multilingual.
    """

    reads_only_ids = False

    def __init__(
        self,
        vectors: WordVectors,
        dim: int,
        name: str = "google-bert/bert-base-multilingual-cased",
        layers: int = 8,
        tune: float = 0.0,
        multilingual: bool = True,
        similarity: float = 2.0,
        dropout: float = 0.3,
        gain: float = 3.0,
    ) -> None:
        require(min(tune, similarity) >= 0 and 0 <= dropout < 1, "guide.tune, similarity or dropout is out of range")
        require(layers >= 0, "guide.layers cannot be negative")
        super().__init__(vectors, dim, vectors.dim)
        self.name, self.layers, self.multilingual, self.dropout = name, layers, multilingual, dropout
        self.similarity, self.gain = similarity * multilingual, gain
        self.projection = nn.Linear(read_config(name).hidden_size, vectors.dim)
        self.tuned = Encoder(name, layers) if tune else None
        self.lr_scales = {"tuned": tune, "projection": 0.1}
        for table in self.tuned.modules() if self.tuned else ():
            if isinstance(table, nn.Embedding):  # most of its weights, and few of them would ever be read
                table.requires_grad_(False)
        if vectors.dim == dim:
            self.loc = nn.Identity()
        self.scale.reset_parameters()
        nn.init.constant_(self.scale.bias, -2.0)  # z starts close to its mean

    @property
    def frozen_encoder(self) -> FrozenEncoder | None:
        return self.frozen if self.similarity or not self.tuned else None

    def look_up(self, x: Words) -> Tensor:
        assert x.written
        states = self.tuned(x.written()) if self.tuned else list(map(torch.from_numpy, self.frozen(x.written())))
        padded = nn.utils.rnn.pad_sequence(states, batch_first=True).to(self.null)
        return super().look_up(x) + self.projection(padded)

    def encode(self, inputs: Tensor, mask: Tensor) -> Tensor:
        return F.dropout(inputs, self.dropout, self.training)

    def hints(self) -> tuple[Hint, ...]:
        return (Similarity(self.frozen, self.similarity),) if self.similarity else ()

    @torch.no_grad()
    def prepare(self, bitext: Bitext, indices: np.ndarray, l2_outputs: WordVectors) -> None:
        """Projects on the principal components of the words, so that z · an L2 vector starts as their similarity."""
        indices = indices[:: -(-len(indices) // _SAMPLE)]
        sides = [bitext.l1, bitext.l2] if self.multilingual else [bitext.l1]
        types = [self.word_means(side, indices[side.lengths[indices] > 0]) for side in sides]
        centred = torch.cat([means - means.mean(0) for _, means in types])
        components = principal_components(centred, self.vectors.dim)
        length = (centred @ components.T).norm(dim=1).mean().clamp(min=1e-6)
        weight = F.pad(components * self.gain / length, (0, 0, 0, self.vectors.dim - len(components)))
        self.projection.weight.copy_(weight)
        self.projection.bias.copy_(-weight @ types[0][1].mean(0))
        if self.multilingual and isinstance(self.loc, nn.Identity):
            ids, means = types[1]
            known = ids < len(l2_outputs.vocabulary)
            rows = l2_outputs.rows.weight
            rows[ids[known]] = F.linear(means - means.mean(0), weight)[known].to(rows)


def principal_components(centred: Tensor, count: int) -> Tensor:
    """Up to [count, width] of `centred` [k, width], the widest first."""
    return torch.linalg.eigh(centred.T @ centred).eigenvectors.flip(1).T[:count]
