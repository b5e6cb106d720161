from itertools import islice

import pytest

from pyro_embedalign.text.bitext import Bitext, read_joined, read_parallel
from pyro_embedalign.text.lines import read_lines
from pyro_embedalign.text.odd_tokens import warn_of_odd_tokens


@pytest.fixture
def looks_untokenized(caplog):
    def check(pairs):
        caplog.clear()
        Bitext.from_pairs(pairs)
        return "looks untokenised" in caplog.text

    return check


@pytest.mark.parametrize(
    "pair, expected",
    [
        (("Yes, the car", "Oui, la voiture"), True),
        (("It sleeps.", "वह सोता है।"), True),
        (("Yes , the car", "Oui , la voiture"), False),
        (("the car", "la voiture"), False),
        (("Mr. Li of the U.S. etc.", "M. Li l&apos; a dit &quot;"), False),
        (("The Rt.hon. Member", "Lehon. député"), False),
        (("a stray, " + "comma " * 50, "x"), False),
    ],
)
def test_attached_punctuation_gets_a_warning(looks_untokenized, pair, expected):
    assert looks_untokenized([pair]) == expected


def test_spaces_inside_a_tokenizers_tokens_get_no_warning(caplog):
    warn_of_odd_tokens(["10\u00a0000"], [1], "text", cut=True)
    warn_of_odd_tokens(["{{ limit }}"], [1], "text")
    assert not caplog.text


def test_real_corpora_get_the_warning_only_if_they_are_raw(looks_untokenized, data_root):
    def parallel(l1, l2):
        return islice(read_parallel(data_root / l1, data_root / l2), 2000)

    for stem, language in (("hansards", "fr"), ("ende", "de"), ("multi30k", "fr"), ("europarl-enfr", "fr")):
        pairs = parallel(f"{stem}/train.en.xz", f"{stem}/train.{language}.xz")
        assert looks_untokenized(pairs) == (stem == "europarl-enfr"), stem
    for path in [*data_root.glob("xlwa/*/*.tsv*"), *data_root.glob("lowres/*/*.tsv*")]:
        assert not looks_untokenized(line.split("\t")[:2] for line in read_lines(path)), path
    for path in data_root.glob("gold/*.src-tgt"):
        assert not looks_untokenized(read_joined(path)), path
    for name in ("eng", "fra", "kor", "tur"):
        assert looks_untokenized((line, "x") for line in read_lines(data_root / f"formats/ntrex/{name}.txt")), name
