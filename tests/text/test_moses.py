import pytest

from pyro_embedalign import InputError
from pyro_embedalign.text.tokenizers import Tokenization


def moses(language):
    return Tokenization("moses", [language] * 2).l1


@pytest.mark.parametrize("words", ["나는 학교에 갑니다", "我们 喜欢 音乐", "私 は 東京 が 好き", "音乐", "𞤀𞤣𞤤𞤢𞤥"])
def test_words_with_spaces_between_stay_whole(words):
    assert moses("en")(f"{words} .") == [*words.split(), "."]


@pytest.mark.parametrize("code", ["FR", "fra", "fr-CA", "French"])
def test_a_code_in_any_spelling_has_its_rules(code):
    assert moses(code)("l'ami") == ["l'", "ami"]


@pytest.mark.parametrize("line", ["我们喜欢音乐。", "私は東京が好きです。", "ฉันรักภาษาไทยมากที่สุดในโลกนี้"])
def test_text_without_spaces_is_refused_unless_it_is_a_stray_line(line):
    with pytest.raises(InputError, match="no spaces.*use --raw"):
        moses("en")(line)
    rules = moses("en")
    rules("It's 50% of R&D, at https://a.org, 나는 학교에 갑니다, 我们 喜欢.")
    assert rules(line)
