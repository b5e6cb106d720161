"""Which words a masked language model would put in a token's place."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from pyro_embedalign.pretrained.encoder import Encoder

_REACH = 12  # tokens to either side that are read
_FLOOR = -16.0  # the log probability of a word that is not one piece
_MASKED = 0.5  # the weight of the guess that does not see the token


class Filler:
    def __init__(self, name: str, device: torch.device) -> None:
        self.encoder = Encoder(name, 0, with_head=True).to(device).eval()
        self._known: tuple[Sequence[str], Tensor] = (), torch.zeros(0)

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
        ids = self._ids(words)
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

    def _ids(self, words: Sequence[str]) -> Tensor:
        """Each word's piece, or -1 if it has several or is unknown."""
        if self._known[0] is not words:
            unknown = [self.encoder.tokenizer.unk_token_id]
            ids = [own[0] if len(own) == 1 and own != unknown else -1 for own in self.encoder.pieces_of(words)]
            self._known = words, torch.tensor(ids, device=self.encoder.network.device)
        return self._known[1]
