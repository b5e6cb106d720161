import numpy as np
import pytest

from pyro_embedalign import InputError, lexicon
from pyro_embedalign.links.alignment import Alignment
from pyro_embedalign.text.normalization import FOLDED, LOWER, TURKIC
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.text.vocabulary import Vocabulary

ALIKE = [
    ("l’", "l'"), ("Мʼясо", "м'ясо"), ("o‘n", "o'n"), ("r\xaded", "red"), ("re\u200bd", "red"), ("\u200fאב", "אב"),
    ("e\u2011mail", "e-mail"), ("İyi", "iyi"), ("I\u0307yi", "iyi"), ("Işık", "ışık"),
]  # fmt: skip


def text(line):
    return Sentences.from_tokens([line.split()])


@pytest.mark.parametrize("written, word", ALIKE)
def test_two_spellings_are_one_word_except_in_format_1(written, word):
    both = text(f"{written} {word}")
    assert both.words == [word] and both.written(0) == [written, word]
    assert len(both.normalized(LOWER).words) == 2
    alignments = [Alignment({(0, 0): 1.0}).of([token], ["x"]) for token in (written, word)]
    assert [entry[:3] for entry in lexicon(alignments)] == [(word, "x", 2)]
    assert len(lexicon(alignments, normalizations=[LOWER, LOWER])) == 2


def test_letters_that_differ_stay_apart():
    words = "kır kir می\u200cروم میروم \u200b \xad"
    assert text(words).words == words.split()


@pytest.mark.parametrize(
    "line, word",
    [
        ("IRMAK kıyısında sıcak bir kış gün", "ırmak"),
        ("Irmak ırmak is in this list", "ırmak"),
        ("IŞIK İÇİN İYİ BİR GÜN", "ışık"),
        ("I met Işık", "i"),
        ("It is it , Irmak or ırmak", "it"),
    ],
)
def test_the_text_shows_whether_it_has_turkish_case(line, word):
    assert text(line).words[0] == word


@pytest.mark.parametrize("normalization, ids", [(LOWER, [1, 2]), (FOLDED, [1, 3]), (TURKIC, [0, 3])])
def test_a_vocabulary_reads_new_text_by_its_own_normalization(normalization, ids):
    vocabulary = Vocabulary(["ırmak", "irmak", "l’", "l'"], [4, 3, 2, 1], normalization)
    assert np.array_equal(vocabulary.encode(text("Irmak L’")).ids(0), ids)


def test_an_unknown_normalization_is_refused():
    with pytest.raises(InputError, match="newer version"):
        Vocabulary([], [], "stemmed")
