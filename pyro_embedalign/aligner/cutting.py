"""What the arguments `tokenize` and `raw` mean."""

from collections.abc import Iterable, Sequence
from typing import Any

from pyro_embedalign.config.schema import Config
from pyro_embedalign.errors import require
from pyro_embedalign.formats import FilePairs
from pyro_embedalign.text.tokenizers import Tokenizer

Cut = bool | tuple[str, str] | None  # on, off, or on with the rules of two languages
Rows = Iterable[Any]  # dicts, a `datasets.Dataset` or a data frame


def cutting(config: Config, pairs: object, tokenize: Cut, raw: Cut) -> tuple[Config, Sequence[Tokenizer]]:
    """The config that records the choice, and the two tokenizers, or none for text that is cut at its spaces."""
    for name, value in (("tokenize", tokenize), ("raw", raw)):
        is_valid = not value or value is True or (isinstance(value, tuple | list) and len(value) == 2)
        require(is_valid, f'{name} is True, or names the two languages, as ("en", "fr")')
    require(not (tokenize and raw), "choose one of raw and tokenize")
    file = pairs if isinstance(pairs, FilePairs) else None
    if raw is None and not tokenize:
        raw = bool(file and file.is_raw)
    if not (chosen := raw or tokenize):
        return config, ()
    languages = (file.languages if file else None) if chosen is True else chosen
    config = config.tokenizing(languages, bool(raw))
    return config, config.data.tokenizers(raw=bool(raw))
