import pytest
import torch
from pyro import poutine
from pyro.infer import Predictive, infer_discrete
from torch.testing import assert_close

from pyro_embedalign.priors import HMMPrior
from tests.tiny import PAIRS, batch_of, gradients, plain_elbo, tiny_aligner


def both_hmms(seed):
    """The same weights under the collapsed prior and under the `pyro.markov` one."""
    return (tiny_aligner(f"prior={prior}", f"seed={seed}") for prior in ("hmm", "hmm_markov"))


@pytest.mark.parametrize("seed", range(3))
def test_the_collapsed_hmm_equals_the_markov_story_in_value_and_gradient(seed):
    results = []
    for aligner in both_hmms(seed):
        torch.manual_seed(seed)
        loss = plain_elbo().differentiable_loss(aligner.model, aligner.guide, batch_of(aligner, PAIRS))
        results.append([loss, *gradients(loss, aligner.forward)])
    assert_close(*results)


@pytest.mark.parametrize("seed", range(3))
def test_the_collapsed_hmm_equals_the_markov_story_in_marginals_and_best_path(seed):
    collapsed, markov = both_hmms(seed)
    batch, size = batch_of(collapsed, PAIRS), 4
    links = collapsed.forward.links(batch)
    story = poutine.condition(markov.model, {"z": markov.forward.encoder.mean(batch.l1)})
    marginals = plain_elbo().compute_marginals(story, lambda batch: None, batch)
    best = poutine.trace(infer_discrete(story, first_available_dim=-3, temperature=0)).get_trace(batch)
    for j, real in enumerate(batch.l2.mask.T):
        states = marginals[f"a_{j}"].probs[:, 0]
        expected = torch.cat([states[:, :size].sum(1, keepdim=True), states[:, size + 1 :]], 1)
        assert_close(links.marginals[real, j], expected[real])
    # Pyro's best path also takes the best move at each padded word, so only the longest sentence compares.
    path = [max(0, int(best.nodes[f"a_{j}"]["value"][1]) - size) for j in range(3)]
    assert links.best_path[1].tolist() == path


@pytest.mark.parametrize("parallel", [False, True])
def test_the_collapsed_hmm_samples_what_it_scores(parallel):
    aligner = tiny_aligner("prior=hmm")
    batch, count = batch_of(aligner, PAIRS[:1]), 4000 if parallel else 300
    z = aligner.forward.encoder.mean(batch.l1).detach()
    hmm = poutine.trace(poutine.condition(aligner.model, {"z": z})).get_trace(batch).nodes["y"]["fn"]
    sentences = torch.cartesian_prod(torch.arange(6), torch.arange(6))
    expected = hmm.log_prob(sentences[:, None, None, :]).exp().flatten().detach()
    assert float(expected.sum()) == pytest.approx(1)

    fixed = {"z": z.expand(count, *z.shape)}
    y = Predictive(poutine.uncondition(aligner.model), fixed, parallel=parallel)(batch)["y"].view(count, 2)
    shares = (y[:, 0] * 6 + y[:, 1]).bincount(minlength=36) / count
    assert ((shares - expected).abs() < 4 * (expected / count).sqrt() + 1 / count).all()


def test_a_subclass_with_its_own_jumps_has_a_say_in_decoding_with_the_counts():
    class Mirrored(HMMPrior):
        def moves(self, z, positions):
            return super().moves(z, positions).flip(1)

    z, emissions, mask = torch.zeros(1, 3, 2), -torch.arange(9.0).view(1, 3, 3), torch.ones(1, 3, dtype=torch.bool)
    assert HMMPrior(2).evidence(z, emissions, mask, mask) is emissions
    prior = Mirrored(2)
    assert_close(prior.evidence(z, emissions, mask, mask).exp(), prior.posterior(z, emissions, mask, mask).marginals)
