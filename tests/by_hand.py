"""The terms of the ELBO written out, with a sum over every value of the discrete sites."""

import itertools
import math

import numpy as np
import torch
from pyro import poutine
from torch.distributions import Normal, kl_divergence
from torch.testing import assert_close

from pyro_embedalign.batch import Batch
from pyro_embedalign.elbo import AnnealedELBO
from pyro_embedalign.hints.glossary import GLOSSARY_WEIGHT
from pyro_embedalign.hints.user_hints import UserHints
from pyro_embedalign.text.bitext import Bitext
from tests.tiny import PAIRS, batch_of, gradients

PRIORS = ["uniform", "diagonal", "hmm", "hmm_markov"]
SOME = PAIRS[:3]
KNOWN = [[(0, 0), (2, 0)], None, [(1, 0)]]  # in the first pair, v has no link
GLOSSARY = [("B", "w u"), ("a", "v"), ("c", "nowhere")]


def prior_by_hand(name, i, j, m, n):
    if name == "uniform":
        return 1 / (m + 1)
    weights = [math.exp(-4 * abs(k / m - (j + 1) / n)) for k in range(1, m + 1)]
    return 0.08 if i == 0 else 0.92 * weights[i - 1] / sum(weights)


def elbo_and_draws(aligner, batch):
    """The ELBO, and the values that the guide drew for it."""
    guide = poutine.trace(aligner.guide)
    value = -AnnealedELBO().differentiable_loss(aligner.model, guide, batch)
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


def hinted(aligner):
    """A batch with both kinds of hint, and for each pair the factor on a_j = i."""
    allowed = [[{1, 3}, {0}], [{0, 1}] * 3, [{2}]]
    listed = [{(1, 1)}, {(1, 1), (2, 1)}, set()]
    batch = Batch.of(
        aligner.encode(UserHints(KNOWN, glossary=GLOSSARY).added_to(Bitext.from_pairs(SOME))), np.arange(3), "cpu"
    )
    weight = GLOSSARY_WEIGHT / (1 + (2 / 20) ** 2)  # each entry's more common side is twice in the text
    weight = float(np.float32(weight))  # as hints are stored
    return batch, [lambda j, i, k=k: (i in allowed[k][j]) * math.exp(weight * ((j, i) in listed[k])) for k in range(3)]


def assert_elbo_and_marginals(aligner, prior, by_hand, hints):
    """`by_hand` gives the weight of each path, as `l2_paths` does."""
    batch, factors = hinted(aligner) if hints else (batch_of(aligner, SOME), [lambda j, i: 1] * 3)
    (value, drawn), expected = elbo_and_draws(aligner, batch), 0
    for k, (x, y) in enumerate(SOME):
        z, mean = rows(drawn["z"], k, x), rows(aligner.forward.encoder.mean(batch.l1), k, x)
        expected += l1_half(aligner, x, z) + sum(by_hand(prior, aligner.forward.l2, y, z, factors[k]).values()).log()
        assert_marginals(aligner, batch, k, by_hand(prior, aligner.forward.l2, y, mean, factors[k]))
    assert_same(value, expected, aligner)
