import random
import unicodedata

import pytest

from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.tokens import moses, split

MOSES = moses("fr")


@pytest.mark.parametrize("seed", range(100))
def test_a_tokens_offsets_cut_it_from_the_text(seed):
    rng = random.Random(seed)
    parts = [
        "l'eau",
        "e\u0301",
        "é",
        "a\u0307\u0323",
        "한",
        "😀",
        "...",
        ",",
        " ",
        " ",
        "  ",
        "\t",
        "\u00a0",
        "(a)",
        "&amp;",
    ]
    text = "".join(rng.choices(parts, k=12))
    assert [text[a:b] for a, b in offsets_of(split(text), text)] == split(text)
    assert [unicodedata.normalize("NFC", text[a:b]) for a, b in offsets_of(MOSES(text), text)] == MOSES(text)


def test_a_character_that_the_tokenizer_drops_shifts_nothing():
    assert offsets_of(MOSES("a\x01b, c"), "a\x01b, c") == [(0, 3), (3, 4), (5, 6)]
