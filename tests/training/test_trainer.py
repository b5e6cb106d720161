import math

import pytest
import torch

from pyro_embedalign import load
from pyro_embedalign.config.compose import compose
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer
from tests.tiny import options

BITEXT = Bitext.from_pairs((pair.l1, pair.l2) for pair in sample.generate(60, 0))


def train(*overrides):
    config = compose("device=cpu", "dim=16", "trainer.epochs=3", "trainer.batch_size=20", "trainer.lr=0.02", *overrides)
    trainer = Trainer(config, BITEXT, progress=False)
    return trainer.aligner, list(trainer.epochs())


@pytest.mark.parametrize("likelihood", options("likelihood"))
@pytest.mark.parametrize("prior", options("prior"))
@pytest.mark.parametrize("guide", options("guide"))
@pytest.mark.slow
def test_every_guide_prior_and_likelihood_trains(guide, prior, likelihood):
    few_negatives = ["likelihood.negatives=5"] * (likelihood != "softmax")
    longer = ["trainer.epochs=5", "guide.hide=0.2"] * (guide == "context")  # hidden words are slow to learn
    aligner, epochs = train(f"guide={guide}", f"prior={prior}", f"likelihood={likelihood}", *few_negatives, *longer)
    assert epochs[-1].loss < 0.9 * epochs[0].loss
    assert all(i < 2 and j < 3 for i, j in aligner.align([("the car", "la voiture rouge")])[0])


def test_a_seed_repeats_a_run_exactly():
    first, again, other = (train(f"seed={seed}", "likelihood.negatives=5")[0].networks.directions for seed in (1, 1, 2))
    assert all(map(torch.equal, first.parameters(), again.parameters()))
    assert not all(map(torch.equal, first.parameters(), other.parameters()))


def test_the_elbo_is_reported_apart_from_the_annealed_loss():
    annealed, plain = train()[1][-1], train("trainer.kl.anneal=false")[1][-1]
    assert (annealed.kl_weight, plain.kl_weight) == (0, 1)
    assert math.isclose(annealed.elbo, -annealed.loss - annealed.kl, rel_tol=1e-5)
    assert math.isclose(plain.elbo, -plain.loss)
    assert plain.kl < annealed.kl


@pytest.mark.slow
def test_one_process_trains_the_same_weights_as_two():
    two = train("+experiment=align", "threads=2")[0].networks.directions
    one = train("+experiment=align", "threads=1", "trainer.processes=1")[0].networks.directions
    assert all(map(torch.equal, one.parameters(), two.parameters()))
    assert all(direction.l2.prior.context.weight.any() for direction in two)  # they start at zero


@pytest.mark.gpu
@pytest.mark.parametrize("settings", ["guide=bow", "guide=birnn prior=diagonal", "+experiment=align"])
def test_a_model_trained_on_a_gpu_gives_the_same_links_on_a_cpu(settings, tmp_path):
    aligner, epochs = train(*settings.split(), "device=cuda")
    assert epochs[-1].loss < epochs[0].loss
    assert aligner.substitute("the red car", 2)
    aligner.save(tmp_path / "model")
    on_cpu = load(tmp_path / "model", "cpu")
    assert list(map(str, on_cpu.align_bitext(BITEXT))) == list(map(str, aligner.align_bitext(BITEXT)))
