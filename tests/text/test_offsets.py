import unicodedata

from hypothesis import given
from hypothesis import strategies as st

from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.tokenizers import Tokenization, split

MOSES = Tokenization("moses", ["fr", "fr"]).l1
PARTS = ["l'eau", "e\u0301", "é", "a\u0307\u0323", "한", "\u1112\u1161\u11ab", "😀", "...", ",", "(a)", "&amp;"]
SPACES = [" ", "  ", "\t", "\u00a0"]


@given(text=st.lists(st.sampled_from(PARTS + SPACES), max_size=20).map("".join))
def test_a_tokens_offsets_cut_it_from_the_text(text):
    assert [text[a:b] for a, b in offsets_of(split(text), text)] == split(text)
    assert [unicodedata.normalize("NFC", text[a:b]) for a, b in offsets_of(MOSES(text), text)] == MOSES(text)


def test_a_character_that_the_tokenizer_drops_shifts_nothing():
    assert offsets_of(MOSES("a\x01b, c"), "a\x01b, c") == [(0, 3), (3, 4), (5, 6)]
