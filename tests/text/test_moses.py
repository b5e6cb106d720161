import pytest

from pyro_embedalign.text.tokenizers import Tokenization


def moses(language):
    return Tokenization("moses", [language] * 2).l1


@pytest.mark.parametrize("words", ["나는 학교에 갑니다", "我们 喜欢 音乐", "私 は 東京 が 好き", "音乐", "𞤀𞤣𞤤𞤢𞤥"])
def test_words_with_spaces_between_stay_whole(words):
    assert moses("en")(f"{words} .") == [*words.split(), "."]


@pytest.mark.parametrize("code", ["FR", "fra", "fr-CA", "French"])
def test_a_code_in_any_spelling_has_its_rules(code):
    assert moses(code)("l'ami") == ["l'", "ami"]


def test_a_code_that_names_no_language_gets_a_warning_and_the_general_rules(caplog):
    assert moses("xx")("l'ami") == ["l", "'", "ami"]
    assert "'xx' names no language" in caplog.text


@pytest.mark.parametrize("line", ["我们喜欢音乐。", "ฉันรักภาษาไทยมากที่สุดในโลกนี้", "at https://a.org", "%s files", "l’ami"])
def test_it_points_to_raw_once(line, caplog):
    rules = moses("en")
    rules("It's 50% of R&D, 나는 학교에 갑니다, 我们 喜欢.")
    assert not caplog.text
    rules(line), rules(line)
    assert caplog.text.count("--raw") == 1
