import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks import tokens as benchmark
from pyro_embedalign.text.bitext import read_joined
from pyro_embedalign.text.lines import read_lines
from pyro_embedalign.text.offsets import offsets_of
from pyro_embedalign.text.tokenizers import Tokenization

RAW = Tokenization("raw").l1
VERBATIM = [
    "https://example.org/a?b=1", "https://en.example.org/wiki/A_(b)", "www.example.org", "ann@example.org", "<b>",
    "</b>", '<a href="x y">', "<br/>", "&amp;", "%s", "%1$s", "%(name)s", "%.2f", "%1", "%PATH%", "{name}", "{0:.2f}",
    "%#@count@", "%1$#@files@",
    "{ $count }", "{{ limit }}", "${HOME}", "{% if x %}", "@ann_1",
]  # fmt: skip


@pytest.mark.parametrize(
    "cuts",
    [
        "나는| 학교에| 갑니다|.",
        "2019|년에| TV|를",
        "我们| 喜欢| 音乐| 。",
        "我们|喜欢|音乐|。",
        "私|は|東京|が|好き|です",
        "ฉัน|รัก|ภาษา|ไทย|.",
        "ខ្ញុំ|ស្រឡាញ់|កម្ពុជា|។",
        "ພາສາ|ລາວ|ງ່າຍ|.",
        "ကျောင်း|သွား|သည်|။",
        "C’|est| l’|ami|.",
        "C'|est| l'|ami|.",
        "Jusqu'|à| aujourd'hui|,| dell'|Italia| l'|8",
        "I|'m| sure| Ann|’s| dog| won|'t| bite| the| boys|'| O'Brien",
        "'|Yes|'|,| (|well-known|)| U.S.| AT&T|...",
        "3.5|%| of| $|1,000| at| 10:30| in| 1914|-|18|:| 10\u00a0000",
        "%|50|'si| 2019|'da| {name}|'s",
        "100|%| sure| if| a|<|b| or| c|>|d",
        'हिन्दी|।| می\u200cروم|،| ọ̀rẹ́| צה"ל',
        "👨‍👩‍👧|🇫🇷|👍🏽|!",
    ],
)
def test_words_are_found_with_no_code(cuts):
    assert RAW(cuts.replace("|", "")) == [token.strip(" ") for token in cuts.split("|")]


@pytest.mark.parametrize(
    "language, words",
    [
        ("uk", "Сім'я їсть м'ясо"),
        ("tdt", "Ha'u iha ne'e"),
        ("tr", "Ankara'da İzmir’e"),
        ("sw", "ng'ombe"),
        ("uz", "o‘n"),
    ],
)
def test_an_apostrophe_inside_a_word_cuts_nothing(language, words):
    for code in (language, "en"):
        assert Tokenization("raw", [code] * 2).l1(f"{words}.") == [*words.split(), "."]


@pytest.mark.parametrize(
    "language, word, tokens",
    [("ita", "nient'altro", ["nient'", "altro"]), ("Dutch", "auto's", ["auto's"]), ("qu_PE", "t'anta", ["t'anta"])],
)
def test_a_code_refines_the_general_rules(language, word, tokens):
    assert Tokenization("raw", [language] * 2).l1(word) == tokens != RAW(word)


@pytest.mark.parametrize("token", VERBATIM)
def test_an_address_or_placeholder_is_one_token(token):
    assert RAW(f"See ({token}), {token}.") == ["See", "(", token, ")", ",", token, "."]
    assert RAW(f"访问{token}获取。") == ["访问", token, "获取", "。"]


def test_no_token_is_invisible():
    assert RAW("កម្ពុជា\u200bភាសា\u200b\u200bខ្មែរ") == ["កម្ពុជា", "ភាសា", "ខ្មែរ"]
    assert RAW("\ufeffre\u200bd \u200b\u200f r\xaded\xad. \u200d \ufe0f\x00") == ["re\u200bd", "r\xaded", "."]


def test_a_span_lands_on_its_word():
    text = "😀私は東京が好きです"
    assert (3, 5) in offsets_of(RAW(text), text)


PARTS = ["l’", "a", "e\u0301", "1", "東京", "ក", "\u17d2", "한", "😀", "\ud800", "{{", "}}", "<a b=", ">", "%s", "www."]
PARTS += [*" .-'\t\n\x85\u2028\xa0\xad\u200b\u200c\u200d\u200f"]


@given(text=st.lists(st.sampled_from(PARTS), max_size=12).map("".join))
def test_tokens_are_stretches_of_the_text_that_cover_all_that_is_visible(text):
    tokens = RAW(text)
    offsets = offsets_of(tokens, text)
    assert [text[start:end] for start, end in offsets] == tokens
    assert all(before[1] <= after[0] for before, after in zip(offsets, offsets[1:], strict=False))
    assert not benchmark.uncovered(text)
    for token in tokens:
        assert unicodedata.category(token[0]) not in ("Cf", "Cc", "Zs")
        assert "\t" not in token and token.splitlines() == [token]


def test_news_in_any_script_has_about_as_many_tokens_as_in_english(data_root):
    texts = {path.stem: list(read_lines(path)) for path in (data_root / "formats" / "ntrex").glob("*.txt")}
    for name, lines in texts.items():
        assert 0.6 <= benchmark.mean_tokens(lines) / benchmark.mean_tokens(texts["eng"]) <= 1.7, name
        assert not any(map(benchmark.uncovered, lines)), name


@pytest.mark.parametrize("name", ["zhen", "jaen"])
def test_word_boundaries_agree_with_a_segmented_corpus(data_root, name):
    assert benchmark.boundary_f1(x for x, _ in read_joined(data_root / "gold" / f"{name}.src-tgt")) >= 88
