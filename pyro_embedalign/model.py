"""EmbedAlign (Rios, Aziz and Sima'an, 2018): the generative story and its variational guide.

site  equation  plates                shape              distribution
z     1a        sentences, l1_words   [batch, 1 + m, d]  Normal: an embedding for NULL and each L1 word
x     1b        sentences, l1_words   [batch, 1 + m]     CSS: the L1 word, observed
a     1c        sentences, l2_words   [batch, n]         Categorical over 1 + m positions, enumerated
y     1d        sentences, l2_words   [batch, n]         CSS: the L2 word, observed
"""

import pyro
import pyro.distributions as dist
from pyro import poutine
from torch import Tensor, nn

from pyro_embedalign.batch import Batch, Words
from pyro_embedalign.distributions.css import CSS, IMPOSSIBLE
from pyro_embedalign.distributions.links import IndependentLinks, LinkPosterior
from pyro_embedalign.guides import Guide
from pyro_embedalign.latents import Latent
from pyro_embedalign.likelihoods import Likelihood
from pyro_embedalign.parameters import local_module


class EmbedAlign(nn.Module):
    """One direction: z generates L1 word by word, and L2 through alignments to L1."""

    def __init__(
        self, latent: Latent, prior: "AlignmentPrior", encoder: Guide, l1_given_z: Likelihood, l2_given_z: Likelihood
    ) -> None:
        super().__init__()
        self.latent, self.prior, self.encoder = latent, prior, encoder
        self.l1_given_z, self.l2_given_z = l1_given_z, l2_given_z

    def model(self, batch: Batch) -> None:
        local_module(self)
        with pyro.plate("sentences", len(batch), dim=-2):
            p_z = self.latent(batch)
            with pyro.plate("l1_words", batch.x.shape[1], dim=-1), poutine.mask(mask=batch.positions):
                z = pyro.sample("z", p_z)  # 1a
                if self.l1_given_z.generates:
                    pyro.sample("x", self.l1_given_z(z, batch.l1).mask(batch.has_word), obs=batch.x)  # 1b
            if self.l2_given_z.generates and batch.l2 is not None:
                self.prior(z, self.l2_given_z(z, batch.l2), batch.positions, batch.l2)  # 1c and 1d, below

    def guide(self, batch: Batch) -> None:
        """Equation 3. It reads L1 alone, so that words can be embedded without a translation."""
        loc, scale = self.encoder(batch.l1)
        with pyro.plate("sentences", len(batch), dim=-2):
            q_z = self.latent.guide(loc, scale, batch.positions)
            with pyro.plate("l1_words", batch.x.shape[1], dim=-1), poutine.mask(mask=batch.positions):
                pyro.sample("z", q_z)

    def links(self, batch: Batch) -> LinkPosterior:
        """The posterior over alignments with z at its posterior mean, as in the paper's section 3.1."""
        assert batch.l2 is not None
        z = self.encoder.mean(batch.l1)
        emissions = self.l2_given_z(z, batch.l2).log_prob_table(batch.l2.ids)
        return self.prior.posterior(z, emissions, batch.positions, batch.l2.mask)


class AlignmentPrior(nn.Module):
    """The L2 half of the story. A prior that draws each a_j on its own needs only `logits`.

    z: [batch, 1 + m, dim]. translations: P(y | z_i), with batch shape [batch, 1 + m].
    positions: [batch, 1 + m], false at padding. y: the L2 words, [batch, n].
    """

    def __init__(self, dim: int) -> None:
        super().__init__()

    def forward(self, z: Tensor, translations: CSS, positions: Tensor, y: Words) -> None:
        p_a = dist.Categorical(logits=self.log_probs(z, positions, y.mask))
        with pyro.plate("l2_words", y.ids.shape[1], dim=-1), poutine.mask(mask=y.mask):
            a = pyro.sample("a", p_a, infer={"enumerate": "parallel"})  # 1c
            pyro.sample("y", translations.at(a), obs=y.ids)  # 1d

    def set_progress(self, progress: float) -> int:
        """Told before each step what share of training is done. A prior that has phases returns which it is in."""
        return 0

    def logits(self, z: Tensor, positions: Tensor, l2_mask: Tensor) -> Tensor:
        """log P(a_j = i) up to a constant, in any shape that broadcasts to [batch, n, 1 + m]."""
        raise NotImplementedError

    def log_probs(self, z: Tensor, positions: Tensor, l2_mask: Tensor) -> Tensor:
        """`logits`, normalised over the positions that are not padding."""
        return self.logits(z, positions, l2_mask).where(positions[:, None, :], IMPOSSIBLE).log_softmax(-1)

    def posterior(self, z: Tensor, emissions: Tensor, positions: Tensor, l2_mask: Tensor) -> LinkPosterior:
        """P(a | y, z), where `emissions` [batch, n, 1 + m] is log P(y_j | z_i)."""
        return IndependentLinks(self.log_probs(z, positions, l2_mask) + emissions)
