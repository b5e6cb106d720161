"""The simulated GPU refuses what a real one does."""

import numpy as np
import pyro.distributions as dist
import pytest
import torch

from pyro_embedalign.config.compose import compose
from pyro_embedalign.latents import PointLatent
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer
from tests.gpu.simulator import simulated_gpu
from tests.tiny import PAIRS

pytestmark = pytest.mark.parametrize("kind_of_gpu", [simulated_gpu])


def ones():
    return torch.ones(2, device="cuda")


def test_results_and_gradients_stay_on_the_device(gpu):
    layer = torch.nn.Linear(2, 1).to("cuda")
    (layer(ones()) * torch.tensor(2.0)).sum().backward()  # a single number may be on the CPU
    assert layer.weight.grad.is_cuda and layer.weight.grad.device == torch.device("cuda:0")
    assert layer.weight.grad.cpu().numpy().tolist() == [[2, 2]] and not torch.ones(2).is_cuda


@pytest.mark.parametrize(
    "work",
    [
        lambda: ones() + torch.ones(2),
        lambda: ones()[1:] * torch.from_numpy(np.ones(1)),
        lambda: torch.stack([ones().sum(), torch.tensor(1.0)]),
        lambda: torch.tensor(1.0).add_(ones().sum()),
        lambda: torch.ones(2)[ones().long()],
        lambda: torch.nn.Linear(2, 1)(ones()),
    ],
)
def test_it_refuses_mixed_devices(work, gpu):
    with pytest.raises(RuntimeError, match="same device"):
        work()


@pytest.mark.parametrize("read", [lambda tensor: tensor.numpy(), np.asarray])
def test_numpy_cannot_read_it(read, gpu):
    with pytest.raises(TypeError, match="numpy"):
        read(ones())


@pytest.mark.parametrize(
    "work",
    [
        lambda: ones().sum().item(),
        lambda: ones().tolist(),
        lambda: ones().cpu(),
        lambda: ones().unique(),
        lambda: ones()[ones() > 0],
        lambda: torch.tensor([1.0], device="cuda"),
    ],
)
def test_a_capture_cannot_wait(work, gpu):
    work()
    with pytest.raises(RuntimeError, match="during capture"), torch.cuda.graph(torch.cuda.CUDAGraph()):
        work()


def test_a_graph_works_only_when_replayed_and_needs_its_memory(gpu):
    total, step, graph = ones(), ones(), torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        total += 2 * step
    assert total.tolist() == [1, 1]
    step.fill_(3)
    graph.replay()
    assert total.tolist() == [7, 7]
    del step
    with pytest.raises(AssertionError, match="freed"):
        graph.replay()


def test_it_catches_a_latent_that_scores_on_the_cpu(gpu, monkeypatch):
    flat = dist.ImproperUniform(dist.constraints.real_vector, (), (3,))
    monkeypatch.setattr(PointLatent, "forward", lambda self, batch: flat)
    trainer = Trainer(compose("latent=point", "guide=bow", "dim=3"), Bitext.from_pairs(PAIRS), progress=False)
    with pytest.raises(RuntimeError, match="same device"):
        trainer.train()
