"""Every neural experiment, and every option of the model's groups, trains on the simulated GPU and on a real one."""

import pytest
import torch

from pyro_embedalign.config.components import CONF
from pyro_embedalign.config.compose import compose
from pyro_embedalign.experiment import run_experiment
from pyro_embedalign.text import sample
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer

EXPERIMENTS = sorted(path.stem for path in (CONF / "experiment").glob("*.yaml") if "/baseline" not in path.read_text())
EXPERIMENTS.remove("counts_only")
SHORT = [pair for pair in sample.generate(200, 0) if max(len(pair.l1), len(pair.l2)) <= 8]


@pytest.fixture
def tiny(tmp_path):
    """Settings for two epochs of six steps, on pairs of one padded shape. Two more pairs have gold links."""
    for name, pairs in (("train", SHORT[:12]), ("dev", SHORT[12:14])):
        (tmp_path / f"{name}.l1").write_text("".join(" ".join(pair.l1) + "\n" for pair in pairs))
        (tmp_path / f"{name}.l2").write_text("".join(" ".join(pair.l2) + "\n" for pair in pairs))
    (tmp_path / "dev.links").write_text("0-0\n0-0\n")
    data = [f"data.{side}={tmp_path}/train.{side}" for side in ("l1", "l2")]
    data += [f"data.dev.{part}={tmp_path}/dev.{part}" for part in ("l1", "l2", "links")]
    sizes = "dim=4", "words.input_dim=4", "max_vocabulary=20"
    return "data=files", *data, *sizes, "trainer.epochs=2", "trainer.batch_size=2", "trainer.batch_scale=1"


def check_run(gpu, config, folder, caplog, captured=True):
    assert "dev" in run_experiment(config, folder / "run")
    warnings = [record.message for record in caplog.records if record.levelname == "WARNING"]
    assert gpu.backward_streams and all("too little text" in warning for warning in warnings)
    assert any(graph.replays > 1 for graph in gpu.graphs) == captured


@pytest.mark.slow
@pytest.mark.parametrize("name", EXPERIMENTS)
def test_experiment(name, tiny, kind_of_gpu, request, tmp_path, caplog, capfd):
    settings = [f"+experiment={name}", *tiny]
    pretrained = "name" in compose(*settings).guide
    if pretrained or name == "similarity":
        (tmp_path / "encoder").symlink_to(request.getfixturevalue("encoder"))
        settings.append(f"{'guide' if pretrained else name}.name={tmp_path}/encoder")
        settings += [] if pretrained else ["similarity.fit=1"]
    gpu = request.getfixturevalue("gpu")  # after the encoder, which other tests share
    check_run(gpu, compose(*settings), tmp_path, caplog, captured=not pretrained or name == "embed_pretrained")
    assert "slower" not in capfd.readouterr().err  # where the second process would warn


@pytest.mark.slow
@pytest.mark.parametrize(
    "settings",
    [
        "latent=sentence prior=diagonal likelihood=softmax head=mlp",
        "prior=hmm_markov",
        "prior=hmm collocation=history words=subwords",
    ],
)
def test_other_options(settings, tiny, gpu, tmp_path, caplog):
    check_run(gpu, compose("guide=bow", *settings.split(), *tiny), tmp_path, caplog)


def test_the_eager_step(tiny, gpu, tmp_path, caplog):
    config = compose("+experiment=nibm", "guide=bow", *tiny, "trainer.capture=false", "trainer.epochs=1")
    check_run(gpu, config, tmp_path, caplog, captured=False)


@pytest.mark.slow
def test_several_languages(tiny, gpu, tmp_path, caplog):
    others = f"data.others=[{{language: de, l1: {tmp_path}/train.l1, l2: {tmp_path}/train.l2}}]"
    config = compose("guide=bow", *tiny, others, "trainer.epochs=1")
    check_run(gpu, config, tmp_path, caplog, captured=False)


@pytest.mark.slow
def test_a_run_resumes_from_its_checkpoint(tiny, gpu, tmp_path):
    bitext = Bitext.from_pairs((pair.l1, pair.l2) for pair in SHORT[:4])
    whole = Trainer(compose("guide=bow", *tiny), bitext).train()
    epochs = Trainer(compose("guide=bow", *tiny), bitext, checkpoint=tmp_path / "checkpoint").epochs()
    next(epochs), next(epochs)  # the first epoch is saved when the caller asks for the second
    epochs.close()
    resumed = Trainer(compose("guide=bow", *tiny, "resume=true"), bitext, checkpoint=tmp_path / "checkpoint")
    assert resumed.checkpointer.resumed
    for ours, theirs in zip(
        resumed.train().networks.directions.parameters(), whole.networks.directions.parameters(), strict=True
    ):
        assert ours.is_cuda and torch.allclose(ours, theirs, atol=1e-5)
