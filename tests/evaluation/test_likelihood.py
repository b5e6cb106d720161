import itertools
import json

import numpy as np
import pytest
import torch
from torch.distributions import Normal

from pyro_embedalign.evaluation.likelihood import held_out_likelihood
from pyro_embedalign.hints.user_hints import UserHints
from pyro_embedalign.text.bitext import Bitext
from tests.tiny import batch_of, tiny_aligner

PAIR = ("b", "v w")
GRID = torch.linspace(-9, 9, 61, dtype=torch.double)


def by_quadrature(aligner):
    """log p(x, y) of `PAIR` under the uniform prior, for a z of two dimensions.

    Given the links, NULL's z and the word's are independent, so each is an integral over a plane.
    """
    direction, batch = aligner.forward, batch_of(aligner, [PAIR])
    z, cell = torch.cartesian_prod(GRID, GRID), (GRID[1] - GRID[0]) ** 2
    p_x = direction.l1_given_z.exact()(z).exp()[:, batch.l1.ids[0, 0]]
    p_y = direction.l2.given_z.exact()(z).exp()[:, batch.l2.ids[0]]

    def given_prior(log_p_z):
        p_z, total = log_p_z.exp() * cell, 0
        for links in map(torch.tensor, itertools.product([False, True], repeat=2)):
            total = total + (p_z @ p_y[:, ~links].prod(1)) * (p_z @ (p_x * p_y[:, links].prod(1))) / 4
        return total

    if not hasattr(direction.latent, "z_given_s"):
        return given_prior(direction.latent(batch).log_prob(z)).log().item()
    s = torch.cartesian_prod(GRID[::2], GRID[::2])
    p_s = Normal(0.0, 1.0).log_prob(s).sum(1).exp() * 4 * cell
    return (p_s @ given_prior(direction.latent.z_given_s(s[:, None]).log_prob(z))).log().item()


@pytest.mark.parametrize("latent", ["standard", "sentence", "mixture", "student", "flow"])
@torch.no_grad()
def test_the_bound_lies_between_the_elbo_and_the_likelihood_by_quadrature(latent):
    aligner = tiny_aligner("dim=2", "guide=bow", f"latent={latent}", "likelihood.negatives=1")
    for parameter in aligner.parameters():
        parameter *= 0.5  # so that the grid resolves every density
    aligner.forward.encoder.scale.bias += 1  # a narrow guide would need far more samples
    truth = by_quadrature(aligner)
    few = held_out_likelihood(aligner.forward, aligner.encode(Bitext.from_pairs([PAIR] * 400)), 5, seed=0)
    assert few["elbo"] + 0.1 < few["log_likelihood"] < truth
    many = held_out_likelihood(aligner.forward, aligner.encode(Bitext.from_pairs([PAIR])), 6000, seed=0)
    assert many["log_likelihood"] == pytest.approx(truth, abs=0.12) and many["log_likelihood"] > few["log_likelihood"]


def test_the_hmms_two_forms_agree_and_hints_and_empty_pairs_are_left_out():
    bitext, results = Bitext.from_pairs([("a b c", "u v"), ("", "u"), PAIR]), []
    for prior, text in (("hmm", bitext), ("hmm_markov", UserHints([[(0, 1)]]).added_to(bitext))):
        aligner = tiny_aligner(f"prior={prior}")
        results.append(held_out_likelihood(aligner.forward, aligner.encode(text), 4, seed=0))
    assert results[0] == pytest.approx(results[1]) and np.isfinite(list(results[0].values())).all()


def test_a_point_has_a_likelihood_only_if_it_does_not_generate_its_own_word():
    bitext = Bitext.from_pairs([PAIR])
    conditional, autoencoder = tiny_aligner("+experiment=nibm"), tiny_aligner("latent=point")
    found = held_out_likelihood(conditional.forward, conditional.encode(bitext), 3, seed=0)
    assert found["elbo"] == pytest.approx(found["log_likelihood"])
    assert held_out_likelihood(autoencoder.forward, autoencoder.encode(bitext), 3, seed=0) == {}


def test_a_run_reports_both(sample_run):
    test = json.loads((sample_run / "metrics.json").read_text())["test"]
    assert test["elbo"] < test["log_likelihood"] < 0
