import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_array_equal

from pyro_embedalign import train
from pyro_embedalign.decoding import compiled
from pyro_embedalign.decoding.compiled import CompiledDirection
from pyro_embedalign.decoding.networks import NetworkLinks
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from tests.tiny import PAIRS, tiny_aligner

TEXT = Bitext.from_pairs([*PAIRS, ("a new a b c d e", "u unseen u z unheard"), ("new", "unseen")])


@pytest.mark.parametrize(("width", "shortlist", "frequent"), [(3, 2, 2), (1, None, 100), (5, 100, 0)])
def test_the_compiled_emissions_equal_torchs_in_any_batch(width, shortlist, frequent, monkeypatch):
    monkeypatch.setattr(compiled, "_FREQUENT", frequent)
    aligner = tiny_aligner("+experiment=align", "dim=4", f"guide.width={width}")
    bitext, pairs = aligner.encode(TEXT), np.arange(len(TEXT))
    expected = NetworkLinks(aligner.networks, bitext, shortlist).evidence(pairs)
    for direction, text, table in zip(aligner.networks.directions, (bitext, bitext.flipped()), expected, strict=True):
        assert CompiledDirection.supports(direction)
        evidence = CompiledDirection(direction, shortlist).scorer(text)
        for k, found in enumerate(evidence(pairs)):
            real = np.s_[: text.l2.lengths[k], : 1 + text.l1.lengths[k]]
            assert_allclose(found[real], table[k][real], atol=2e-4)
            assert_array_equal(found[real], evidence(pairs[k : k + 1])[0])


@pytest.mark.parametrize("setting", ["guide=bow", "head=mlp", "decoder=mlp", "prior=diagonal", "words.input_dim=5"])
def test_another_component_is_left_to_torch(setting):
    assert not CompiledDirection.supports(tiny_aligner("+experiment=align", "dim=4", setting).forward)


def test_an_aligner_gives_the_same_links_by_either_path_and_follows_its_weights(monkeypatch):
    pairs = [(pair.l1, pair.l2) for pair in sample.generate(30, 0)]
    settings = ["trainer.epochs=1", "counts.neural_weight=0.3"]
    aligner = train(pairs, settings=settings, fast=True, device="cpu", progress=False)
    before = aligner.align(pairs)
    with torch.no_grad():
        aligner.forward.l2.given_z.vectors.rows.weight.normal_(0, 1)
    fast = aligner.align(pairs)
    assert fast != before
    monkeypatch.setattr(CompiledDirection, "supports", lambda direction: False)
    for ours, theirs in zip(fast, aligner.align(pairs), strict=True):
        assert ours.scores == pytest.approx(theirs.scores, abs=1e-3)
