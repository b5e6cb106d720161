"""The objective under any prior and guide, against Pyro's plain `TraceEnum_ELBO` and against closed forms."""

import pyro
import pyro.distributions as dist
import pytest
import torch
from pyro import poutine
from pyro.infer import config_enumerate
from torch.testing import assert_close

from pyro_embedalign import InputError
from pyro_embedalign.config.compose import compose
from pyro_embedalign.elbo import AnnealedELBO
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer
from tests.tiny import PAIRS, batch_of, gradients, options, plain_elbo, tiny_aligner

OUTSIDE = "tests.handlers.outside"


def loss_and_kl(aligner, batch, weight=1.0, **choices):
    torch.manual_seed(0)
    objective = AnnealedELBO(weight, **choices)
    return objective.differentiable_loss(aligner.model, aligner.guide, batch), objective.kl


def pyros_loss(aligner, batch):
    """At the same draws."""
    torch.manual_seed(0)
    return plain_elbo().differentiable_loss(config_enumerate(aligner.model), aligner.guide, batch)


@pytest.mark.parametrize("latent", options("latent"))
def test_at_weight_1_it_is_pyros_loss_within_sampling_error(latent):
    aligner, copies = tiny_aligner("guide=bow", f"latent={latent}"), 2000
    for parameter in aligner.parameters():
        parameter.data *= 0.5
    if latent == "point":
        aligner.forward.float()  # as the improper prior's zeros are
    batch = batch_of(aligner, PAIRS * copies)
    (ours, kl), theirs = loss_and_kl(aligner, batch), pyros_loss(aligner, batch)
    assert latent == "point" or kl / copies > 3
    assert abs(ours - theirs) <= 0.02 * kl + 1e-5 * theirs


@pytest.mark.parametrize("prior", options("prior"))
@pytest.mark.parametrize("latent", ["standard", "flow", f"{OUTSIDE}.Clustered", f"{OUTSIDE}.GuidedClusters"])
def test_with_a_sampled_kl_it_has_pyros_value_and_gradient(latent, prior):
    named = ([], {"latent": latent}) if "." in latent else ([f"latent={latent}"], {})
    aligner = tiny_aligner(f"prior={prior}", *named[0], **named[1])
    batch = batch_of(aligner, PAIRS)
    ours, theirs = loss_and_kl(aligner, batch, closed_form=False)[0], pyros_loss(aligner, batch)
    assert_close([ours, *gradients(ours, aligner.forward)], [theirs, *gradients(theirs, aligner.forward)])


@pytest.mark.parametrize("latent", ["mixture", "student", "flow"])
def test_a_sampled_kl_is_log_q_minus_log_p_and_is_annealed(latent):
    aligner = tiny_aligner(f"latent={latent}")
    batch = batch_of(aligner, PAIRS)
    torch.manual_seed(0)
    site = poutine.trace(aligner.guide).get_trace(batch).nodes["z"]
    log_ratio = site["fn"].log_prob(site["value"]) - aligner.forward.latent(batch).log_prob(site["value"])
    (whole, kl), (annealed, same_kl) = loss_and_kl(aligner, batch), loss_and_kl(aligner, batch, 0.25)
    assert_close([kl, same_kl], [log_ratio[batch.positions].sum().detach()] * 2)
    assert_close(whole - annealed, 0.75 * kl)


@pytest.mark.parametrize("prior", ["uniform", "hmm"])
def test_an_enumerated_cluster_gives_the_terms_of_the_mixture(prior):
    results = []
    for latent in ("pyro_embedalign.latents.MixtureLatent", f"{OUTSIDE}.Clustered"):
        aligner = tiny_aligner(f"prior={prior}", latent=latent)
        loss, kl = loss_and_kl(aligner, batch_of(aligner, PAIRS), 0.3)
        results.append([loss, kl, *gradients(loss, aligner.forward)])
    assert_close(*results)


def test_no_closed_form_is_used_where_the_guide_draws_a_parent_from_its_child():
    def model():
        pyro.sample("z", dist.Normal(pyro.sample("s", dist.Normal(0.0, 1.0)), 1.0))

    def guide():  # the same joint distribution, so the KL is 0
        pyro.sample("s", dist.Normal(pyro.sample("z", dist.Normal(0.0, 2**0.5)) / 2, 0.5**0.5))

    torch.manual_seed(0)
    copies = pyro.plate("copies", 20_000, dim=-1)
    assert abs(AnnealedELBO().loss(copies(model), copies(guide))) / 20_000 < 0.02


def test_a_run_of_the_guide_alone_changes_no_later_loss():
    aligner, objective = tiny_aligner("latent=mixture"), AnnealedELBO()
    batch = batch_of(aligner, PAIRS)
    aligner.guide(batch_of(aligner, PAIRS[:1]))
    torch.manual_seed(0)
    assert_close(objective.differentiable_loss(aligner.model, aligner.guide, batch), pyros_loss(aligner, batch))


@pytest.mark.filterwarnings("ignore:Found vars in model")
def test_a_continuous_site_with_no_guide_is_refused():
    aligner = tiny_aligner(latent=f"{OUTSIDE}.Unguided")
    with pytest.raises(InputError, match="the model samples 'topic', but the guide does not"):
        loss_and_kl(aligner, batch_of(aligner, PAIRS))


@pytest.mark.parametrize("latent", ["mixture", "student", "flow"])
def test_training_on_whole_batches_reports_a_negative_elbo_that_rises(latent):
    settings = "guide=bow", "dim=8", "trainer.batch_size=60", "trainer.kl.anneal=false", "trainer.lr=0.03"
    bitext = Bitext.from_pairs((pair.l1, pair.l2) for pair in sample.generate(60, 0))
    first, *_, last = Trainer(compose(f"latent={latent}", *settings, "trainer.epochs=12"), bitext, False).epochs()
    assert first.elbo < last.elbo < 0 < last.kl < last.loss
