"""The ELBO of each extension, against a sum over every value of its discrete sites."""

import itertools
import math

import numpy as np
import pytest
import torch
from pyro import poutine
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from pyro_embedalign.alignment.hints import GLOSSARY_WEIGHT, with_knowledge
from pyro_embedalign.batch import Batch
from pyro_embedalign.handlers.analytic_kl import AnalyticKL
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sentences import Sentences
from pyro_embedalign.training.objective import elbo
from tests.test_model import prior_by_hand
from tests.tiny import PAIRS, batch_of, gradients, tiny_aligner

PRIORS = ["uniform", "diagonal", "hmm", "hmm_markov"]
SOME = PAIRS[:3]


def ours(aligner, batch):
    """The ELBO, and the values that the guide drew for it."""
    kl = AnalyticKL()
    guide = poutine.trace(kl(aligner.guide))
    value = -elbo().differentiable_loss(kl(aligner.model), guide, batch)
    return value, {name: site["value"] for name, site in guide.trace.nodes.items() if name in ("s", "z")}


def softmax(layer, z):
    hidden = layer.decoder.linear(z).tanh() if hasattr(layer.decoder, "linear") else z
    return (hidden @ layer.vectors.rows.weight.T + layer.bias[:-1]).softmax(-1)


def ids(layer, sentence):
    return [layer.vectors.vocabulary.ids[word] for word in sentence.split()]


def l1_half(aligner, x, z, p_z=None):
    """log P(x | z) - KL, for one sentence and its own rows of z."""
    layer = aligner.forward.l1_given_z
    q_z = Normal(*(part[0] for part in aligner.forward.encoder(aligner.batch([x]).l1)))
    words = sum(softmax(layer, z)[1 + i, word].log() for i, word in enumerate(ids(layer, x)))
    return words - kl_divergence(q_z, p_z or Normal(0.0, 1.0)).sum()


def link_prior(name, prior, z, n):
    """P(a_j = i | the last linked position), as a function of (j, i, last)."""
    if name.startswith("hmm"):
        moves = prior.moves(z[None], torch.ones(1, len(z), dtype=torch.bool))[0].exp()
        return lambda j, i, last: moves[last, i]
    return lambda j, i, last: prior_by_hand(name, i, j, len(z) - 1, n)


def paths(z, y, step):
    """The weight of each path, where `step(j, i, last)` is that of one link."""
    weights = {}
    for a in itertools.product(range(len(z)), repeat=len(y)):
        lasts = itertools.accumulate(a, lambda last, i: i or last, initial=0)
        weights[a] = math.prod(step(j, i, last) for j, (i, last) in enumerate(zip(a, lasts, strict=False)))
    return weights


def l2_paths(name, l2, y, z, factor=lambda j, i: 1):
    y, p_y = ids(l2.given_z, y), softmax(l2.given_z, z)
    p_a = link_prior(name, l2.prior, z, len(y))
    return paths(z, y, lambda j, i, last: p_a(j, i, last) * p_y[i, y[j]] * factor(j, i))


def l2_half(*arguments):
    return sum(l2_paths(*arguments).values()).log()


def rows(z, k, x):
    return z[k, : 1 + len(x.split())]


def assert_same(value, expected, aligner):
    assert_close(value, expected)
    kept = torch.autograd.grad(value, list(aligner.forward.parameters()), retain_graph=True, materialize_grads=True)
    assert_close([gradient.to_dense() for gradient in kept], gradients(expected, aligner.forward))


def assert_marginals(aligner, batch, k, weights):
    marginals, total = aligner.forward.links(batch).marginals[k], sum(weights.values())
    for j, i in itertools.product(range(len(next(iter(weights)))), range(max(map(max, weights)) + 1)):
        assert_close(marginals[j, i], sum(weight for a, weight in weights.items() if a[j] == i) / total)


@pytest.mark.parametrize("prior", ["diagonal", "hmm"])
def test_the_sentence_latent(prior):
    aligner = tiny_aligner("latent=sentence", f"prior={prior}")
    (value, drawn), latent, expected = ours(aligner, batch_of(aligner, SOME)), aligner.forward.latent, 0

    def gaussian(layers, inputs):
        return Normal(layers.loc(inputs), layers.scale(inputs).exp().log1p())

    for k, (x, y) in enumerate(SOME):
        z, words = rows(drawn["z"], k, x), aligner.forward.encoder.mean(aligner.batch([x]).l1)[0, 1:]
        expected += l1_half(aligner, x, z, gaussian(latent.z_given_s, drawn["s"][k, 0]))
        expected += l2_half(prior, aligner.forward.l2, y, z)
        expected -= kl_divergence(gaussian(latent.s_given_words, words.mean(0)), Normal(0.0, 1.0)).sum()
    assert_same(value, expected, aligner)


def test_a_sentences_vector_is_the_mean_of_the_guide_for_s():
    aligner = tiny_aligner("latent=sentence")
    aligner.directions.float()
    q_s = poutine.trace(aligner.guide).get_trace(aligner.batch(["a b c", "d"])).nodes["s"]["fn"]
    vectors = aligner.embed_sentences(["a b c", "", "d"])
    assert_close(torch.from_numpy(vectors[[0, 2]]), q_s.mean[:, 0].detach())
    assert not vectors[1].any()


def collocation_paths(name, l2, y, z, factor):
    """Position 0 stands for c = 1. Summing over a is then summing P(a) alone, which gives 1."""
    y, collocation = ids(l2.given_z, y), l2.prior
    words = [z.new_zeros(3)] * 2 + [l2.given_z.vectors.rows.weight[word] for word in y]
    history = torch.stack([collocation.history(torch.cat([words[j + 1], words[j]])).tanh() for j in range(len(y))])
    p_c, p_a = collocation.gate(history)[:, 0].sigmoid(), link_prior(name, collocation.prior, z, len(y))

    def step(j, i, last):
        if i == 0:
            return p_c[j] * softmax(l2.given_z, history)[j, y[j]] * factor(j, 0)
        return (1 - p_c[j]) * p_a(j, i, last) / (1 - p_a(j, 0, last)) * softmax(l2.given_z, z)[i, y[j]] * factor(j, i)

    return paths(z, y, step)


KNOWN = [[(0, 0), (2, 0)], None, [(1, 0)]]  # in the first pair, v has no link
GLOSSARY = [("B", "w u"), ("a", "v"), ("c", "nowhere")]


def hinted(aligner):
    """A batch with both kinds of hint, and for each pair the factor on a_j = i."""
    allowed = [[{1, 3}, {0}], [{0, 1}] * 3, [{2}]]
    listed = [{(1, 1)}, {(1, 1), (2, 1)}, set()]
    batch = Batch.of(aligner.encode(with_knowledge(Bitext.from_pairs(SOME), KNOWN, GLOSSARY)), np.arange(3), "cpu")
    return batch, [
        lambda j, i, k=k: (i in allowed[k][j]) * math.exp(GLOSSARY_WEIGHT * ((j, i) in listed[k])) for k in range(3)
    ]


@pytest.mark.parametrize("hints", [False, True])
@pytest.mark.parametrize(
    "prior, collocation", [*((prior, "none") for prior in PRIORS), *((prior, "history") for prior in PRIORS[:3])]
)
def test_collocation_known_links_and_a_glossary(prior, collocation, hints):
    aligner = tiny_aligner(f"prior={prior}", f"collocation={collocation}")
    batch, factors = hinted(aligner) if hints else (batch_of(aligner, SOME), [lambda j, i: 1] * 3)
    (value, drawn), expected, by_hand = (
        ours(aligner, batch),
        0,
        l2_paths if collocation == "none" else collocation_paths,
    )
    for k, (x, y) in enumerate(SOME):
        z, mean = rows(drawn["z"], k, x), rows(aligner.forward.encoder.mean(batch.l1), k, x)
        expected += l1_half(aligner, x, z) + sum(by_hand(prior, aligner.forward.l2, y, z, factors[k]).values()).log()
        assert_marginals(aligner, batch, k, by_hand(prior, aligner.forward.l2, y, mean, factors[k]))
    assert_same(value, expected, aligner)


def test_collocation_is_an_enumerated_binary_site():
    aligner = tiny_aligner("collocation=history")
    site = poutine.trace(aligner.model).get_trace(batch_of(aligner, SOME)).nodes["c"]
    assert site["infer"]["enumerate"] == "parallel" and site["fn"].enumerate_support().unique().tolist() == [0, 1]


def test_the_reverse_direction_sees_the_same_hints():
    aligner = tiny_aligner()
    bitext = aligner.encode(with_knowledge(Bitext.from_pairs(SOME), KNOWN, GLOSSARY))
    flipped = Batch.of(bitext.flipped(), np.arange(3), "cpu").l2.hints
    assert_close(flipped, Batch.of(bitext, np.arange(3), "cpu").flipped().l2.hints)
    assert (flipped[0, :, :3] > -100).tolist() == [[False, True, False], [True, False, False], [False, True, False]]


@pytest.mark.parametrize("prior", PRIORS)
def test_several_languages(prior):
    french, german = ["u v", "v w u", "", "x"], ["p", "q r", "r p", ""]
    l1, l2, de = (Sentences.from_tokens(map(str.split, side)) for side in ([x for x, _ in PAIRS], french, german))
    aligner = tiny_aligner(f"prior={prior}", bitext=Bitext(l1, l2, {"de": de}))
    for indices in ([0, 1], [2], [3]):  # both translations, German alone, and French alone
        value, drawn = ours(aligner, Batch.of(aligner.encode(Bitext(l1, l2, {"de": de})), np.array(indices), "cpu"))
        expected = 0
        for row, k in enumerate(indices):
            z = rows(drawn["z"], row, PAIRS[k][0])
            parts = (aligner.forward.l2, french[k]), (aligner.forward.other("de"), german[k])
            expected += l1_half(aligner, PAIRS[k][0], z) + sum(l2_half(prior, part, y, z) for part, y in parts if y)
        assert_same(value, expected, aligner)


def test_mlp_decoders_and_heads():
    aligner = tiny_aligner("guide=bow", "decoder=mlp", "head=mlp")
    (value, drawn), guide, expected = ours(aligner, batch_of(aligner, SOME)), aligner.forward.encoder, 0
    for k, (x, y) in enumerate(SOME):
        z = rows(drawn["z"], k, x)
        expected += l1_half(aligner, x, z) + l2_half("uniform", aligner.forward.l2, y, z)
    assert_same(value, expected, aligner)
    hidden = guide.head.linear(guide.vectors.rows.weight[aligner.l1.ids["b"]]).tanh()
    assert_close(guide.mean(aligner.batch(["b"]).l1)[0, 1], guide.loc(hidden))
