"""The captured step. On the CPU, `Tape` stands in for a CUDA graph: it replays operators, and never Python."""

import copy

import numpy as np
import pytest
import torch
from torch.testing import assert_close
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map

from pyro_embedalign.batch import Batch
from pyro_embedalign.config.settings import compose
from pyro_embedalign.handlers.analytic_kl import AnalyticKL
from pyro_embedalign.ops import devices
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.captured import CapturedStep, Graphs, padded_width
from pyro_embedalign.training.loop import _training
from pyro_embedalign.training.objective import elbo, loss_without_waiting
from pyro_embedalign.training.step import Step
from pyro_embedalign.training.trainer import Trainer
from tests.tiny import PAIRS, batch_of, gradients, options, tiny_aligner

BITEXT = Bitext.from_pairs((p.l1, p.l2) for p in sample.generate(400, 0) if max(map(len, (p.l1, p.l2))) <= 8)
MODELS = ["guide=bow", "guide=birnn", "+experiment=align guide.dropout=0 guide.context_dropout=0"]
WAITS = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Tape(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_dispatch__(self, operator, types, args=(), kwargs=None):
        by_position = operator is torch.ops.aten.index.Tensor and all(
            i is None or i.dtype != torch.bool for i in args[1]
        )
        assert by_position or not WAITS & set(operator.tags), f"{operator} would wait for the GPU"
        result = operator(*args, **kwargs or {})
        self.calls.append((operator, args, kwargs or {}, result))
        return result

    @torch.no_grad()
    def replay(self, outputs):
        fresh = {}
        for operator, *arguments, result in self.calls:
            args, kwargs = tree_map(lambda value, fresh=fresh: fresh.get(key(value), value), arguments)
            with torch.set_grad_enabled("rnn" in str(operator)), torch._C._AutoDispatchBelowAutograd():
                again = operator(*args, **kwargs)
            fresh |= {key(old): new for old, new in zip(tree_leaves(result), tree_leaves(again), strict=True)}
            fresh.pop(None, None)
        for output in tree_leaves(outputs):
            output.copy_(fresh[key(output)])


def key(value):
    """A tensor is its place in memory, as it is to a graph."""
    return (value.data_ptr(), value.shape, value.stride(), value.dtype) if isinstance(value, torch.Tensor) else None


@pytest.fixture
def taped(monkeypatch):
    def capture(self, work):
        with Tape() as tape:
            result = work()
        return result, lambda: tape.replay(result)

    monkeypatch.setattr(Graphs, "capture", capture)
    monkeypatch.setattr(Graphs, "rehearse", lambda self, work: work())
    monkeypatch.setattr(devices, "has_kernels", lambda tensor: False)


def train_both_ways(settings, device, monkeypatch):
    """With z at its mean and every word as a negative, nothing is random, and padding is all that differs."""
    monkeypatch.setattr(torch.distributions.Normal, "rsample", lambda self, shape=(): self.loc + 0 * self.scale)
    small = "dim=8", "max_vocabulary=40", "ensemble=1", "trainer.kl.ramp=0.5", "trainer.lr_decay=true"
    trainer = Trainer(compose(*settings.split(), *small, f"device={device}"), BITEXT)
    pairs, results = np.arange(len(BITEXT)), []

    def other_direction(ours):
        """It believes in the diagonal, wherever we have a word."""
        beliefs = 0.9 * torch.eye(*ours[0, :, 1:].shape, device=device) * (ours[..., 1:] > 0)
        return torch.nn.functional.pad(beliefs.mT, (1, 0))

    for kind in (Step, CapturedStep):
        direction = copy.deepcopy(trainer.aligner.forward)
        step = kind(direction, trainer.aligner.config.trainer, other_direction)
        with _training(direction):
            figures = []
            for k in range(12):
                step.set_progress(k, 12)
                figures.append(step(trainer.bitext, pairs[4 * k : 4 * k + 4]).clone())
        results.append((figures, direction.state_dict()))
    assert any(step.graphs.calls[name] > 3 for name in step.graphs.captured)  # it was replayed
    assert_close(*results, atol=2e-3, rtol=1e-3)


@pytest.mark.parametrize("settings", MODELS)
def test_replaying_operators_equals_the_eager_step(settings, taped, monkeypatch):
    train_both_ways(settings, "cpu", monkeypatch)


@pytest.mark.gpu
@pytest.mark.parametrize("settings", MODELS)
def test_the_cuda_graph_equals_the_eager_step(settings, monkeypatch):
    monkeypatch.setattr(torch.backends.cudnn, "allow_tf32", False)
    train_both_ways(settings, "cuda", monkeypatch)


def test_the_tape_refuses_what_a_graph_would():
    for work in (torch.ones(2).unique, torch.ones(()).item, lambda: torch.ones(2)[torch.ones(2) > 0]):
        with pytest.raises(AssertionError, match="would wait"), Tape():
            work()


@pytest.mark.parametrize("prior", options("prior"))
def test_the_loss_without_waiting_equals_pyros(prior):
    aligner, kl, results = tiny_aligner(f"prior={prior}"), AnalyticKL(0.3), []
    for loss_of in (loss_without_waiting, elbo().differentiable_loss):
        torch.manual_seed(0)
        loss = loss_of(kl(aligner.model), kl(aligner.guide), batch_of(aligner, PAIRS))
        results.append([loss, *gradients(loss, aligner.forward)])
    assert_close(*results)


@pytest.mark.parametrize("likelihood", ["css", "frequency_css"])
def test_fixed_shapes_give_the_same_sampled_normaliser(likelihood):
    aligner = tiny_aligner(f"likelihood={likelihood}", "likelihood.negatives=2")
    bitext, z, results = aligner.encode(Bitext.from_pairs(PAIRS)), torch.randn(2, 4, 3).double(), []
    for width in (None, 8):
        torch.manual_seed(0)
        words = Batch.of(bitext, np.arange(2), aligner.device, width).l2
        results.append(aligner.forward.l2.given_z(z, words).log_prob_table(words.ids)[:, :3])
    assert_close(*results)


def test_there_are_few_widths():
    widths = [padded_width(length) for length in range(1, 2001)]
    assert all(width >= length for length, width in enumerate(widths, 1)) and len(set(widths)) == 13
