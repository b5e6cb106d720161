# %% [markdown]
# # EmbedAlign in Pyro
#
# Run this file with `python examples/tutorial.py`, or open it as a notebook: VS Code does so as it is, and Jupyter
# does with jupytext. It needs `pip install graphviz`. The text is synthetic English and French, from a small grammar.

# %%
import random
from collections import Counter

import pyro
import torch
from pyro import poutine
from pyro.infer import SVI, Predictive, infer_discrete

import pyro_embedalign
from pyro_embedalign.elbo import AnnealedELBO
from pyro_embedalign.links.files import Gold
from pyro_embedalign.text import sample

pyro.set_rng_seed(0)  # and the seed of `random`
text = sample.generate(1000, seed=0)
pairs = [(pair.l1, pair.l2) for pair in text]
SETTINGS = ["guide=bow", "dim=32", "words.input_dim=32", "device=cpu"]
aligner = pyro_embedalign.build(pairs, "enfr", SETTINGS)

# %% [markdown]
# ## The graph
#
# Each English word x has a latent embedding z. Each French word y picks a position a, and is generated from the z
# there. Position 0 is NULL, for French words that translate nothing.

# %%
english, french = "the doctor buys a red car", "le médecin achète une voiture rouge"
example = aligner.batch([english], [french])
graph = pyro.render_model(aligner.model, model_args=(example,))
graph  # noqa: B018 (a notebook draws it)

# %% [markdown]
# ## Training
#
# `AnnealedELBO` is Pyro's `TraceEnum_ELBO` with a weight on the KL term. It samples z, and sums over a. With the
# full weight, z stays so close to its prior that it says little of its word.


# %%
def train(aligner, steps=300):
    svi = SVI(aligner.model, aligner.guide, pyro.optim.Adam({"lr": 0.01}), AnnealedELBO(kl_weight=0.05))
    for step in range(steps):
        l1, l2 = zip(*random.sample(pairs, 50), strict=True)
        loss = svi.step(aligner.batch(l1, l2))
        if step % 100 == 0:
            print(f"step {step}: loss {loss / 50:.1f} a pair")
    aligner.forward.eval()  # no dropout, and the exact softmax


def error_rate(aligner):
    return pyro_embedalign.score([Gold(pair.links, pair.links) for pair in text], aligner.align(pairs))["aer"]


train(aligner)
print(f"uniform prior: AER {error_rate(aligner):.1f}")

# %% [markdown]
# ## Another prior
#
# Under the uniform prior, two copies of "the" are equally good links. The diagonal prior prefers the nearer one.
# docs/extending.md shows how to write a prior of your own.

# %%
diagonal = pyro_embedalign.build(pairs, "enfr", [*SETTINGS, "prior=diagonal", "prior.tension=1"])
train(diagonal)
print(f"diagonal prior: AER {error_rate(diagonal):.1f}")

# %% [markdown]
# ## The posterior over links
#
# `links` gives P(a | y, z), with z at its posterior mean. Pyro's `infer_discrete` finds the same best links.

# %%
with torch.no_grad():
    posterior = diagonal.forward.links(example)
    story = poutine.condition(diagonal.model, {"z": diagonal.forward.mean(example.l1)})
    best = poutine.trace(infer_discrete(story, first_available_dim=-3, temperature=0)).get_trace(example)
positions = ["NULL", *english.split()]
links = best.nodes["a"]["value"].flatten()
for word, link, marginals in zip(french.split(), links, posterior.marginals[0], strict=True):
    print(f"{word} - {positions[link]} ({marginals[link]:.2f})")

# %% [markdown]
# ## Substitutes
#
# Draw z from the guide, and then draw x in place of observing it. Words with the same translation have similar
# embeddings, so one is sometimes drawn for the other.

# %%
draws = Predictive(poutine.uncondition(diagonal.model), guide=diagonal.guide, num_samples=1000, parallel=True)
words = draws(diagonal.batch([english]))["x"][:, 0, positions.index("car")]
print(Counter(diagonal.l1.words[k] for k in words).most_common(3))
