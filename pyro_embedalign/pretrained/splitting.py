"""The pieces that a Hugging Face tokenizer gives to each of the user's tokens."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from pyro_embedalign.system.processes import ForkSafeLock

_MAX_CHARACTERS = 64  # of a token that are read
_SURELY_A_VOCABULARY = 1000  # pieces
_TOKENIZING = ForkSafeLock()  # a tokenizer cannot be used by two threads


def has_words(tokenizer: Any) -> bool:
    """With no files to read, transformers makes a tokenizer of special tokens and little else."""
    if tokenizer.vocab_size >= _SURELY_A_VOCABULARY:  # listing a large one takes a while
        return True
    pieces = set(tokenizer.get_vocab()) - {*tokenizer.all_special_tokens, *tokenizer.get_added_vocab()}
    return any(character.isalnum() for piece in pieces if not piece.startswith(("<", "[")) for character in piece)


class Splitter:
    """Every token gets at least one piece."""

    def __init__(self, tokenizer: Any) -> None:
        self.tokenizer = tokenizer
        # BERT's drops spaces, and XLM-R's puts one before any text. ModernBERT's and Gemma's must be given them.
        alone, twice = self._encode(["a", "a a"])["input_ids"]
        self.needs_spaces = twice != alone + alone

    def in_sentence(self, tokens: Sequence[str]) -> list[list[int]]:
        """The pieces of the tokens joined by spaces. A space belongs to the token after it."""
        if not self.needs_spaces:
            return self.each_alone(tokens)
        if self.tokenizer.is_fast:  # no other gives offsets
            found = self._by_offsets(tokens)
            if all(found):  # one piece may have taken a whole token and part of the one before
                return found
        return self.each_alone(tokens[:1], is_first=True) + self.each_alone(tokens[1:])

    def each_alone(self, tokens: Sequence[str], is_first: bool = False) -> list[list[int]]:
        """The pieces that each would have as a sentence's first token, or as a later one."""
        space = " " if self.needs_spaces and not is_first else ""
        found = self._encode([space + _readable(token) for token in tokens])["input_ids"] if tokens else []
        return [pieces or [self.tokenizer.unk_token_id or 0] for pieces in found]

    def _by_offsets(self, tokens: Sequence[str]) -> list[list[int]]:
        readable = list(map(_readable, tokens))
        encoded = self._encode(" ".join(readable), return_offsets_mapping=True)
        spaces = [end - 1 for end in accumulate(len(token) + 1 for token in readable[:-1])]
        found: list[list[int]] = [[] for _ in tokens]
        for piece, (start, _) in zip(encoded["input_ids"], encoded["offset_mapping"], strict=True):
            found[bisect_right(spaces, start)].append(piece)
        return found

    def _encode(self, text: str | list[str], **options: bool) -> Any:
        with _TOKENIZING.taken():
            # "[SEP]" in a sentence is no separator. A long sentence is read in windows, so it needs no warning.
            return self.tokenizer(text, add_special_tokens=False, split_special_tokens=True, verbose=False, **options)


def _readable(token: str) -> str:
    """A lone surrogate is no text to a tokenizer."""
    return token[:_MAX_CHARACTERS].encode(errors="replace").decode()
