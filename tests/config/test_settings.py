import pytest

from pyro_embedalign.config.settings import aligner_config, compose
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


def test_a_share_that_is_asked_for_is_not_lowered():
    assert aligner_config().trainer.effort and aligner_config(["trainer.share=1"], fast=True).trainer.effort is None


@pytest.mark.parametrize(
    "overrides, guide",
    [
        ("+experiment=embed guide.width=7", "ContextGuide"),
        ("+experiment=embed guide.context_dropout=0.5", "ConvGuide"),
        ("+experiment=embed prior.near=4", "ConvGuide"),
        ("+experiment=embed prior=diagonal prior.tension=3", "ConvGuide"),
        ("+experiment=embed likelihood=softmax", "ConvGuide"),
        ("+experiment=embed guide=context latent=sentence decoder=mlp", "ContextGuide"),
        ("+experiment=embed data=hansards_ende", "ContextGuide"),
        ("+experiment=embed_pretrained words=rows", "PretrainedGuide"),
        ("+experiment=embed counts=none", "ContextGuide"),
        ("+experiment=embed_pretrained guide.name=other guide.layers=0 dim=128", "MaskedLMGuide"),
        ("+experiment=embed_pretrained guide.tune=0.1", "PretrainedGuide"),
    ],
)
def test_the_experiments_for_meaning_take_the_keys_of_the_first_release(overrides, guide):
    assert compose(*overrides.split()).guide["_target_"].endswith(guide)
