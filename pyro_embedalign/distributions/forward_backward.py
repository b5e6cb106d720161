"""The forward-backward algorithm of the alignment HMM: in torch for any device, and compiled for the CPU.

The state is the last L1 position that was linked, 0 at the start. A link to NULL keeps the state.

emissions: [batch, n, 1 + m], log P(y_j | a_j = i).
moves: [batch, 1 + m, 1 + m], log P(a_j = i | state k) at [k, i].
l1_lengths, l2_lengths: [batch], not counting NULL.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from pyro_embedalign.system import devices
from pyro_embedalign.system.compiling import compiled
from pyro_embedalign.system.signals import LONG_SENTENCE, interruptible

LOG2_E = math.log2(math.e)


class Expectations(NamedTuple):
    """log_likelihood: [batch]. Its gradients are `links`, for the emissions, and `moves`, for the moves."""

    log_likelihood: Tensor
    links: Tensor
    moves: Tensor


def forward_backward(emissions: Tensor, moves: Tensor, l1_lengths: Tensor, l2_lengths: Tensor) -> Expectations:
    run = fast if devices.has_kernels(emissions) else reference
    return run(emissions.detach(), moves.detach(), l1_lengths, l2_lengths)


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


def fast(emissions: Tensor, moves: Tensor, l1_lengths: Tensor, l2_lengths: Tensor) -> Expectations:
    """As `reference`, one sentence at a time and with no work on padding."""
    real = torch.arange(emissions.shape[2]) <= l1_lengths[:, None, None]
    emit = emissions.where(real, -torch.inf).double()
    shift = emit.amax(-1, keepdim=True)
    emit, move = emit.sub_(shift).mul_(LOG2_E).exp2_(), (moves.double() * LOG2_E).exp2_()  # exp is slower
    inputs = emit, move, shift[..., 0], l1_lengths, l2_lengths
    arrays, is_long = [tensor.contiguous().numpy() for tensor in inputs], emissions.shape[2] > LONG_SENTENCE
    results = interruptible(_kernel, *arrays) if is_long else _kernel(*arrays)
    return Expectations(*(torch.from_numpy(result).to(emissions.dtype) for result in results))


@compiled
def _kernel(
    emit: np.ndarray, move: np.ndarray, shift: np.ndarray, l1_lengths: np.ndarray, l2_lengths: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """`emit` and `move` are probabilities, `emit` divided by exp(`shift`)."""
    log_likelihood, links, counts = np.zeros(len(emit)), np.zeros(emit.shape), np.zeros(move.shape)
    _, words, positions = emit.shape
    states, totals = np.zeros((words + 1, positions)), np.zeros(words)
    future, arrived, weighted = np.zeros(positions), np.zeros(positions), np.zeros(positions)
    states[0, 0] = 1.0
    for b in range(len(emit)):
        # Unsigned, so that numba adds no check for a negative index, and the loops over i are vectorised.
        size, n = np.uint64(l1_lengths[b] + 1), l2_lengths[b]
        for j in range(n):
            arrived[:], total = 0.0, 0.0
            for k in range(size):
                state = states[j, k]
                for i in range(size):
                    arrived[i] += state * move[b, k, i]
            arrived[0] = 0.0
            for i in range(size):
                links[b, j, i] = arrived[i] * emit[b, j, i]
                states[j + 1, i] = links[b, j, i] + states[j, i] * move[b, i, 0] * emit[b, j, 0]
                total += states[j + 1, i]
            for i in range(size):
                states[j + 1, i] /= total
            totals[j] = total
            log_likelihood[b] += np.log(total) + shift[b, j]

        future[:] = 1.0
        for j in range(n - 1, -1, -1):
            for i in range(size):
                future[i] /= totals[j]
                links[b, j, i] *= future[i]
                weighted[i] = emit[b, j, i] * future[i]
            weighted[0] = 0.0
            for k in range(size):
                state, earlier = states[j, k], 0.0
                for i in range(size):
                    step = move[b, k, i] * weighted[i]
                    earlier += step
                    counts[b, k, i] += state * step
                stay = move[b, k, 0] * emit[b, j, 0] * future[k]  # NULL leads back to state k
                links[b, j, 0] += state * stay
                counts[b, k, 0] += state * stay
                future[k] = earlier + stay
    return log_likelihood, links, counts
