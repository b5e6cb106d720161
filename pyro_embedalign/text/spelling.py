"""A word's spelling as hashed pieces. Saved models depend on exactly these pieces and this hash."""

import re
import unicodedata
import zlib
from functools import lru_cache

from anyascii import anyascii

MAX_PIECES = 16
_MAX_CHARACTERS = 64  # of a word that are read
_HAN = re.compile("[\u3400-\u9fff]")


@lru_cache(maxsize=2**16)
def spelling(word: str, romanize: bool, characters: bool, n: int = 4) -> tuple[int, ...]:
    """The hashes of the whole word, its prefixes and its 4-grams, without accents so that cognates share them."""
    word = word[:_MAX_CHARACTERS]
    bare = "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))
    bare = f"<{anyascii(word).lower() or bare if romanize else bare}>"
    pieces = [bare] + (_HAN.findall(word) if characters else []) + [bare[:k] for k in (4, 6, 7)]
    pieces += [bare[k : k + n] for k in range(len(bare) - n + 1)]
    return tuple(zlib.crc32(piece.encode(errors="surrogatepass")) for piece in dict.fromkeys(pieces))[:MAX_PIECES]
