import pytest
import torch
from pyro import poutine

from tests.by_hand import SOME, assert_elbo_and_marginals, ids, link_prior, paths, softmax
from tests.tiny import batch_of, tiny_aligner


def collocation_paths(name, l2, y, z, factor):
    """Position 0 stands for c = 1. Summing over a is then summing P(a) alone, which gives 1."""
    y, collocation = ids(l2.given_z, y), l2.prior
    words = [z.new_zeros(3)] * 2 + [l2.given_z.vectors.rows.weight[word] for word in y]
    history = torch.stack([collocation.history(torch.cat([words[j + 1], words[j]])).tanh() for j in range(len(y))])
    p_c, p_a = 0.2 * collocation.gate(history)[:, 0].sigmoid(), link_prior(name, collocation.prior, z, len(y))

    def step(j, i, last):
        if i == 0:
            return p_c[j] * softmax(l2.given_z, history)[j, y[j]] * factor(j, 0)
        return (1 - p_c[j]) * p_a(j, i, last) / (1 - p_a(j, 0, last)) * softmax(l2.given_z, z)[i, y[j]] * factor(j, i)

    return paths(z, y, step)


@pytest.mark.parametrize("hints", [False, True])
@pytest.mark.parametrize("prior", ["uniform", "diagonal", "hmm"])
def test_the_elbo_and_the_marginals_equal_a_sum_over_every_path(prior, hints):
    aligner = tiny_aligner(f"prior={prior}", "collocation=history")
    assert_elbo_and_marginals(aligner, prior, collocation_paths, hints)


def test_collocation_is_an_enumerated_binary_site():
    aligner = tiny_aligner("collocation=history")
    site = poutine.trace(aligner.model).get_trace(batch_of(aligner, SOME)).nodes["c"]
    assert site["infer"]["enumerate"] == "parallel" and site["fn"].enumerate_support().unique().tolist() == [0, 1]
