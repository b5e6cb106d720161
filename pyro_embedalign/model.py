"""EmbedAlign (Rios, Aziz and Sima'an, 2018): the generative story and its variational guide.

site  equation  plates                shape              distribution
z     1a        sentences, l1_words   [batch, 1 + m, d]  Normal: an embedding for NULL and each L1 word
x     1b        sentences, l1_words   [batch, 1 + m]     CSS: the L1 word, observed
a     1c        sentences, l2_words   [batch, n]         Categorical over 1 + m positions, enumerated
y     1d        sentences, l2_words   [batch, n]         CSS: the L2 word, observed
"""

from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, cast

import pyro
import pyro.distributions as dist
from pyro import poutine
from pyro.ops.indexing import Vindex
from torch import Tensor, nn

from pyro_embedalign.batch import Batch, Words
from pyro_embedalign.distributions.css import CSS, IMPOSSIBLE
from pyro_embedalign.distributions.links import IndependentLinks, LinkPosterior
from pyro_embedalign.guides import Guide
from pyro_embedalign.handlers import LocalParams, ParamStore, Scope, free_name
from pyro_embedalign.latents import Latent
from pyro_embedalign.likelihoods import Likelihood, NoLikelihood
from pyro_embedalign.vectors import WordVectors


class EmbedAlign(nn.Module):
    """One direction: z generates L1 word by word, and L2 and any `others` through alignments to L1.

    `encoder` is the network behind `guide`, which the config group `guide` chooses.
    """

    def __init__(
        self, latent: Latent, encoder: Guide, l1_given_z: Likelihood, l2: "L2", others: Mapping[str, "L2"]
    ) -> None:
        super().__init__()
        self.latent, self.encoder, self.l1_given_z, self.l2 = latent, encoder, l1_given_z, l2
        self.languages, self.others = list(others), nn.ModuleList(others.values())
        self.params = ParamStore()  # for a component that calls `pyro.param`

    def model(self, batch: Batch) -> None:
        """Equation 1. Each component supplies a distribution."""
        pyro.module(free_name(self), self)
        with LocalParams(self.params, self), pyro.plate("sentences", len(batch), dim=-2):
            p_z = self.latent(batch)
            with pyro.plate("l1_words", batch.x.shape[1], dim=-1), poutine.mask(mask=batch.positions):
                z = pyro.sample("z", self.latent.at_each_word(p_z))  # 1a
                if self.generates_l1:
                    pyro.sample("x", self.l1_given_z(z, batch.l1).mask(batch.has_word), obs=batch.x)  # 1b

            for scope, l2, y in self._translations(batch):
                sources = l2.prior.sources(z, y, l2.given_z.vectors)  # z itself, unless the prior adds to it
                p_y = l2.given_z(sources, y)
                with scope:
                    if l2.prior.has_own_sites:  # as the HMM of priors.py, whose one site sums the links out
                        l2.prior(sources, p_y, batch.positions, y)
                        continue
                    p_a = dist.Categorical(logits=l2.prior.log_probs(sources, batch.positions, y.mask))
                    with pyro.plate("l2_words", y.ids.shape[1], dim=-1), poutine.mask(mask=y.mask):
                        a = pyro.sample("a", p_a, infer={"enumerate": "parallel"})  # 1c
                        pyro.sample("y", p_y.at(a), obs=y.ids)  # 1d
                        if y.hints is not None:  # link counts, known links or a glossary
                            pyro.factor("hint", Vindex(y.hints)[..., a])

    def guide(self, batch: Batch) -> None:
        """Equation 3. It reads L1 alone, so that words can be embedded without a translation."""
        pyro.module(free_name(self), self)
        with LocalParams(self.params, self):
            loc, scale = self.encoder.in_context(batch.l1)
        with LocalParams(self.params, self), pyro.plate("sentences", len(batch), dim=-2):
            q_z = self.latent.guide(loc, scale, batch.positions)
            with pyro.plate("l1_words", batch.x.shape[1], dim=-1), poutine.mask(mask=batch.positions):
                pyro.sample("z", q_z)

    def mean(self, x: Words) -> Tensor:
        """[batch, 1 + m, dim]: the z that links and embeddings are read from, which is the posterior mean."""
        return self.latent.centre(self.encoder.mean(x))

    def links(self, batch: Batch) -> LinkPosterior:
        """The posterior over alignments with z at its posterior mean, as in the paper's section 3.1."""
        assert batch.l2 is not None
        with self.evaluating():
            return self.l2.posterior(self.mean(batch.l1), batch.positions, batch.l2)

    def evidence(self, batch: Batch) -> Tensor:
        """[batch, n, 1 + m]: a log weight on each link, for decoding together with the link counts."""
        assert batch.l2 is not None
        with self.evaluating():
            z = self.l2.prior.sources(self.mean(batch.l1), batch.l2, self.l2.given_z.vectors)
            emissions = self.l2.given_z(z, batch.l2).log_prob_table(batch.l2.ids)
            return self.l2.prior.evidence(z, emissions, batch.positions, batch.l2.mask)

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        """For calling a component outside `model` and `guide`: no dropout, no sampled softmax, and its own params."""
        was_training = self.training
        try:
            with self.params.serving(self.eval() if was_training else self):
                yield
        finally:
            if was_training:
                self.train()

    def __getstate__(self) -> dict[str, Any]:
        """Pyro leaves a weak reference on each parameter that it has seen, which cannot be pickled."""
        for parameter in self.parameters():
            vars(parameter).pop("unconstrained", None)
        return super().__getstate__()

    @property
    def generates_l1(self) -> bool:
        return not isinstance(self.l1_given_z, NoLikelihood)

    @property
    def generates_l2(self) -> bool:
        return not isinstance(self.l2.given_z, NoLikelihood)

    def other(self, language: str) -> "L2":
        return cast(L2, self.others[self.languages.index(language)])

    def _translations(self, batch: Batch) -> Iterator[tuple[AbstractContextManager[Any], "L2", Words]]:
        """Each language that the batch has besides L1. The sites of the `others` are named as de/a and de/y."""
        if self.generates_l2 and batch.l2 is not None:
            yield nullcontext(), self.l2, batch.l2
        for language, y in batch.others.items():
            yield Scope(language), self.other(language), y


class L2(nn.Module):
    """What one language that translates L1 has to itself: a prior over alignments, and an output layer."""

    def __init__(self, prior: "AlignmentPrior", given_z: Likelihood) -> None:
        super().__init__()
        self.prior, self.given_z = prior, given_z

    def posterior(self, z: Tensor, positions: Tensor, y: Words) -> LinkPosterior:
        z = self.prior.sources(z, y, self.given_z.vectors)
        links = self.prior.posterior(z, self.given_z(z, y).log_prob_table(y.ids), positions, y.mask)
        return links if y.hints is None else links.reweighted(y.hints)


class AlignmentPrior(nn.Module):
    """p(a). A prior that draws each a_j on its own gives `logits`. Any other gives `forward` and `posterior`.

    z: [batch, 1 + m, dim]. translations: P(y | z_i), with batch shape [batch, 1 + m].
    positions: [batch, 1 + m], false at padding. y: the L2 words, [batch, n].
    """

    def __init__(self, dim: int) -> None:
        super().__init__()

    def forward(self, z: Tensor, translations: CSS, positions: Tensor, y: Words) -> None:
        """Makes the prior's own sites, in the place of 1c and 1d."""
        raise NotImplementedError("AlignmentPrior.forward makes no sites: give logits alone, or make a and y yourself")

    @property
    def has_own_sites(self) -> bool:
        return type(self).forward is not AlignmentPrior.forward

    def sources(self, z: Tensor, y: Words, vectors: WordVectors) -> Tensor:
        """The vectors that L2 words are generated from. A prior may add its own after the 1 + m of `z`."""
        return z

    def logits(self, z: Tensor, positions: Tensor, l2_mask: Tensor) -> Tensor:
        """log P(a_j = i) up to a constant, in any shape that broadcasts to [batch, n, 1 + m]."""
        raise NotImplementedError

    def log_probs(self, z: Tensor, positions: Tensor, l2_mask: Tensor) -> Tensor:
        """`logits`, normalised over the positions that are not padding."""
        return self.logits(z, positions, l2_mask).where(positions[:, None, :], IMPOSSIBLE).log_softmax(-1)

    def posterior(self, z: Tensor, emissions: Tensor, positions: Tensor, l2_mask: Tensor) -> LinkPosterior:
        """P(a | y, z), where `emissions` [batch, n, 1 + m] is log P(y_j | z_i)."""
        return IndependentLinks(self.log_probs(z, positions, l2_mask) + emissions)

    def evidence(self, z: Tensor, emissions: Tensor, positions: Tensor, l2_mask: Tensor) -> Tensor:
        """What this prior and the `emissions` say of each link, as a log weight [batch, n, 1 + m]."""
        return self.posterior(z, emissions, positions, l2_mask).marginals.log().clamp(min=IMPOSSIBLE)
