"""Every pair of options trains, saves and loads, or is refused by name before training."""

import itertools
from dataclasses import asdict

import pytest
import torch

from pyro_embedalign import InputError, load
from pyro_embedalign.config.components import CONF
from pyro_embedalign.config.compose import compose
from pyro_embedalign.config.schema import Config, escaped
from pyro_embedalign.hints.user_hints import UserHints
from pyro_embedalign.networks import weights
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.trainer import Trainer
from tests.tiny import PAIRS

GROUPS = "words", "latent", "prior", "collocation", "guide", "likelihood", "l1_likelihood", "head", "decoder", "trainer"
OPTIONS = {group: sorted(path.stem for path in (CONF / group).glob("*.yaml")) for group in GROUPS}
OPTIONS["guide"].append("tuned")
OPTIONS["guide"].remove("masked_lm")  # it needs one kind of words, and has tests of its own
OPTIONS |= {"directions": ["forward", "both"], "languages": ["one", "two"], "hints": ["none", "both"]}
REFUSED = {
    (("prior", "hmm_markov"), ("collocation", "history")): "collocation does not combine with prior=hmm_markov",
    (("likelihood", "none"), ("l1_likelihood", "none")): "likelihood=none, l1_likelihood",
    (("likelihood", "none"), ("l1_likelihood", "same")): "likelihood=none, l1_likelihood",
    (("likelihood", "none"), ("languages", "two")): "likelihood=none .* no data.others",
    (("directions", "both"), ("languages", "two")): "data.others needs directions=forward",
}


def pairs_in(choice):
    return set(itertools.combinations(choice.items(), 2))


def covering_choices():
    """A few full choices that hold every allowed pair of options between them, found greedily."""
    everything = [(group, option) for group, options in OPTIONS.items() for option in options]
    left = {pair for pair in itertools.combinations(everything, 2) if pair[0][0] != pair[1][0]} - REFUSED.keys()
    while left:
        choice = completed(dict(min(left)), left)
        left -= pairs_in(choice)
        yield choice


def completed(choice, wanted):
    def worth(trial):
        found = pairs_in({group: trial[group] for group in OPTIONS if group in trial})
        return len(found & wanted) - 1000 * len(found & REFUSED.keys())

    for group, options in OPTIONS.items():
        if group not in choice:
            choice = max((choice | {group: option} for option in options), key=worth)
    return {group: choice[group] for group in OPTIONS}


def trainer_for(choice, encoder):
    choice = dict(choice)
    languages, hints, guide = choice.pop("languages"), choice.pop("hints"), choice["guide"]
    choice["guide"] = "pretrained" if guide == "tuned" else guide
    small = "dim=4", "trainer.epochs=3", "trainer.batch_size=2", "device=cpu", "data=files"
    values = asdict(compose(*(f"{group}={option}" for group, option in choice.items()), *small))
    bitext = Bitext.from_pairs(PAIRS)
    if choice["guide"] == "pretrained":
        values["guide"] |= {"name": str(encoder), "tune": 0.1 * (guide == "tuned")}
    if guide == "context":
        values["guide"]["hide"] = 0.1  # so that a few steps show it every word
    if languages == "two":
        values["data"]["others"] = [{"language": "de", "l2": "unread"}]
        bitext = Bitext(bitext.l1, bitext.l2, {"de": bitext.l1})
    if hints == "both":
        bitext = UserHints([[(0, 0)], None, None, None], glossary=[("b", "w")]).added_to(bitext)
    return Trainer(Config.parse(escaped(values)), bitext, progress=False)


@pytest.mark.parametrize("choice", list(covering_choices()), ids=lambda choice: "-".join(choice.values()))
@pytest.mark.slow
def test_it_trains_saves_and_loads(choice, encoder, tmp_path):
    trainer = trainer_for(choice, encoder)
    before = trainer.aligner.embed(["a b"])[0].mean
    aligner = trainer.train()
    aligner.save(tmp_path / "model")
    loaded = load(tmp_path / "model", "cpu")
    torch.testing.assert_close(
        weights(loaded.networks.directions), weights(aligner.networks.directions), rtol=0, atol=0
    )
    assert (loaded.embed(["a b"])[0].mean != before).all()
    for language in ["en", *aligner.vocabularies.others] * (choice["likelihood"] != "none"):
        assert loaded.into(language).align([*PAIRS, ("new", "neu")]) == aligner.into(language).align(
            [*PAIRS, ("new", "neu")]
        )


@pytest.mark.parametrize("pair", REFUSED)
def test_it_is_refused_by_name(pair, encoder):
    with pytest.raises(InputError, match=REFUSED[pair]):
        trainer_for(completed(dict(pair), set()), encoder)
