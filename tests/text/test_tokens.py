import unicodedata

import pytest

from pyro_embedalign.text.tokenizers import moses, pieces_joined

MOSES = moses("fr")


@pytest.mark.parametrize(
    "scheme, line",
    [("bpe", "un@@ ti@@  e @ # it@@"), ("sentencepiece", "▁un ti e ▁ @ ▁# ▁it"), ("wordpiece", "un ##ti\t##e @ # it")],
)
def test_pieces_join_into_words(scheme, line):
    assert pieces_joined(scheme)(line) == ["untie", "@", "#", "it"]


@pytest.mark.parametrize("word", ["ọ̀rẹ́", "தமிழ்", "می\u200cروم", "за́мок", "שָׁלוֹם"])
def test_the_tokenizer_keeps_a_word_with_marks_whole(word):
    assert MOSES(f"({word}).") == ["(", unicodedata.normalize("NFC", word), ")", "."]
