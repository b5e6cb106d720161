"""The corrector that a model of format 2 may hold. It is never trained, and its weights fit no other network."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from pyro_embedalign.corrector.model import Scorer
from pyro_embedalign.counts.model import LinkCounts, Text
from pyro_embedalign.counts.units import Spellings
from pyro_embedalign.links.probabilities import LinkProbabilities
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences

FREQUENT = 80  # words of each language that have a vector
_UNLIKE = 0.3  # the Dice coefficient that two words' letters have by chance


class Inputs(NamedTuple):
    """planes: [channels, m, n], of which the first is the aligner's score. l1: [m] and l2: [n], 0 for a rare word."""

    planes: np.ndarray
    l1: np.ndarray
    l2: np.ndarray


class _Words(NamedTuple):
    """ids: [m]. traits: [4, m]. letters: [m, 256], the hashed pairs of letters that each word has."""

    ids: np.ndarray
    traits: np.ndarray
    letters: np.ndarray


class Features:
    """Makes the `Inputs` of a text's pairs. `frequent` has the words of each language that have a vector."""

    def __init__(self, encoded: Bitext, frequent: Sequence[Sequence[str]]) -> None:
        self.l1, self.l2 = _Side(encoded.l1, frequent[0]), _Side(encoded.l2, frequent[1])

    def __call__(self, pair: int, probabilities: np.ndarray) -> Inputs:
        """`probabilities` are the pair's planes, [planes, m, n], and may have padding."""
        x, y = self.l1.words(pair), self.l2.words(pair)
        probabilities = probabilities[:, : len(x.ids), : len(y.ids)]
        dice = 2 * x.letters @ y.letters.T / np.maximum(x.letters.sum(1)[:, None] + y.letters.sum(1), 1)
        maxima = probabilities.max(1, keepdims=True), probabilities.max(2, keepdims=True)
        spelling = (dice - _UNLIKE).clip(min=0)[None]
        parts = probabilities, *maxima, spelling, x.traits[:, :, None], y.traits[:, None, :]
        planes = np.concatenate([np.broadcast_to(part, (len(part), *dice.shape)) for part in parts], dtype=np.float32)
        return Inputs(planes, x.ids, y.ids)


class _Side:
    def __init__(self, sentences: Sentences, frequent: Sequence[str]) -> None:
        counts = np.ones(len(sentences.words))
        counts[: len(sentences.training_counts)] = sentences.training_counts
        used, word_of = np.unique(sentences.word_of, return_inverse=True)
        self.sentences, words = replace(sentences, word_of=word_of), [sentences.words[k] for k in used.tolist()]
        numbers = {word: k for k, word in enumerate(frequent, 1)}
        self.ids = np.array([numbers.get(word, 0) for word in words], np.int64)
        self.frequency = np.log(counts[used]) / 5
        self.letters = Spellings.of(words).letters.view(np.uint8)

    def words(self, k: int) -> _Words:
        words, written = self.sentences.ids(k), self.sentences.written(k)
        shapes = [(not token[:1].isalnum(), token[:1].isupper(), min(len(token), 15) / 10) for token in written]
        traits = np.concatenate([self.frequency[words][None], np.transpose(shapes)])
        return _Words(self.ids[words], traits, np.unpackbits(self.letters[words], 1).astype(np.float32))


_WORD = 6  # the size of a word's vector
_SLOPE, _OFFSET = 10.0, -5.0  # from the aligner's score to a logit


class Network(nn.Module):
    """It adds to the logit of the aligner's score."""

    def __init__(self, channels: int, width: int) -> None:
        super().__init__()
        self.l1_words, self.l2_words = nn.Embedding(1 + FREQUENT, _WORD), nn.Embedding(1 + FREQUENT, _WORD)
        self.near = nn.Conv2d(channels + 2 * _WORD, width, 3, padding=1)
        self.wide = nn.Conv2d(width, width, 3, padding=1)
        self.rows, self.columns = (nn.Conv1d(width, width, 3, padding=1, bias=False) for _ in range(2))
        self.out = nn.Conv2d(width + channels, 1, 1)

    def forward(self, planes: Tensor, l1: Tensor, l2: Tensor) -> Tensor:
        """Each link's logit, [batch, m, n]. planes: [batch, channels, m, n]. l1: [batch, m]. l2: [batch, n]."""
        size = -1, -1, *planes.shape[2:]
        words = self.l1_words(l1).mT[..., None].expand(size), self.l2_words(l2).mT[:, :, None].expand(size)
        near = self.near(torch.cat([planes, *words], 1)).relu()
        # A link also depends on what else its two words are linked to, however far away.
        rivals = self.rows(near.amax(3))[..., None] + self.columns(near.amax(2))[:, :, None]
        wide = near + (self.wide(near) + rivals).relu()
        return self.out(torch.cat([wide, planes], 1))[:, 0] + _SLOPE * planes[:, 0] + _OFFSET


_ROWS, _MARGIN = 256, 16  # a longer pair is read in strips, which overlap by this much


@dataclass(frozen=True)
class GridCorrector:
    """A link's probability is the sigmoid of `slope` times the members' mean logit, plus `offset`.

    frequent: the words of each language that have a vector. pairs: how many it learned from.
    """

    members: Sequence[Network]
    frequent: Sequence[Sequence[str]]
    slope: float = 1.0
    offset: float = 0.0
    pairs: int = 0

    def scorer(self, text: Text, counts: LinkCounts) -> Scorer:
        features = Features(text.bitext, self.frequent)

        def corrected(pairs: np.ndarray, probabilities: LinkProbabilities) -> np.ndarray:
            grids, encoder = probabilities.grids, probabilities.encoder
            of_encoder = (encoder.scores, encoder.cosines, encoder.mutual) if encoder else ()
            roots = [grid**0.25 for grid in grids]
            batch = np.stack([probabilities.scores, *grids, *roots, *of_encoder], 1, dtype=np.float32)
            scores = np.zeros_like(batch[:, 0])
            for row, pair, planes in zip(scores, pairs.tolist(), batch, strict=True):
                inputs = features(pair, planes)
                members = self.members if len(inputs.l1) <= _ROWS else self.members[:1]  # a vote would take long
                logits = self.slope * mean_logits(members, inputs) + self.offset
                row[: len(logits), : logits.shape[1]] = logits.sigmoid().numpy()
            return scores

        return corrected

    def to_arrays(self) -> dict[str, np.ndarray]:
        arrays = {name: tensor.numpy() for name, tensor in nn.ModuleList(self.members).state_dict().items()}
        words = np.frombuffer(json.dumps(self.frequent).encode(), np.uint8)
        return arrays | {
            "frequent": words,
            "scaling": np.array([self.slope, self.offset]),
            "pairs": np.array([self.pairs]),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray]) -> "GridCorrector":
        weights = {name: torch.from_numpy(array) for name, array in arrays.items() if name[0].isdigit()}
        width, both = len(weights["0.near.bias"]), weights["0.out.weight"].shape[1]
        with torch.random.fork_rng([]):
            members = [Network(both - width, width) for name in weights if name.endswith(".near.bias")]
        nn.ModuleList(members).eval().load_state_dict(weights)
        slope, offset = arrays["scaling"].tolist()
        return cls(members, json.loads(arrays["frequent"].tobytes()), slope, offset, int(arrays["pairs"][0]))


@torch.no_grad()
def mean_logits(members: Sequence[Network], inputs: Inputs) -> Tensor:
    """[m, n]. It reads one pair at a time, so that a pair's scores are the same in any company."""
    planes, l1, l2 = map(torch.from_numpy, inputs)
    strips = []
    for start in range(0, len(l1), _ROWS):
        rows = slice(max(0, start - _MARGIN), start + _ROWS + _MARGIN)
        batch = planes[None, :, rows], l1[None, rows], l2[None]
        logits = torch.stack([member(*batch)[0] for member in members]).mean(0)
        strips.append(logits[start - rows.start :][:_ROWS])
    return torch.cat(strips)
