"""The corrector's graph and network, and the weights that the package ships."""

import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose, assert_equal

from benchmarks.corrector import swapped, untrained
from benchmarks.tasks import load_task
from pyro_embedalign import load, score, train
from pyro_embedalign.corrector import learning
from pyro_embedalign.corrector.graph import Graph
from pyro_embedalign.corrector.model import SHIPPED, shipped
from pyro_embedalign.corrector.network import NumpyOps, logits
from pyro_embedalign.links.files import Gold
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.correcting import graphs_of

PAIRS = [(pair.l1, pair.l2) for pair in sample.generate(200, 0)]
ODD = [("the yeti", "le yéti"), ("car", "une voiture rouge qui roule"), ("a b c d e f g", "x")]


@pytest.fixture(scope="module")
def aligner():
    return train(PAIRS, counts_only=True, progress=False)


def graphs(aligner, pairs):
    return list(graphs_of(aligner, Bitext.from_pairs(pairs), list(range(len(pairs))), shipped()))


def test_numpy_and_torch_give_the_same_logits(aligner):
    graph = Graph.joined([graph for graph, _ in graphs(aligner, PAIRS[:20] + ODD)])
    rng = np.random.default_rng(0)
    weights = {**shipped().weights, "frequent": rng.normal(size=(5, 32)).astype(np.float32)}
    graph = graph._replace(frequent=rng.integers(5, size=len(graph.words)))
    tensors = {name: torch.tensor(array) for name, array in weights.items()}
    expected = logits(tensors, Graph(*map(torch.from_numpy, graph)), learning.TorchOps)
    assert_allclose(logits(weights, graph, NumpyOps), expected, atol=1e-3)


def test_a_pair_has_the_same_graph_and_scores_in_any_batch(aligner):
    pairs = PAIRS[:30] + ODD
    for pair, together in zip(pairs, graphs(aligner, pairs), strict=True):
        assert_equal(graphs(aligner, [pair])[0], together)
    assert [aligner.align([pair])[0] for pair in pairs] == aligner.align(pairs)


def test_the_indices_of_a_graph_point_to_the_neighbours(aligner):
    steps = [(di, dj) for di in (-1, 0, 1) for dj in (-1, 0, 1) if di or dj]
    for (x, y), (graph, (_, i, j)) in zip(PAIRS[:10], graphs(aligner, PAIRS[:10]), strict=True):
        links = list(zip(i.tolist(), j.tolist(), strict=True))
        numbers = {link: k for k, link in enumerate(links)}
        assert graph.around.tolist() == [[numbers.get((a + di, b + dj), -1) for di, dj in steps] for a, b in links]
        assert graph.ends.tolist() == [[a, len(x) + b] for a, b in links]
        sentences = range(len(x)), range(len(x), len(x) + len(y))
        beside = [[k + step if k + step in words else -1 for step in (-1, 1)] for words in sentences for k in words]
        assert graph.beside.tolist() == beside


def test_an_example_that_training_swaps_is_that_of_the_swapped_text(aligner):
    counts = aligner.counts
    other = type(counts)(counts.settings, *counts.units[::-1])
    l1_units, l2_units, links = counts.table.entries()
    other.table.add(l2_units, l1_units, links)
    other.tallies = counts.tallies[::-1]
    reverse = replace(aligner, vocabularies=aligner.vocabularies.flipped(), counts=other)
    pair = sample.generate(1, 7)[0]
    (ours,), (theirs,) = graphs(aligner, [(pair.l1, pair.l2)]), graphs(reverse, [(pair.l2, pair.l1)])
    turned = swapped(learning.Example.of_gold(*ours, Gold(frozenset(), frozenset()))).graph
    order = np.lexsort(ours[1][1:])
    assert_allclose(shipped().scores(turned)[order], shipped().scores(theirs[0]), atol=1e-4)


def test_an_untrained_corrector_keeps_the_links_of_the_mean(aligner):
    plain = train(PAIRS, settings=["corrector=none", "decode.rule=mean"], counts_only=True, progress=False)
    found = replace(aligner, corrector=untrained()).align(PAIRS)
    assert list(map(str, found)) == list(map(str, plain.align(PAIRS)))


def test_a_saved_model_keeps_its_own_copy_of_the_weights(aligner, tmp_path):
    replace(aligner, corrector=untrained()).save(tmp_path / "model")
    assert_equal(dict(load(tmp_path / "model").corrector.weights), dict(untrained().weights))


def test_the_shipped_weights_are_small_and_need_no_torch():
    assert SHIPPED.stat().st_size < 2**20
    program = (
        "import sys, pyro_embedalign; "
        "found = pyro_embedalign.train([('a b', 'x y')], counts_only=True); found.align([('a b', 'x y')]); "
        "assert found.corrector and 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)


def test_the_scaling_recovers_the_odds_that_the_links_were_drawn_with():
    rng = np.random.default_rng(0)
    found = 2 * rng.normal(size=20_000)
    targets = rng.random(len(found)) < 1 / (1 + np.exp(0.3 - 0.5 * found))
    assert learning.scaling(found, targets, np.ones(len(found))) == pytest.approx((0.5, -0.3), abs=0.05)


@pytest.mark.parametrize("name", ["xlwa/es", "gold/zhen"])
def test_it_gains_on_languages_whose_gold_it_never_saw(name, data_root):
    task = load_task(name, "dev")
    aligner, scored = train(task.pairs, counts_only=True, progress=False), task.pairs[-len(task.gold) :]
    corrected, plain = (score(task.gold, a.align(scored))["aer"] for a in (aligner, replace(aligner, corrector=None)))
    assert corrected < plain - 0.5
