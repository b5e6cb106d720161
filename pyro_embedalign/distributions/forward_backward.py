"""The forward-backward algorithm of the alignment HMM: in torch for any device, and compiled for the CPU.

The state is the last L1 position that was linked, 0 at the start. A link to NULL keeps the state.

emissions: [batch, n, 1 + m], log P(y_j | a_j = i).
moves: [batch, 1 + m, 1 + m], log P(a_j = i | state k) at [k, i].
l1_lengths, l2_lengths: [batch], not counting NULL.
"""

import math
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from pyro_embedalign.system import devices
from pyro_embedalign.system.banded import LONG
from pyro_embedalign.system.signals import interruptible

LOG2_E = math.log2(math.e)


class Expectations(NamedTuple):
    """log_likelihood: [batch]. Its gradients are `links`, for the emissions, and `moves`, for the moves."""

    log_likelihood: Tensor
    links: Tensor
    moves: Tensor


@torch.no_grad()
def forward_backward(emissions: Tensor, moves: Tensor, l1_lengths: Tensor, l2_lengths: Tensor) -> Expectations:
    run = compiled if devices.has_kernels(emissions) else reference
    return run(emissions, moves, l1_lengths, l2_lengths)


def reference(emissions: Tensor, moves: Tensor, l1_lengths: Tensor, l2_lengths: Tensor) -> Expectations:
    """Works with probabilities in double precision, rescaled at each word so that none underflows."""
    _, n, positions = emissions.shape
    live = (torch.arange(n, device=moves.device) < l2_lengths[:, None]).T[..., None]
    real = torch.arange(positions, device=moves.device) <= l1_lengths[:, None, None]
    emit = emissions.double().where(real, -torch.inf).transpose(0, 1)
    shift = emit.amax(-1, keepdim=True)
    emit, move = (emit - shift).exp(), moves.double().exp()
    null, word, stay, jump = emit[..., :1], emit[..., 1:], move[..., 0], move[..., 1:]

    state = F.pad(torch.ones_like(stay[:, :1]), (0, positions - 1))
    before, arrived, totals = [], [], []
    for j in range(n):
        before.append(state)
        arrived.append((state[:, None] @ jump)[:, 0] * word[j])
        state = state * stay * null[j] + F.pad(arrived[j], (1, 0))
        totals.append(state.sum(-1, keepdim=True))
        state = state / totals[j]

    future, futures = torch.ones_like(state), []
    for j in reversed(range(n)):
        futures.append(future / totals[j] * live[j])
        earlier = (jump @ (word[j] * futures[-1][:, 1:])[..., None])[..., 0] + stay * null[j] * futures[-1]
        future = earlier.where(live[j], 1.0)

    past, after = torch.stack(before), torch.stack(futures[::-1])
    stays = past * stay * null * after
    links = torch.cat([stays.sum(-1, keepdim=True), torch.stack(arrived) * after[..., 1:]], -1).transpose(0, 1)
    jumps = jump * (past.permute(1, 2, 0) @ (word * after[..., 1:]).transpose(0, 1))
    log_likelihood = (torch.stack(totals).log() + shift).where(live, 0.0).sum((0, 2))
    results = log_likelihood, links, torch.cat([stays.sum(0)[..., None], jumps], -1)
    return Expectations(*(result.to(emissions.dtype) for result in results))


def compiled(emissions: Tensor, moves: Tensor, l1_lengths: Tensor, l2_lengths: Tensor) -> Expectations:
    """As `reference`, one sentence at a time and with no work on padding."""
    from pyro_embedalign.system import kernels  # numba is slow to import, and only this path needs it

    real = torch.arange(emissions.shape[2]) <= l1_lengths[:, None, None]
    emit = emissions.detach().where(real, -torch.inf).double()
    shift = emit.amax(-1, keepdim=True)
    emit, move = emit.sub_(shift).mul_(LOG2_E).exp2_(), (moves.detach().double() * LOG2_E).exp2_()  # exp is slower
    inputs = emit, move, shift[..., 0], l1_lengths, l2_lengths
    arrays, is_long = [tensor.contiguous().numpy() for tensor in inputs], emissions.shape[2] > LONG
    results = interruptible(kernels.forward_backward, *arrays) if is_long else kernels.forward_backward(*arrays)
    return Expectations(*(torch.from_numpy(result).to(emissions.dtype) for result in results))
