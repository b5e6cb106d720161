import copy
import threading
from types import SimpleNamespace

import pytest
import torch
import torch.distributed as dist
from torch.testing import assert_close

from pyro_embedalign.config.schema import TrainerConfig
from pyro_embedalign.training import cluster
from pyro_embedalign.training.optimizers import Averager, Optimizer


def test_a_row_is_averaged_over_the_ranks_that_trained_it(monkeypatch):
    barrier, sent = threading.Barrier(2, timeout=30), []

    def total(tensor):
        sent.append(tensor.clone())
        barrier.wait()
        tensor.copy_(sum(sent[-2:]))
        barrier.wait()
        return tensor

    monkeypatch.setattr(cluster, "total", total)
    monkeypatch.setattr(cluster, "size", lambda: 2)
    start = torch.nn.Sequential(torch.nn.Embedding(4, 3), torch.nn.Linear(3, 1))
    ranks = [Optimizer(copy.deepcopy(start), TrainerConfig(row_lr=0.1)) for _ in range(2)]
    threads = [threading.Thread(target=Averager(rank)) for rank in ranks]
    for rank, rows in zip(ranks, ([0, 1], [1, 1, 2]), strict=True):
        rank.module(torch.tensor(rows)).square().sum().backward()
        rank(None)
    first, second = (copy.deepcopy(rank.module) for rank in ranks)
    squares = sum(rank.adagrad.squares["0.weight"] for rank in ranks) - 0.01

    for act in (threading.Thread.start, threading.Thread.join):
        for thread in threads:
            act(thread)
    rows = first[0].weight[0], (first[0].weight[1] + second[0].weight[1]) / 2, second[0].weight[2], start[0].weight[3]
    for rank in ranks:
        assert_close(rank.module[0].weight, torch.stack(rows))
        assert_close(rank.module[1].weight, (first[1].weight + second[1].weight) / 2)
        assert_close(rank.adagrad.squares["0.weight"], squares)


@pytest.mark.parametrize(
    "devices, alone, backend",
    [
        (["cuda:0", "cuda:1"], True, "nccl"),
        (["cuda:0", "cuda:1"], False, "gloo"),
        (["cuda:0", "cuda:0"], True, "gloo"),
        (["cuda:0", "cpu"], True, "gloo"),
        (["cpu", "cpu"], True, "gloo"),
    ],
    ids=["a GPU each", "two directions on each", "two ranks on one", "one rank without", "no GPUs"],
)
def test_nccl_is_only_for_processes_with_a_gpu_to_themselves(devices, alone, backend, monkeypatch):
    store, chosen = dist.HashStore(), []
    for name, value in {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": "0", "RANK": "0", "WORLD_SIZE": "2"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(cluster, "rank", lambda: int(threading.current_thread().name))
    monkeypatch.setattr(torch.cuda, "get_device_properties", lambda _: SimpleNamespace(uuid=devices[cluster.rank()]))
    monkeypatch.setattr(dist, "TCPStore", lambda *args, **options: store)
    monkeypatch.setattr(dist, "init_process_group", lambda backend, **options: chosen.append(backend))
    monkeypatch.setattr(dist, "destroy_process_group", lambda: None)

    def join(device):
        with cluster.joined("forward", own_gpu=alone and device != "cpu"):
            pass

    ranks = [threading.Thread(target=join, args=(d,), name=str(k), daemon=True) for k, d in enumerate(devices)]
    for rank in ranks:
        rank.start()
    for rank in ranks:
        rank.join(30)
    assert chosen == [backend, backend]


@pytest.mark.parametrize(
    "error, reported",
    [
        (RuntimeError("Connection closed by peer"), ConnectionError),
        (torch.OutOfMemoryError("CUDA out of memory."), torch.OutOfMemoryError),
    ],
)
def test_only_the_networks_failures_are_blamed_on_another_process(error, reported, monkeypatch):
    def all_reduce(tensor):
        raise error

    monkeypatch.setattr(cluster, "size", lambda: 2)
    monkeypatch.setattr(dist, "all_reduce", all_reduce)
    with pytest.raises(reported):
        cluster.total(torch.ones(1))
