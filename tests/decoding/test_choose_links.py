import pytest

from pyro_embedalign import load
from pyro_embedalign.decoding import choose_links
from pyro_embedalign.links.symmetrize import METHODS
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext

PAIRS = [(pair.l1, pair.l2) for pair in sample.generate(12, 3)]
PAIRS[2:2] = [("", "seul"), ("", ""), ("alone", ""), ("", "")]


@pytest.mark.parametrize("method", METHODS)
def test_the_lines_are_those_of_the_alignments_in_any_window(method, model, monkeypatch):
    aligner = load(model, "cpu")
    aligner.config = aligner.config.decoding_by(method, None)
    expected = list(map(str, aligner.align(PAIRS)))
    assert [bool(line) for line in expected] == [bool(x and y) for x, y in PAIRS]
    monkeypatch.setattr(choose_links, "_WINDOW", 3)
    assert list(aligner.pharaoh_lines(Bitext.from_pairs(PAIRS))) == expected
