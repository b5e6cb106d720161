"""The captured step, on the simulated GPU and on a real one if there is one."""

import copy
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch.testing import assert_close

from pyro_embedalign.batch import Batch
from pyro_embedalign.config.compose import compose
from pyro_embedalign.guides import BowGuide
from pyro_embedalign.hints.user_hints import UserHints
from pyro_embedalign.latents import StandardLatent
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.adagrad import RowAdagrad
from pyro_embedalign.training.captured import CapturedStep, Graphs, padded_width
from pyro_embedalign.training.loop import Loop, _training
from pyro_embedalign.training.step import Step
from pyro_embedalign.training.trainer import Trainer
from tests.gpu.real import real_gpu
from tests.gpu.simulator import simulated_gpu
from tests.tiny import PAIRS, tiny_aligner

BITEXT = Bitext.from_pairs((p.l1, p.l2) for p in sample.generate(400, 0) if max(map(len, (p.l1, p.l2))) <= 8)
ALIGNER = "+experiment=align guide.dropout=0 guide.context_dropout=0 likelihood.bfloat16=false"
ALIGNER += " l1_likelihood.negatives=40"
MODELS = ["guide=bow", "guide=birnn", ALIGNER]


@pytest.fixture
def nothing_random(monkeypatch):
    """With z at its mean and every word as a negative, padding is all that differs between the two steps."""
    monkeypatch.setattr(torch.distributions.Normal, "rsample", lambda self, shape=(): self.loc + 0 * self.scale)


class Diagonal:
    """A hint with another value in every cell and pair, so that a graph that kept an old one would show."""

    def add(self, grids, l1, l2, indices):
        for grid, k in zip(grids, indices, strict=True):
            i, j = np.ogrid[: 1 + l1.lengths[k], : 1 + l2.lengths[k]]
            grid[: i.size, : j.size] -= abs(i - j + k % 3)


def trainer_of(settings, bitext=BITEXT):
    small = "dim=8", "words.input_dim=8", "max_vocabulary=40", "directions=forward"
    schedules = "trainer.kl.ramp=0.5", "trainer.lr_decay=true"
    return Trainer(compose(*settings.split(), *small, *schedules, "device=cuda"), bitext)


def train(kind, trainer, steps=12, after_step=lambda step: None):
    """The step, and then its figures, the weights that it led to and Adam's counts of updates."""
    direction, figures = copy.deepcopy(trainer.aligner.forward), []
    step = kind(direction, trainer.aligner.config.trainer)
    for k in range(steps):
        with _training(direction):
            step.set_progress(k, steps)
            figures.append(step(trainer.bitext, np.arange(4 * k, 4 * k + 4)).clone().cpu())
        after_step(step)
    counts = {name: count for name, count in step.optimizer.state().items() if name.endswith(".steps")}
    return step, (figures, {name: tensor.cpu() for name, tensor in (direction.state_dict() | counts).items()})


def check_equals_eager(trainer, **options):
    step, captured = train(CapturedStep, trainer, **options)
    assert_close(captured, train(Step, trainer, options.get("steps", 12))[1], atol=2e-3, rtol=1e-3)
    return step.graphs


def was_replayed(graphs):
    return any(graphs.calls[key] > 3 for key in graphs.captured)


@pytest.mark.slow
@pytest.mark.parametrize("settings", MODELS)
def test_replaying_operators_equals_the_eager_step(settings, gpu, nothing_random):
    assert was_replayed(check_equals_eager(trainer_of(settings)))


@pytest.mark.gpu
@pytest.mark.parametrize("settings", MODELS)
@pytest.mark.parametrize("kind_of_gpu", [real_gpu])
def test_the_cuda_graph_equals_the_eager_step_with_hints(settings, gpu, nothing_random):
    assert was_replayed(check_equals_eager(trainer_of(settings, BITEXT.with_hints(Diagonal()))))


@pytest.mark.slow
def test_hints_are_inputs_of_the_graph(gpu, nothing_random):
    """Known links also put a weight in padded cells."""
    known = [[(0, 1)] if k % 2 else None for k in range(len(BITEXT))]
    graphs = check_equals_eager(trainer_of(ALIGNER, UserHints(known).added_to(BITEXT).with_hints(Diagonal())))
    assert len(graphs.captured) == 1 and all(graph.replays > 1 for graph in gpu.graphs)


def test_the_loop_captures_a_text_with_hints(gpu):
    trainer = trainer_of("guide=bow", BITEXT.with_hints(Diagonal()))
    assert isinstance(
        Loop(trainer.aligner.networks.forwards, trainer.bitext, trainer.aligner.config).steps[0], CapturedStep
    )


def test_decoding_other_text_leaves_the_spellings_that_a_graph_reads(gpu, nothing_random):
    trainer = trainer_of("guide=bow words=subwords")
    assert len(trainer.bitext.l1.words) > len(trainer.aligner.l1)  # some words have only their spelling
    other = trainer.aligner.batch(["a yeti"], ["un yéti"])

    def decode(step):
        if step.graphs.captured:
            step.direction.links(other)

    assert was_replayed(check_equals_eager(trainer, steps=5, after_step=decode))


@pytest.mark.parametrize("kind_of_gpu", [simulated_gpu])
def test_the_step_warms_up_on_a_side_stream(gpu):
    step, _ = train(CapturedStep, trainer_of("guide=bow"), steps=2)
    side, main = step.graphs.stream, gpu.default_stream
    assert gpu.backward_streams == [side, side] and gpu.stream is main
    assert side.awaited == [main, main] and main.awaited == [side, side]


def wait():
    torch.ones((), device="cuda").item()


def run_out_of_memory():
    raise torch.OutOfMemoryError("CUDA out of memory.")


@pytest.mark.parametrize(
    "owner, method, fail, cause",
    [
        (BowGuide, "encode", wait, "not permitted when stream is capturing"),
        (StandardLatent, "forward", wait, "not permitted when stream is capturing"),
        (RowAdagrad, "step", run_out_of_memory, "out of memory"),
    ],
    ids=["in the guide", "between guide and model", "halfway through the update"],
)
def test_a_failed_capture_falls_back_with_one_update(
    owner, method, fail, cause, gpu, nothing_random, monkeypatch, caplog
):
    real = getattr(owner, method)

    def failing(*args):
        if torch.cuda.is_current_stream_capturing():
            fail()
        return real(*args)

    monkeypatch.setattr(owner, method, failing)
    graphs = check_equals_eager(trainer_of("guide=bow"), steps=4)
    assert not graphs.captured and torch.cuda.current_stream() == gpu.default_stream
    (warning,) = caplog.messages
    assert "could not be captured" in warning and cause in warning


def test_a_component_that_waits_is_never_captured(gpu, monkeypatch, caplog):
    monkeypatch.setattr(BowGuide, "encode", lambda self, inputs, mask: inputs * int(mask.any()))
    train(CapturedStep, trainer_of("guide=bow"), steps=3)
    (warning,) = caplog.messages
    assert "waits for the GPU" in warning and not gpu.graphs


@pytest.mark.parametrize("kind_of_gpu", [simulated_gpu])
def test_another_threads_waits_leave_the_step_captured(gpu, nothing_random, monkeypatch, caplog, recwarn):
    theirs, encode, copies = torch.ones(2, device="cuda"), BowGuide.encode, []

    def copy_to_host():
        with gpu.in_this_thread():
            return theirs.cpu().tolist()

    def encode_while_another_thread_waits(*args):
        with ThreadPoolExecutor(1) as pool:
            copies.append(pool.submit(copy_to_host).result())
        return encode(*args)

    monkeypatch.setattr(BowGuide, "encode", encode_while_another_thread_waits)
    assert was_replayed(check_equals_eager(trainer_of("guide=bow"), steps=4))
    assert copies[:3] == [[1, 1]] * 3  # in the first call, the watched one and the captured one
    assert not caplog.messages and not any("synchronizing" in str(warning.message) for warning in recwarn)


def test_watching_for_waits_hides_no_other_warning(gpu):
    graphs = Graphs(torch.device("cuda"), lambda: None)
    for _ in range(2):
        with pytest.warns(UserWarning, match="of the user's own"):
            graphs.run(lambda: warnings.warn("of the user's own", stacklevel=1))
    assert graphs.can_capture


@pytest.mark.parametrize("likelihood", ["css", "frequency_css"])
def test_fixed_shapes_give_the_same_sampled_normaliser(likelihood):
    aligner = tiny_aligner(f"likelihood={likelihood}", "likelihood.negatives=2")
    bitext, z, results = aligner.encode(Bitext.from_pairs(PAIRS)), torch.randn(2, 4, 3).double(), []
    for width in (None, 8):
        torch.manual_seed(0)
        words = Batch.of(bitext, np.arange(2), aligner.networks.device, width).l2
        results.append(aligner.forward.l2.given_z(z, words).log_prob_table(words.ids)[:, :3])
    assert_close(*results)


def test_there_are_few_widths():
    widths = [padded_width(length) for length in range(1, 2001)]
    assert all(width >= length for length, width in enumerate(widths, 1)) and len(set(widths)) == 13
