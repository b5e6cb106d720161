import pytest

from pyro_embedalign.text.languages import language_code

SPELLINGS = {
    "fr": ["fr", "FR", "fra", "fre", "fr-CA", "fr_FR.UTF-8", "fra_Latn", "French", " français "],
    "zh": ["zh-CN", "zh_hant", "cmn", "Chinese (Traditional)", "Mandarin"],
    "pt": ["pt-BR", "Brazilian Portuguese"],
    "he": ["iw"],
    "tdt": ["tdt"],
    None: ["", "xx", "und", "qaa", "1", "source", "English text", "Germany"],
}


@pytest.mark.parametrize("code", SPELLINGS)
def test_any_usual_spelling_gives_the_base_code(code):
    assert {name: language_code(name) for name in SPELLINGS[code]} == dict.fromkeys(SPELLINGS[code], code)
