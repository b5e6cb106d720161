import itertools
import math

import numpy as np
import pytest
import torch
from pyro import poutine
from pyro.infer import Predictive
from torch.testing import assert_close

from pyro_embedalign import InputError
from pyro_embedalign.batch import Batch
from pyro_embedalign.elbo import AnnealedELBO
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from tests.by_hand import PRIORS, assert_same, elbo_and_draws, l1_half, l2_half, prior_by_hand, rows
from tests.tiny import PAIRS, batch_of, gradients, options, tiny_aligner


def pyro_elbo(aligner, batch, noise, weight=1.0):
    """The objective that SVI climbs, at z = mean + scale * noise."""

    def guide(batch):
        loc, scale = aligner.forward.encoder(batch.l1)
        z = loc + scale * noise[: len(batch), : loc.shape[1]]
        poutine.replay(aligner.guide, trace=fixed(z))(batch)

    return -AnnealedELBO(weight).differentiable_loss(aligner.model, guide, batch)


def fixed(z):
    trace = poutine.Trace()
    trace.add_node("z", type="sample", is_observed=False, value=z, infer={})
    return trace


def equation_4(aligner, prior, x, y, noise, weight):
    """For one pair, with a sum over every alignment of the whole sentence."""
    direction, batch = aligner.forward, batch_of(aligner, [(x, y)])
    x, y = batch.l1.ids[0], batch.l2.ids[0]
    m, n = len(x), len(y)
    loc, scale = (part[0] for part in direction.encoder(batch.l1))
    z = loc + scale * noise[: m + 1]
    p_x, p_y = (
        (z @ layer.vectors.rows.weight.T + layer.bias[:-1]).softmax(-1)
        for layer in (direction.l1_given_z, direction.l2.given_z)
    )
    l1 = sum(p_x[i + 1, x[i]].log() for i in range(m))
    l2 = sum(
        math.prod(prior_by_hand(prior, i, j, m, n) * p_y[i, y[j]] for j, i in enumerate(a))
        for a in itertools.product(range(m + 1), repeat=n)
    ).log()
    kl = (0.5 * (loc**2 + scale**2 - 1) - scale.log()).sum()
    return l1 + l2 - weight * kl


@pytest.mark.parametrize("weight", [1.0, 0.3, 0.0])
@pytest.mark.parametrize("likelihood", options("likelihood"))  # CSS is exact here: its negatives cover the rest
@pytest.mark.parametrize("prior", ["uniform", "diagonal"])
@pytest.mark.parametrize("guide", ["bow", "birnn"])
def test_the_enumerated_elbo_is_equation_4(guide, prior, likelihood, weight):
    aligner = tiny_aligner(f"guide={guide}", f"prior={prior}", f"likelihood={likelihood}")
    pairs, noise = PAIRS[:3], torch.randn(3, 4, 3, dtype=torch.double)
    ours = pyro_elbo(aligner, batch_of(aligner, pairs), noise, weight)
    expected = sum(equation_4(aligner, prior, *pair, noise[k], weight) for k, pair in enumerate(pairs))
    assert_close(ours, expected)
    assert_close(gradients(ours, aligner.forward), gradients(expected, aligner.forward))


@pytest.mark.parametrize("prior", options("prior"))
@pytest.mark.parametrize("guide", options("guide"))
def test_padding_changes_nothing(guide, prior):
    chances = {"conv": ["dropout", "context_dropout"], "context": ["hide"]}.get(guide, [])
    no_dropout = [f"guide.{chance}=0" for chance in chances]
    aligner = tiny_aligner(f"guide={guide}", f"prior={prior}", *no_dropout)
    noise = torch.randn(4, 4, 3, dtype=torch.double)
    together = pyro_elbo(aligner, batch_of(aligner, PAIRS), noise)
    apart = sum(pyro_elbo(aligner, batch_of(aligner, [pair]), noise[k:]) for k, pair in enumerate(PAIRS))
    assert_close(together, apart)
    assert_close(gradients(together, aligner.forward), gradients(apart, aligner.forward))


def test_the_story_has_its_four_sites_in_their_plates():
    aligner = tiny_aligner()
    trace = poutine.trace(aligner.model).get_trace(batch_of(aligner, PAIRS))
    plates = {name: {frame.name for frame in trace.nodes[name]["cond_indep_stack"]} for name in "zxay"}
    l1, l2 = {"sentences", "l1_words"}, {"sentences", "l2_words"}
    assert plates == {"z": l1, "x": l1, "a": l2, "y": l2}
    assert trace.nodes["a"]["infer"]["enumerate"] == "parallel"


@pytest.mark.parametrize("parallel", [False, True])
def test_predictive_samples_words_from_the_whole_vocabulary(parallel):
    aligner = tiny_aligner()
    for layer in (aligner.forward.l1_given_z, aligner.forward.l2.given_z):
        torch.nn.init.zeros_(layer.vectors.rows.weight)  # so that no word is rare
    model = poutine.uncondition(aligner.model)
    samples = Predictive(model, guide=aligner.guide, num_samples=150, parallel=parallel)(batch_of(aligner, PAIRS[:1]))
    assert samples["x"].shape == (150, 1, 4) and samples["y"].shape == (150, 1, 2)
    assert set(samples["x"].flatten().tolist()) == set(range(len(aligner.l1)))
    assert set(samples["y"].flatten().tolist()) == set(range(len(aligner.l2)))


def test_neural_ibm1_is_a_conditional_mixture_with_no_kl():
    aligner = tiny_aligner("+experiment=nibm", "guide=bow", "words=rows")
    direction, batch, objective = aligner.forward, batch_of(aligner, PAIRS[:1]), AnnealedELBO(0.5)
    layer, z = direction.l2.given_z, direction.encoder.mean(batch.l1)[0]
    p_y = (layer.decoder.linear(z).tanh() @ layer.vectors.rows.weight.T + layer.bias[:-1]).softmax(-1)
    loss = objective.differentiable_loss(aligner.model, aligner.guide, batch)
    assert_close(-loss, p_y[:, batch.l2.ids[0]].mean(0).log().sum())
    assert objective.kl == 0


def test_the_english_only_model_never_reads_l2():
    aligner = tiny_aligner("+experiment=english_only")
    assert {"z", "x", "a", "y"} & set(poutine.trace(aligner.model).get_trace(batch_of(aligner, PAIRS))) == {"z", "x"}
    with pytest.raises(InputError, match="L1 alone"):
        aligner.align(PAIRS)


@pytest.mark.parametrize("prior", PRIORS)
def test_several_languages(prior):
    french, german = ["u v", "v w u", "", "x"], ["p", "q r", "r p", ""]
    l1, l2, de = (Sentences.from_tokens(map(str.split, side)) for side in ([x for x, _ in PAIRS], french, german))
    aligner = tiny_aligner(f"prior={prior}", bitext=Bitext(l1, l2, {"de": de}))
    for indices in ([0, 1], [2], [3]):  # both translations, German alone, and French alone
        value, drawn = elbo_and_draws(
            aligner, Batch.of(aligner.encode(Bitext(l1, l2, {"de": de})), np.array(indices), "cpu")
        )
        expected = 0
        for row, k in enumerate(indices):
            z = rows(drawn["z"], row, PAIRS[k][0])
            parts = (aligner.forward.l2, french[k]), (aligner.forward.other("de"), german[k])
            expected += l1_half(aligner, PAIRS[k][0], z) + sum(l2_half(prior, part, y, z) for part, y in parts if y)
        assert_same(value, expected, aligner)
