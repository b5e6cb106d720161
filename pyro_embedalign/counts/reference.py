"""The count model as a Pyro program: the plain reference for `counts/`, in one direction.

site   shape                      distribution
table  [L1 words, L2 words + 1]   Dirichlet: what each L1 word is linked to. The last outcome is no link
a_j    []                         Categorical: the HMM's move, enumerated as in `priors.MarkovHMMPrior`
y_j    []                         The L2 word's probability in the table's row for x at a_j, as a factor
end    []                         A weight on the last position that was linked, as a factor

Given the links of other pairs the table is Dirichlet again, with their counts added. The counts align a pair with the
table at that mean, which is its exact integral unless one L1 word generates two words of the pair.
"""

import pyro
import pyro.distributions as dist
import torch
import torch.nn.functional as F
from pyro import poutine
from pyro.infer import TraceEnum_ELBO
from torch import Tensor


def model(table: dist.Dirichlet, from_null: Tensor, moves: Tensor, ends: Tensor, x: Tensor, y: Tensor) -> None:
    """from_null: [L2 words]. moves: [1 + m, 1 + m], from the last linked position to NULL or a word. ends: [1 + m]."""
    translations = pyro.sample("table", table.to_event(1))
    emissions = torch.cat([from_null[None], translations[x, :-1]])
    # A link to NULL remembers the last position i, as the value i. A link to position i is 1 + m + i.
    size = len(moves)
    choices = torch.cat([moves[:, 0].diag(), F.pad(moves[:, 1:], (1, 0))], 1)
    last = torch.tensor(0)
    for j in pyro.markov(range(len(y))):
        a = pyro.sample(f"a_{j}", dist.Categorical(choices[last]), infer={"enumerate": "parallel"})
        pyro.factor(f"y_{j}", emissions[(a - size).clamp(min=0), y[j]].log())
        last = a % size
        if j == len(y) - 1:  # outside the loop, `markov` has forgotten a
            pyro.factor("end", ends[last].log())


def given_links(prior: Tensor, links: Tensor, seen: Tensor) -> dist.Dirichlet:
    """The table's posterior. prior, links: [L1 words, L2 words]. seen: [L1 words], with or without a link."""
    concentration = torch.cat([prior + links, (seen - links.sum(1))[:, None]], 1)
    return dist.Dirichlet(concentration.clamp(min=1e-12))


def backed_off(
    links: Tensor, seen: Tensor, shares: Tensor, stems: tuple[Tensor, Tensor], word_prior: float, stem_prior: float
) -> dist.Dirichlet:
    """The posterior of a table whose prior mean is that of a table of stems. shares: [L2 words], their frequencies.

    stems: one-hot, [L1 words, L1 stems] and [L2 words, L2 stems].
    """
    l1, l2 = stems
    of_stems = given_links(stem_prior * shares @ l2, l1.T @ links @ l2, seen @ l1).mean
    within_stem = shares / (l2 @ (shares @ l2))
    prior = word_prior * (l1 @ of_stems[:, :-1] @ l2.T) * within_stem
    return given_links(prior, links, seen + word_prior * l1 @ of_stems[:, -1])


def link_posterior(
    table: dist.Dirichlet, from_null: Tensor, moves: Tensor, ends: Tensor, x: Tensor, y: Tensor
) -> Tensor:
    """P(a_j = i) as [n, 1 + m], where 0 is NULL."""
    at_mean = poutine.condition(model, {"table": table.mean})
    found = TraceEnum_ELBO(max_plate_nesting=0).compute_marginals(
        at_mean, lambda *_: None, table, from_null, moves, ends, x, y
    )
    stays, links = torch.stack([found[f"a_{j}"].probs for j in range(len(y))]).chunk(2, 1)
    return torch.cat([stays.sum(1, keepdim=True), links[:, 1:]], 1)
