import re
from dataclasses import asdict
from functools import cache

import pytest

from pyro_embedalign import InputError
from pyro_embedalign.config.compose import Overrides, compose
from pyro_embedalign.config.schema import flattened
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


FOLLOW_OTHERS = {"l1_likelihood.bias", "data.mirror"}  # conf/ takes them from another key, or from the environment


@cache
def preset(experiment):
    return compose(f"+experiment={experiment}")


def changes(before, after):
    before, after = dict(flattened(asdict(before))), dict(flattened(asdict(after)))
    return {key for key in before | after if before.get(key) != after.get(key)}


@pytest.mark.slow
@pytest.mark.parametrize("experiment", ["align", "fast", "embed", "embed_pretrained", "enfr", "similarity"])
@pytest.mark.parametrize(
    "override",
    ["prior=uniform", "prior=diagonal", "guide=conv", "words=rows", "likelihood=softmax", "latent=sentence",
     "counts=none", "counts=dirichlet", "data=hansards_ende", "trainer.share=0.3", "trainer.epochs=2"],
)  # fmt: skip
def test_an_override_changes_its_own_keys_or_says_why_it_cannot(experiment, override):
    key = override.partition("=")[0]
    try:
        changed = changes(preset(experiment), compose(f"+experiment={experiment}", override))
    except InputError as error:
        assert re.search("needs|takes no", str(error))
    else:
        assert {name for name in changed if not f"{name}.".startswith(f"{key}.")} <= FOLLOW_OTHERS


def test_the_recipe_for_meaning_keeps_its_guide_under_another_prior():
    assert compose("+experiment=embed", "prior=uniform") == compose("+experiment=embed")
    with pytest.raises(InputError, match="this prior or collocation needs trainer.thinning=null"):
        compose("+experiment=embed", "prior=diagonal")
    assert compose("+experiment=embed", "prior=diagonal", "trainer.thinning=null").guide == preset("embed").guide


@pytest.mark.parametrize("flags", [{}, {"fast": True}, {"encoder": "some/name"}, {"counts_only": True}])
@pytest.mark.parametrize("setting", ["guide.dropout=0.1", "trainer.share=0.3", "prior.near=2"])
@pytest.mark.slow
def test_a_setting_changes_that_key_alone(flags, setting):
    before, after = (Overrides.from_flags(settings, **flags).new_config() for settings in ([], [setting]))
    assert changes(before, after) == {setting.partition("=")[0]}


def test_a_pretrained_guide_beside_an_encoder_must_be_named():
    with pytest.raises(InputError, match="set guide.name"):
        Overrides.from_flags(["guide=pretrained"], encoder="some/name")


def test_several_languages_keep_their_counts():
    assert compose("data=hansards_ende", "counts=dirichlet").counts == preset("align").counts != {}
