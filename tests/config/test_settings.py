import pytest

from pyro_embedalign.config.settings import compose
from tests.tiny import options


@pytest.mark.parametrize("data", options("data"))
def test_every_data_config_composes(data):
    assert compose(f"data={data}").data.name == data


@pytest.mark.parametrize("experiment, data", [("enfr", "hansards100k"), ("ende", "ende")])
def test_the_papers_settings(experiment, data):
    config = compose(f"+experiment={experiment}")
    assert (config.data.name, config.dim, config.words["input_dim"], config.guide["hidden"]) == (data, 100, 128, 100)
    assert (config.trainer.epochs, config.trainer.batch_size, config.trainer.lr) == (30, 100, 1e-3)
    assert config.likelihood["negatives"] == 1000
