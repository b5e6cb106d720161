"""A word's spelling as hashed pieces. Saved models depend on exactly these pieces and this hash."""

import re
import zlib
from dataclasses import dataclass

from anyascii import anyascii

MAX_PIECES = 16
_MAX_CHARACTERS = 64  # of a word that are read
_HAN = re.compile("[\u3400-\u9fff]")


@dataclass(frozen=True)
class Speller:
    """The pieces are the whole word, its prefixes of 3, 5 and 6 letters, and its `ngram`s.

    romanize: write it in ASCII first, so that cognates and names share pieces across accents and scripts.
    characters: each Chinese character is a piece too, since it has a meaning of its own.
    """

    ngram: int = 3
    romanize: bool = True
    characters: bool = True

    def pieces(self, word: str) -> list[str]:
        word = word[:_MAX_CHARACTERS]
        marked = f"<{anyascii(word).lower() or word}>" if self.romanize else f"<{word}>"
        pieces = [marked, *(_HAN.findall(word) if self.characters else []), *(marked[:k] for k in (4, 6, 7))]
        pieces += [marked[k : k + self.ngram] for k in range(len(marked) - self.ngram + 1)]
        return list(dict.fromkeys(pieces))[:MAX_PIECES]

    def rows(self, word: str, buckets: int) -> list[int]:
        """`MAX_PIECES` numbers below `buckets`, padded with -1."""
        rows = [zlib.crc32(piece.encode(errors="surrogatepass")) % buckets for piece in self.pieces(word)]
        return rows + [-1] * (MAX_PIECES - len(rows))
