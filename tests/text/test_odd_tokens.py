from itertools import islice

import pytest

from pyro_embedalign.errors import InputError
from pyro_embedalign.text.bitext import Bitext, read_joined, read_parallel
from pyro_embedalign.text.lines import read_lines
from pyro_embedalign.text.odd_tokens import check_tokens


def is_refused(pairs):
    try:
        Bitext.from_pairs(pairs)
    except InputError as error:
        assert "add --raw" in str(error)
        return True
    return False


@pytest.mark.parametrize(
    "pair, expected",
    [
        (("I bought a red car yesterday .", "我昨天买了一辆红色的汽车。"), True),
        (("昨日、赤い車を買いました。", "I bought a red car yesterday ."), True),
        (("I bought a red car yesterday .", "เมื่อวานฉันซื้อรถสีแดงหนึ่งคัน"), True),
        (("I bought a red car yesterday .", "我 昨天 买 了 一辆 红色 的 汽车 。"), False),
        (("communication", "コミュニケーション"), False),
        (("He wrote 中华人民共和国 on the wall", "Il a écrit 中华人民共和国 sur le mur"), False),
        (("Yes, the car.", "Oui, la voiture."), False),
    ],
)
def test_sentences_with_no_spaces_are_refused(pair, expected, caplog):
    assert is_refused([pair]) == expected and not caplog.text


def test_an_odd_space_gets_a_warning_unless_a_tokenizer_kept_it(caplog):
    check_tokens(["10\u00a0000"], [1], "text", cut=True)
    check_tokens(["{{ limit }}"], [1], "text")
    assert not caplog.text
    check_tokens(["10\u00a0000"], [1], "text")
    assert "U+00A0" in caplog.text


def test_real_corpora_are_refused_only_if_they_have_no_spaces(data_root):
    for stem, language in (("ende", "de"), ("europarl-enfr", "fr")):
        pairs = read_parallel(data_root / f"{stem}/train.en.xz", data_root / f"{stem}/train.{language}.xz")
        assert not is_refused(islice(pairs, 2000)), stem
    for path in [*data_root.glob("xlwa/*/*.tsv*"), *data_root.glob("lowres/*/*.tsv*")]:
        assert not is_refused(line.split("\t")[:2] for line in read_lines(path)), path
    for name in ("jaen", "zhen"):
        assert not is_refused(read_joined(data_root / f"gold/{name}.src-tgt")), name
    for name in ("fra", "kor", "tur", "jpn", "tha", "zho-CN"):
        pairs = read_parallel(data_root / "formats/ntrex/eng.txt", data_root / f"formats/ntrex/{name}.txt")
        assert is_refused(pairs) == (name in ("jpn", "tha", "zho-CN")), name
