"""A categorical distribution over words, normalised by complementary sum sampling (Botev et al., 2017)."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from pyro.distributions import Categorical, TorchDistribution, constraints
from pyro.distributions.util import broadcast_shape  # that of torch imports sympy, which takes a second
from torch import Tensor

from pyro_embedalign.distributions.forward_backward import LOG2_E

IMPOSSIBLE = -1e9  # a log probability of zero that, unlike -inf, has a gradient
_MAX_LOGITS = 2**18  # held at once where no gradient is wanted, so that they stay in the cache


class Outputs(NamedTuple):
    """Some words of a vocabulary, where the logit of word k is `z @ vectors[k] + bias[k]`.

    ids: [k]. vectors: [k, d]. bias: [k].
    """

    ids: Tensor
    vectors: Tensor
    bias: Tensor

    def logits(self, z: Tensor) -> Tensor:
        """[..., k] for `z` [..., d]."""
        return F.linear(z, self.vectors, self.bias)

    def holds(self, ids: Tensor) -> bool:
        return torch.equal(self.ids[torch.searchsorted(self.ids[:-1], ids.contiguous())], ids)

    def lookup(self, ids: Tensor) -> tuple[Tensor, Tensor]:
        """The vectors [..., d] and biases [...] of `ids`, all of which must be in the sorted `self.ids`."""
        rows = torch.searchsorted(self.ids, ids.contiguous())
        return F.embedding(rows, self.vectors), _pick(self.bias, rows)


class CSS(TorchDistribution):
    """P(word | z) = exp(u(z, word)) / normaliser, the paper's equations 5 and 6.

    z: [..., d].
    positives: the words of the batch, which are the paper's set C, and perhaps others. In order of id.
    log_normaliser: [...], over the whole vocabulary or an estimate of it.
    vocabulary: gives every word, to sample or to score one outside the batch. It is not called in training.
        With None, only the positives can be scored, and no check of that waits for the device.
    """

    arg_constraints: dict[str, constraints.Constraint] = {}
    support = constraints.nonnegative_integer

    def __init__(
        self,
        z: Tensor,
        positives: Outputs,
        log_normaliser: Tensor,
        vocabulary: Callable[[], Outputs] | None,
        batch_shape: torch.Size | None = None,
    ) -> None:
        self.z, self.positives, self.log_normaliser, self.vocabulary = z, positives, log_normaliser, vocabulary
        super().__init__(z.shape[:-1] if batch_shape is None else batch_shape, validate_args=False)

    def expand(self, batch_shape: Any, _instance: Any = None) -> "CSS":
        """Copies nothing: `log_prob` broadcasts."""
        return CSS(self.z, self.positives, self.log_normaliser, self.vocabulary, torch.Size(batch_shape))

    def at(self, a: Tensor) -> "CSS":
        """From one distribution for each L1 position, [batch, 1 + m], picks those at the positions `a`.

        a: broadcasts with [batch, 1]. The normalisers are picked too, so none is computed twice.
        """
        first = torch.arange(self.log_normaliser.numel(), device=a.device).view_as(self.log_normaliser)[..., :1]
        row = first + a
        z = F.embedding(row, self.z.flatten(0, -2))
        return CSS(z, self.positives, _pick(self.log_normaliser, row), self.vocabulary)

    def log_prob(self, value: Tensor) -> Tensor:
        vectors, bias = self._lookup(value)
        # einsum makes this a matrix product when z varies over a and the word over j, but is slow otherwise.
        one_each = self.z.shape == vectors.shape
        logit = (self.z * vectors).sum(-1) if one_each else torch.einsum("...d,...d->...", self.z, vectors)
        log_prob = logit + bias - self.log_normaliser
        return log_prob.expand(broadcast_shape(log_prob.shape, self.batch_shape))

    def log_prob_table(self, words: Tensor) -> Tensor:
        """log P(words[b, j] | z[b, i]) as [batch, n, 1 + m], for `words` [batch, n]."""
        vectors, bias = self._lookup(words)
        return vectors @ self.z.mT + bias[..., None] - self.log_normaliser[..., None, :]

    def exact(self) -> Categorical:
        """The same distribution over the whole vocabulary."""
        assert self.vocabulary
        return Categorical(logits=self.vocabulary().logits(self.z))

    def sample(self, sample_shape: Any = ()) -> Tensor:
        return self.exact().expand(self.batch_shape).sample(sample_shape)

    def _lookup(self, words: Tensor) -> tuple[Tensor, Tensor]:
        if self.vocabulary and not self.positives.holds(words):
            return self.vocabulary().lookup(words)
        return self.positives.lookup(words)


def log_sum_exp(z: Tensor, vectors: Tensor, bias: Tensor, dtype: torch.dtype | None = None) -> Tensor:
    """log Σ_k exp(z @ vectors[k] + bias[..., k]), as [..., batch, m] for `z` [..., batch, m, d].

    vectors: [k, d]. bias: [k], or [batch, 1, k] to differ between sentences. dtype: that of the terms.
    """
    if torch.is_grad_enabled() or z[..., 0].numel() * len(vectors) <= _MAX_LOGITS:
        return _LogSumExp.apply(z, vectors, bias, dtype or z.dtype)
    words = max(32, _MAX_LOGITS // len(vectors))
    sentences = max(1, words // z.shape[-2])
    chunks = zip(z.split(sentences, -3), bias.expand(z.shape[-3], 1, -1).split(sentences), strict=True)
    rows = [[_LogSumExp.apply(part, vectors, b, dtype or z.dtype) for part in zs.split(words, -2)] for zs, b in chunks]
    return torch.cat([torch.cat(row, -1) for row in rows], -2)


def _pick(values: Tensor, index: Tensor) -> Tensor:
    """`values.flatten()[index]`, whose gradient would add up in an order that depends on the threads."""
    return values.flatten().index_select(0, index.flatten()).view(index.shape)


class _LogSumExp(torch.autograd.Function):
    """`(z @ vectors.T + bias).logsumexp(-1)` in one buffer. It is the largest part of a step on a CPU."""

    @staticmethod
    def forward(ctx: Any, z: Tensor, vectors: Tensor, bias: Tensor, dtype: torch.dtype) -> Tensor:
        # In base 2, since exp2 is several times as fast as exp on some processors.
        vectors, rows = vectors.to(dtype), z[..., 0].numel()
        buffer = F.linear(_as_matrix(z * LOG2_E, dtype), vectors)
        weights = buffer[:rows].view(*z.shape[:-1], -1).add_((bias * LOG2_E).to(dtype))
        top = weights.amax(-1, keepdim=True)
        # The floor keeps denormal numbers, which are very slow, out of the matrix products.
        total = weights.sub_(top).clamp_(min=-70).exp2_().sum(-1).to(z.dtype)
        ctx.save_for_backward(z, vectors, bias, buffer, total)
        return (total.log2() + top[..., 0]) / LOG2_E

    @staticmethod
    @torch.autograd.function.once_differentiable
    def backward(ctx: Any, grad: Tensor) -> tuple[Tensor, Tensor, Tensor | None, None]:
        z, vectors, bias, buffer, total = ctx.saved_tensors
        grad, rows, grad_bias = (grad / total)[..., None], total.numel(), None
        if ctx.needs_input_grad[2]:
            grad_bias = (grad.mT @ buffer[:rows].view(*total.shape, -1).to(z)).sum_to_size(bias.shape)
        grad_vectors = buffer.T @ _as_matrix(grad * z, buffer.dtype)
        return grad * (buffer @ vectors)[:rows].view(z.shape), grad_vectors.to(z), grad_bias, None


def _as_matrix(z: Tensor, dtype: torch.dtype) -> Tensor:
    """[rows, d]. In bfloat16 torch compiles and keeps a product for each shape, so rows of zeros make them few."""
    matrix = z.flatten(0, -2).to(dtype)
    return F.pad(matrix, (0, 0, 0, -len(matrix) % 128)) if dtype == torch.bfloat16 else matrix
