"""A guide of two parts: what translation has taught, and what a frozen masked language model knows."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from pyro_embedalign.batch import Words
from pyro_embedalign.context_guide import ContextGuide
from pyro_embedalign.errors import require
from pyro_embedalign.pretrained.encoder import Encoder, read_config
from pyro_embedalign.pretrained.guide import ReadsEncoder, principal_components
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.vectors import WordVectors

_REACH = 12  # tokens to either side that are read
_FLOOR = -16.0  # the log probability of a word that is not one piece
_MASKED = 0.5  # the weight of the guess that does not see the token


class Filler:
    def __init__(self, name: str, device: torch.device) -> None:
        self.encoder = Encoder(name, 0, with_head=True).to(device).eval()
        self._known: dict[bool, tuple[Sequence[str], Tensor]] = {}  # by whether the words start a sentence

    @torch.no_grad()
    def __call__(self, tokens: Sequence[str], position: int, words: Sequence[str]) -> Tensor:
        """A log weight for each of `words`, from two guesses: one sees the token at `position`, and one a mask."""
        encoder, start = self.encoder, max(0, position - _REACH)
        pieces = encoder.pieces_of(tokens[start : position + _REACH + 1])
        left, own, right = pieces[: position - start], pieces[position - start], pieces[position - start + 1 :]
        own = own[: encoder.window // 3]
        room = (encoder.window - len(own)) // 2
        before, after = encoder.before + sum(left, [])[-room:], sum(right, [])[:room] + encoder.after
        seen, masked = self._guesses(before, [own, [encoder.tokenizer.mask_token_id]], after)
        ids = self._ids(words, position == 0 and encoder.splitter.needs_spaces)
        return seen[ids].where(ids >= 0, _FLOOR) + _MASKED * masked[ids].where(ids >= 0, _FLOOR)

    def _guesses(self, before: list[int], middles: list[list[int]], after: list[int]) -> Tensor:
        """[middles, pieces]: log probabilities at the first piece of each middle."""
        network = self.encoder.network
        padded = self.encoder.tokenizer.pad(
            {"input_ids": [before + middle + after for middle in middles]}, padding_side="right", return_tensors="pt"
        )

        def one_position(layer: nn.Module, inputs: tuple[Tensor, ...]) -> Tensor:
            return inputs[0][:, len(before), None]

        # The output layer is a fifth of the work, if it reads every position.
        with network.get_output_embeddings().register_forward_pre_hook(one_position):
            return network(**padded.to(network.device)).logits[:, 0].log_softmax(-1)

    def _ids(self, words: Sequence[str], is_first: bool) -> Tensor:
        """Each word's piece, or -1 if it has several or is unknown."""
        if is_first not in self._known or self._known[is_first][0] is not words:
            unknown = [self.encoder.tokenizer.unk_token_id]
            pieces = self.encoder.splitter.each_alone(words, is_first)
            ids = [own[0] if len(own) == 1 and own != unknown else -1 for own in pieces]
            self._known[is_first] = words, torch.tensor(ids, device=self.encoder.network.device)
        return self._known[is_first][1]


_SAMPLE = 2_000  # sentences that the components are estimated from
_NEEDS_ROOM = "guide=masked_lm needs words=subwords with words.share=0.5, and an even dim"


class MaskedLMGuide(ReadsEncoder, ContextGuide):
    """The first half of z is a `ContextGuide`'s, and the story reads that alone.

    The rest are principal components of the word's state in the encoder `name`, and are `weight` times as long.
    Training would only make them worse, so it leaves them at the prior and need not run the encoder.
    """

    projection: Tensor
    centre: Tensor

    def __init__(
        self,
        vectors: WordVectors,
        dim: int,
        name: str = "google-bert/bert-base-uncased",
        layers: int = 8,
        weight: float = 3.0,
        hidden: int = 256,
        cue_dim: int = 48,
        width: int = 7,
        reach: int = 8,
        hide: float = 0.8,
        smoothing: float = 1.0,
        context: float = 1.0,
        spread: bool = False,
    ) -> None:
        require(weight > 0, "guide.weight must be positive")
        require(layers >= 0, "guide.layers cannot be negative")
        super().__init__(vectors, dim // 2, hidden, cue_dim, width, reach, hide, smoothing, context, spread)
        self.name, self.layers, self.weight, self.z_dim = name, layers, weight, dim
        config = read_config(name)
        self.fills_masks = any(kind.endswith(("MaskedLM", "PreTraining")) for kind in config.architectures or ())
        self.register_buffer("centre", torch.zeros(config.hidden_size))
        self.register_buffer("projection", torch.zeros(dim - dim // 2, len(self.centre)))

    def forward(self, x: Words) -> tuple[Tensor, Tensor]:
        loc, scale = super().forward(x)
        return self._extended(loc, x), F.pad(scale, (0, len(self.projection)), value=1.0)

    def mean(self, x: Words) -> Tensor:
        return self._extended(super().mean(x), x)

    def use_l1_outputs(self, l1_outputs: WordVectors) -> None:
        require(2 * l1_outputs.dim == self.z_dim, _NEEDS_ROOM)
        super().use_l1_outputs(l1_outputs)

    def own_vectors(self) -> Tensor:
        return F.pad(super().own_vectors(), (0, len(self.projection)))

    def outside_fit(self, tokens: Sequence[str], position: int, words: Sequence[str]) -> Tensor | None:
        if not self.fills_masks:
            return None
        self.frozen.require_unchanged()  # the filler reads the same files
        return self._filler(tokens, position, words)

    @torch.no_grad()
    def prepare(self, bitext: Bitext, indices: np.ndarray, l2_outputs: WordVectors) -> None:
        """Finds the components, over the words' mean states so that frequent words do not decide them."""
        means = self.word_means(bitext.l1, indices[:: -(-len(indices) // _SAMPLE)])[1]
        centre = means.mean(0)
        components = principal_components(means - centre, len(self.projection))
        self.centre.copy_(centre)
        self.projection[: len(components)] = components.to(self.projection)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in super().__getstate__().items() if name != "_filler"}

    @cached_property
    def _filler(self) -> Filler:
        return Filler(self.name, self.null.device)

    def _extended(self, loc: Tensor, x: Words) -> Tensor:
        """From [batch, 1 + m, dim / 2] to [batch, 1 + m, dim]."""
        if self.training or x.places is not None:  # only the story asks for some words alone, to sample or to train
            return F.pad(loc, (0, len(self.projection)))
        assert x.written
        states = list(map(torch.from_numpy, self.frozen(x.written())))
        own = nn.utils.rnn.pad_sequence(states, batch_first=True).to(loc)
        directions = F.pad(F.normalize(F.linear(own - self.centre, self.projection), dim=-1), (0, 0, 1, 0))
        return torch.cat([loc, self.weight * loc.norm(dim=-1, keepdim=True) * directions], -1)
