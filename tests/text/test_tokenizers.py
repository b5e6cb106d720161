import unicodedata
from types import SimpleNamespace

import pytest

from pyro_embedalign import InputError
from pyro_embedalign.text.tokenizers import Tokenization

MOSES = Tokenization("moses", ["fr", "fr"]).l1


@pytest.mark.parametrize(
    "scheme, line",
    [("bpe", "un@@ ti@@  e @ # it@@"), ("sentencepiece", "▁un ti e ▁ @ ▁# ▁it"), ("wordpiece", "un ##ti\t##e @ # it")],
)
def test_pieces_join_into_words(scheme, line):
    assert Tokenization(scheme).l1(line) == ["untie", "@", "#", "it"]


@pytest.mark.parametrize("word", ["ọ̀rẹ́", "தமிழ்", "می\u200cروم", "за́мок", "שָׁלוֹם"])
def test_the_tokenizer_keeps_a_word_with_marks_whole(word):
    assert MOSES(f"({word}).") == ["(", unicodedata.normalize("NFC", word), ")", "."]


@pytest.mark.parametrize("switch", ["raw", "tokenize"])
def test_a_code_that_names_no_language_is_refused(switch):
    with pytest.raises(InputError, match="'xx' names no language.* und "):
        Tokenization.choose(**{switch: ("en", "xx")})
    general = Tokenization.choose(**{switch: ("en", "und")}).l2("l'ami")
    assert Tokenization.choose(**{switch: True}, model_languages=("en", "xx")).l2("l'ami") == general  # as it trained


MEMORY = SimpleNamespace(is_raw=True, languages=("de", "cs"))  # as a TMX file describes itself


@pytest.mark.parametrize(
    "asked, method, languages",
    [
        ({}, "spaces", ("en", "fr")),
        ({"tokenize": True}, "moses", ("en", "fr")),
        ({"raw": ("ja", "zh")}, "raw", ("ja", "zh")),
        ({"file": MEMORY}, "raw", ("de", "cs")),
        ({"file": MEMORY, "raw": False}, "spaces", ("de", "cs")),
        ({"file": MEMORY, "pieces": "bpe"}, "bpe", ("de", "cs")),
        ({"file": MEMORY, "tokenize": True, "languages": ("it", "es")}, "moses", ("it", "es")),
    ],
)
def test_the_user_chooses_before_the_file_and_the_file_before_the_model(asked, method, languages):
    assert Tokenization.choose(**asked, model_languages=("en", "fr")) == Tokenization(method, languages)
