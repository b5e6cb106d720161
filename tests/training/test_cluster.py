import copy
import threading

import torch
from torch.testing import assert_close

from pyro_embedalign.config.schema import TrainerConfig
from pyro_embedalign.training import cluster
from pyro_embedalign.training.optimizers import Optimizer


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
    threads = [threading.Thread(target=cluster.Averager(rank)) for rank in ranks]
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
