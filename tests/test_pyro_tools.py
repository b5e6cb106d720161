"""Pyro's own tools, on an aligner from `build` or `load`."""

import copy
import pickle

import numpy as np
import pyro
import pytest
import torch
from pyro import poutine
from pyro.infer import SVI, JitTraceEnum_ELBO, Predictive, Trace_ELBO, infer_discrete
from pyro.infer.autoguide import AutoNormal
from pyro.infer.inspect import get_model_relations
from torch.testing import assert_close

from pyro_embedalign import InputError, build, load, score
from pyro_embedalign.links.files import Gold
from pyro_embedalign.text import sample
from tests.conftest import FIXTURES
from tests.tiny import PAIRS, batch_of, plain_elbo, tiny_aligner

SAMPLE = sample.generate(200, 0)
TEXT = [(pair.l1, pair.l2) for pair in SAMPLE]
SMALL = ["dim=8", "words.input_dim=8", "device=cpu"]


def svi_of(aligner, optimizer=None, loss=None):
    return SVI(aligner.model, aligner.guide, optimizer or pyro.optim.Adam({"lr": 0.03}), loss or plain_elbo())


def values(aligner):
    return [parameter.detach().clone() for parameter in aligner.parameters()]


@pytest.mark.parametrize("experiment, settings", [("enfr", ["guide=bow", "latent=point"]), ("align", ["latent=flow"])])
def test_after_a_users_own_loop_it_aligns_saves_and_pickles(experiment, settings, tmp_path):
    aligner = build(TEXT, experiment, [*SMALL, *settings])
    svi, batch, gold = svi_of(aligner), batch_of(aligner, TEXT), [Gold(pair.links, pair.links) for pair in SAMPLE]
    before = aligner.align(TEXT)
    torch.manual_seed(0)
    for _ in range(40):
        svi.step(batch)
    assert score(gold, aligner.align(TEXT))["aer"] < score(gold, before)["aer"] - 10
    aligner.save(tmp_path / "model")
    for same in load(tmp_path / "model", "cpu"), pickle.loads(pickle.dumps(aligner)), copy.deepcopy(aligner):
        assert same.align(TEXT) == aligner.align(TEXT)
        assert np.array_equal(same.embed(["the car"])[0].mean, aligner.embed(["the car"])[0].mean)  # no dropout
    assert aligner.forward.training


def test_a_flow_moves_the_embedding_and_the_z_of_links():
    aligner = tiny_aligner("latent=flow", "guide=bow")
    batch = batch_of(aligner, PAIRS[:1])
    aligner.forward.encoder.scale.bias.data.fill_(-40)  # so that a draw is its centre
    z = poutine.trace(aligner.guide).get_trace(batch).nodes["z"]["value"].detach()
    assert_close(torch.from_numpy(aligner.embed([PAIRS[0][0]])[0].mean), z[0, 1:])
    assert_close(aligner.forward.mean(batch.l1), z)
    assert not torch.allclose(aligner.forward.encoder.mean(batch.l1), z, atol=0.01)


@pytest.mark.parametrize("setting", ["directions=both", "counts=dirichlet"])
def test_build_makes_nothing_that_the_users_loop_would_leave_untrained(setting):
    with pytest.raises(InputError, match="one direction and no counts"):
        build(PAIRS, "align", [setting])
    assert not build(PAIRS, "embed", SMALL).counts


def test_every_weight_has_a_name_a_rate_and_a_state(tmp_path):
    aligner = build(PAIRS, settings=SMALL)
    optimizer = pyro.optim.Adam(lambda name: {"lr": 0.1 if name == "embedalign.encoder.null" else 0.0})
    before = dict(zip(dict(aligner.forward.named_parameters()), values(aligner), strict=True))
    svi_of(aligner, optimizer).step(batch_of(aligner, PAIRS))
    moved = [name for name, now in aligner.forward.named_parameters() if not torch.equal(now, before[name])]
    assert moved == ["encoder.null"]
    assert set(optimizer.get_state()) == {f"embedalign$$${name}" for name in before} and len(before) == 18


def test_a_saved_model_and_optimiser_go_on_as_if_never_stopped(tmp_path):
    def step(aligner, optimizer):
        torch.manual_seed(0)
        aligner.forward.train()
        svi_of(aligner, optimizer).step(batch_of(aligner, PAIRS))

    first, optimizer = build(PAIRS, settings=SMALL), pyro.optim.Adam({"lr": 0.1})
    step(first, optimizer)
    first.save(tmp_path / "model")
    state = copy.deepcopy(optimizer.get_state())
    step(first, optimizer)
    pyro.clear_param_store()
    second, optimizer = load(tmp_path / "model", "cpu"), pyro.optim.Adam({"lr": 0.1})
    optimizer.set_state(state)
    step(second, optimizer)
    assert_close(values(second), values(first))


def test_a_scheduler_lowers_every_rate():
    aligner = build(PAIRS, settings=SMALL)
    scheduler = pyro.optim.ExponentialLR({"optimizer": torch.optim.SGD, "optim_args": {"lr": 0.01}, "gamma": 0.5})
    svi_of(aligner, scheduler).step(batch_of(aligner, PAIRS))
    scheduler.step()
    assert [state["scheduler"]["_last_lr"] for state in scheduler.get_state().values()] == [[0.005]] * 18


@pytest.mark.parametrize("settings", [[], ["prior=tests.handlers.outside.Sloped"]], ids=["built in", "pyro.param"])
def test_two_models_that_train_in_turns_each_get_the_weights_that_they_would_alone(settings):
    def train(*aligners):
        steps = [(svi_of(aligner), batch_of(aligner, PAIRS)) for aligner in aligners]
        for svi, batch in steps * 2:
            torch.manual_seed(0)
            svi.step(batch)
        return [svi.optim.get_state() for svi, _ in steps]

    alone, first, second = (build(PAIRS, settings=[*SMALL, *settings]) for _ in range(3))
    untrained = values(alone)
    train(alone)
    states = train(first, second)
    assert_close([values(first), values(second)], [values(alone)] * 2)
    assert len({*states[0], *states[1]}) == 2 * len(untrained)
    assert sum(map(torch.equal, values(alone), untrained)) <= 1  # the prior's bias cancels in its softmax


@pytest.mark.parametrize("experiment", ["enfr", "align"])
def test_the_graph_has_the_stories_sites(experiment):
    aligner = build(PAIRS, experiment, SMALL)
    batch = batch_of(aligner, PAIRS)
    parents = get_model_relations(aligner.model, (batch,))["sample_sample"]
    assert set(parents) == set("zxay") and parents["x"] == ["z"] and "z" in parents["y"]
    assert experiment == "align" or (parents["y"], parents["a"]) == (["z", "a"], [])
    assert "z -> y" in pyro.render_model(aligner.model, model_args=(batch,), render_distributions=True).source


def test_trace_elbo_works_where_nothing_is_enumerated():
    aligner, losses = tiny_aligner("prior=hmm"), []
    for objective in Trace_ELBO(), plain_elbo():
        torch.manual_seed(0)
        loss = objective.differentiable_loss(aligner.model, aligner.guide, batch_of(aligner, PAIRS))
        losses.append([loss, torch.autograd.grad(loss, aligner.forward.l2.prior.jumps)])
    assert_close(*losses)


@pytest.mark.filterwarnings("ignore")  # torch's tracer warns of each length that it takes as fixed
@pytest.mark.parametrize("prior", ["uniform", "hmm"])
def test_the_jit_trains_as_pyro_does_without_it(prior):
    results = []
    for objective in JitTraceEnum_ELBO(max_plate_nesting=2, strict_enumeration_warning=False), plain_elbo():
        aligner = build(PAIRS, settings=[*SMALL, "guide=bow", "latent=point", "likelihood=softmax", f"prior={prior}"])
        svi, batches = svi_of(aligner, pyro.optim.SGD({"lr": 0.05}), objective), [PAIRS[:2], PAIRS[2:]]
        batches = [batch_of(aligner, pairs) for pairs in batches]
        results.append([[svi.step(batch=batch) for batch in batches * 4], values(aligner)])
    assert_close(*results, rtol=1e-3, atol=1e-4)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("experiment", ["enfr", "align"])
@pytest.mark.slow
def test_the_jit_draws_afresh_at_each_step_and_learns(experiment):
    aligner = build(TEXT[:20], experiment, [*SMALL, "likelihood.negatives=8"])
    objective = JitTraceEnum_ELBO(max_plate_nesting=2, strict_enumeration_warning=False)
    svi, batch = svi_of(aligner, loss=objective), batch_of(aligner, TEXT[:20])
    torch.manual_seed(0)
    before = [objective.differentiable_loss(aligner.model, aligner.guide, batch=batch).item() for _ in range(3)]
    assert len(set(before)) == 3 and [svi.step(batch=batch) for _ in range(20)][-1] < 0.9 * min(before)


@pytest.mark.parametrize("prior", ["uniform", "hmm"])
def test_an_autoguide_fits_z(prior):
    aligner = build(PAIRS, settings=[*SMALL, f"prior={prior}"])
    batch, guide = (
        batch_of(aligner, PAIRS),
        AutoNormal(poutine.block(aligner.model, hide=["a"])),
    )
    svi = SVI(aligner.model, guide, pyro.optim.Adam({"lr": 0.1}), plain_elbo())
    torch.manual_seed(0)
    losses = [svi.step(batch) for _ in range(30)]
    assert np.mean(losses[-5:]) < 0.6 * losses[0] and guide.median(batch)["z"].shape == (4, 4, 8)


def inferred_links(aligner, batch, temperature):
    story = poutine.condition(aligner.model, {"z": aligner.forward.mean(batch.l1)})
    inferred = infer_discrete(story, first_available_dim=-3, temperature=temperature)
    return poutine.trace(inferred).get_trace(batch).nodes["a"]["value"]


@pytest.mark.parametrize(
    "settings", ["prior=uniform", "prior=diagonal", "prior=hmm", "prior=hmm_markov", "prior=hmm collocation=history"]
)
@pytest.mark.parametrize("seed", range(2))
def test_infer_discrete_gives_the_networks_best_path(settings, seed):
    aligner = tiny_aligner(*settings.split(), f"seed={seed}")
    batch = batch_of(aligner, PAIRS)
    mask = batch.l2.mask
    assert inferred_links(aligner, batch, 0)[mask].tolist() == aligner.forward.links(batch).best_path[mask].tolist()


def test_it_does_so_for_one_pair_of_one_word():
    aligner = tiny_aligner("prior=hmm")
    batch = batch_of(aligner, PAIRS[2:3])
    assert torch.equal(inferred_links(aligner, batch, 0), aligner.forward.links(batch).best_path)


def test_it_does_so_for_a_saved_default_aligner():
    aligner = load(FIXTURES / "format3" / "default" / "model", "cpu")
    batch = batch_of(aligner, TEXT[:20])
    best = aligner.forward.links(batch).best_path[batch.l2.mask]
    assert torch.equal(inferred_links(aligner, batch, 0)[batch.l2.mask], best) and len(best.unique()) > 5


@pytest.mark.parametrize("way", ["infer_discrete", "a trace", "Predictive"])
def test_the_hmms_site_a_is_a_draw_from_the_posterior(way):
    aligner, copies = tiny_aligner("prior=hmm", "seed=1"), 1500
    for parameter in aligner.parameters():
        parameter.data *= 0.6  # so that several paths are likely
    one, batch = batch_of(aligner, PAIRS), batch_of(aligner, PAIRS * copies)
    torch.manual_seed(0)
    if way == "Predictive":
        z = aligner.forward.mean(one.l1).detach().expand(copies, -1, -1, -1)
        links = Predictive(aligner.model, {"z": z}, return_sites=["a"], parallel=True)(one)["a"]
    elif way == "a trace":
        story = poutine.condition(aligner.model, {"z": aligner.forward.mean(batch.l1)})
        links = poutine.trace(story).get_trace(batch).nodes["a"]["value"]
    else:
        links = inferred_links(aligner, batch, 1)
    shares = torch.nn.functional.one_hot(links.view(copies, len(PAIRS), -1), 4).double().mean(0)
    marginals = aligner.forward.links(one).marginals
    assert_close(shares[one.l2.mask], marginals[one.l2.mask], atol=0.05, rtol=0)
