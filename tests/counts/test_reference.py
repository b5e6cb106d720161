import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pyro import poutine

from pyro_embedalign.counts import hmm
from pyro_embedalign.counts.links import ONE
from pyro_embedalign.counts.reference import backed_off, given_links, link_posterior, model
from tests.counts.brute_force import by_rows, hmm_marginals, hmm_prior, marginals
from tests.counts.cases import REPEATING, as_links, empty_counts, random_rows


def random_case(seed, m):
    """What `given_links` takes for three L1 and four L2 words, and then `from_null`, `moves` and `ends`."""
    torch.manual_seed(seed)
    prior, links = 0.1 + torch.rand(3, 4).double(), torch.randint(3, (3, 4)).double()
    weights = [torch.randn(shape).double().softmax(-1) for shape in (4, (1 + m, 1 + m), 1 + m)]
    return (prior, links, links.sum(1) + torch.randint(1, 4, (3,))), *weights


def log_evidence(prior, outcomes):
    """The Dirichlet-multinomial integral: the probability of one sequence with these counts, row by row."""
    before, after = (alpha.lgamma().sum(1) - alpha.sum(1).lgamma() for alpha in (prior, prior + outcomes))
    return (after - before).sum().item()


def integral(prior, links, seen, new_links):
    """P(`new_links` | `links`), with the table summed out. No link is an outcome with a prior of nearly nothing."""
    prior, old = F.pad(prior, (0, 1), value=1e-9), torch.column_stack([links, seen - links.sum(1)])
    both = old.clone()
    for e, f in new_links:
        both[e, f] += 1
    return math.exp(log_evidence(prior, both) - log_evidence(prior, old))


@settings(max_examples=15)
@given(seed=st.integers(0, 1000), m=st.integers(1, 3), n=st.integers(1, 4))
def test_the_link_posterior_equals_brute_force(seed, m, n):
    counted, from_null, moves, ends = random_case(seed, m)
    table, x, y = given_links(*counted), torch.randint(3, (m,)), torch.randint(4, (n,))
    emissions = torch.column_stack([from_null[y], table.mean[x][:, y].T])
    assert_allclose(link_posterior(table, from_null, moves, ends, x, y), hmm_marginals(emissions, moves, ends))


def test_the_model_runs_forwards_and_scores_what_it_drew():
    counted, from_null, moves, ends = random_case(0, 2)
    table, x, y = given_links(*counted), torch.tensor([2, 0]), torch.tensor([1, 3, 1])
    trace = poutine.trace(model).get_trace(table, from_null, moves, ends, x, y)
    drawn, path = trace.nodes["table"]["value"], [max(0, int(trace.nodes[f"a_{j}"]["value"]) - 3) for j in range(3)]
    words = math.prod(drawn[x[i - 1], f] if i else from_null[f] for i, f in zip(path, y, strict=True))
    expected = table.log_prob(drawn).sum() + math.log(hmm_prior(path, moves, ends) * words)
    assert trace.log_prob_sum().item() == pytest.approx(expected.item())


@pytest.mark.parametrize(
    "new_links, is_exact",
    [([(1, 2)], True), ([(0, 3), (1, 3), (2, 0)], True), ([(1, 2), (1, 2)], False), ([(1, 2), (1, 0)], False)],
)
def test_the_tables_mean_is_its_integral_unless_one_word_generates_two(new_links, is_exact):
    counted = random_case(0, 1)[0]
    at_mean = math.prod(given_links(*counted).mean[link].item() for link in new_links)
    assert (at_mean == pytest.approx(integral(*counted, new_links))) == is_exact


def test_with_many_counts_the_link_posterior_nears_that_of_the_integral():
    (prior, links, seen), from_null, moves, ends = random_case(0, 2)
    x, y = torch.tensor([2, 0]), torch.tensor([1, 3, 1])

    def error(scale):
        counted = prior, scale * (links + 1), scale * (seen + 4)

        def weigh(path):
            unlinked = math.prod(from_null[f].item() for i, f in zip(path, y, strict=True) if not i)
            new_links = [(x[i - 1], f) for i, f in zip(path, y, strict=True) if i]
            return hmm_prior(path, moves, ends) * unlinked * integral(*counted, new_links)

        found = link_posterior(given_links(*counted), from_null, moves, ends, x, y)
        return abs(found.numpy() - marginals(weigh, 2, 3)).max()

    assert error(1000) < 1e-4 < error(1)


def reference_table(sentences, rows, left_out, settings):
    """The table given the links of all pairs but one, the L2 words' shares, and the words of that pair."""
    words = [sorted({word for pair in sentences for word in pair[side]}) for side in (0, 1)]
    xs, ys = ([torch.tensor([words[side].index(w) for w in pair[side]]) for pair in sentences] for side in (0, 1))
    stems = [F.one_hot(torch.tensor(np.unique([w[:4] for w in side], return_inverse=True)[1])) for side in words]
    links = torch.zeros(len(words[0]), len(words[1])).double()
    for k, i, j, weight in rows:
        links[xs[k][i], ys[k][j]] += (k != left_out) * weight / ONE
    seen = torch.cat(xs[:left_out] + xs[left_out + 1 :]).bincount(minlength=len(links)).double()
    shares = torch.cat(ys).bincount().double() / sum(map(len, ys))
    table = backed_off(links, seen, shares, [s.double() for s in stems], settings.word_prior, settings.stem_prior)
    return table, shares, xs[left_out], ys[left_out]


@pytest.mark.parametrize("side", [0, 1], ids=["forward", "reverse"])
def test_the_compiled_emissions_and_links_equal_the_references(side):
    counts, bitext = empty_counts(REPEATING, word_prior=2, stem_prior=3, discount=0, spelling=0, floor=0)
    rows = random_rows(REPEATING, 0, strongest=ONE // 4)  # so that no word has over one link in all
    pairs, own = counts.read(bitext).pairs(np.arange(len(REPEATING))), as_links(rows)
    counts.count(pairs, own)
    counted = counts.look_up(pairs, own)
    emissions, posteriors = counts.emitted(counted)[side], counts.posteriors(counted)[side]
    null = counts.settings.null_probability
    all_moves = hmm.moves(counts.tallies[side], pairs[side], null)

    sentences = [(pair[side].split(), pair[1 - side].split()) for pair in REPEATING]
    rows = [(k, j, i, weight) for k, i, j, weight in rows] if side else rows
    for k in range(len(sentences)):
        table, shares, x, y = reference_table(sentences, rows, k, counts.settings)
        size, n = 1 + len(x), len(y)
        assert_allclose(emissions[k, :n, 1:size], (table.mean[x][:, y] / shares[y]).T, rtol=1e-5)

        from_null = shares.clone()
        from_null[y] *= torch.tensor(emissions[k, :n, 0])
        moves, ends = (torch.tensor(part).double() for part in by_rows(all_moves[k, :size, :size], null))
        assert_allclose(posteriors[k, :n, :size], link_posterior(table, from_null, moves, ends, x, y), rtol=1e-4)
