import numpy as np
import pytest

from pyro_embedalign import InputError, find_senses, load, train
from pyro_embedalign.text import sample
from tests.conftest import FIXTURES
from tests.tiny import tiny_aligner

TEXT = ["a b c", "", "B a b", "c d", "e b"]


@pytest.fixture(scope="module")
def aligner(model):
    return load(model, "cpu")


def test_every_occurrence_has_its_own_gaussian_whatever_its_case(aligner):
    found = find_senses(aligner, ["the red car", "a dog", "Car or car", "car " * 2001], "CAR")
    assert [(o.line, o.position) for o in found.occurrences] == [(0, 2), (2, 0), (2, 2)] and found.total == 3
    (last,) = aligner.embed(["Car or car"])
    np.testing.assert_allclose([found.mean[1:], found.scale[1:]], [last.mean[::2], last.scale[::2]], atol=1e-5)
    (sense,) = found.senses
    assert (sense.share, sense.translations[0][0]) == (1, "voiture") and sense.substitutes
    assert sorted(sense.typical) == found.occurrences


def test_a_long_stream_is_sampled_evenly_and_by_the_seed(aligner):
    def lines(seed):
        found = find_senses(aligner, ("the car" for _ in range(1000)), "car", occurrences=60, seed=seed)
        assert "A sample of 60 of 1,000 occurrences" in found.page()
        return [occurrence.line for occurrence in found.occurrences]

    first = lines(0)
    assert first == lines(0) != lines(1) and np.mean(first) == pytest.approx(500, abs=120)


@pytest.mark.slow
def test_a_trained_model_tells_senses_apart_and_not_genders():
    pairs = sample.generate(2000, 0)
    settings = ["guide=birnn", "directions=forward", "trainer.epochs=3", "device=cpu"]
    model, text = train([(p.l1, p.l2) for p in pairs], settings=settings, progress=False), [p.l1 for p in pairs]
    assert len(find_senses(model, text, "small").senses) == 1
    found = find_senses(model, text, "bill")
    names = [sense.translations[0][0] for sense in found.senses]
    gold = [pairs[o.line].l2[dict(pairs[o.line].links)[o.position]] for o in found.occurrences]
    assert sorted(names) == ["billet", "facture"]
    assert np.mean(np.array(names)[found.groups] == gold) > 0.9


@pytest.mark.parametrize(
    "setting, parts",
    [
        ("latent=point", ["<dt>translations"]),
        ("likelihood=none", ["<ellipse", "<dt>substitutes"]),
        ("l1_likelihood=none", ["<ellipse", "<dt>translations"]),
    ],
)
def test_a_model_that_lacks_a_part_shows_the_rest(setting, parts):
    model = tiny_aligner("guide=conv", "l1_likelihood=css", setting)
    model.networks.directions.eval()
    page = find_senses(model, TEXT, "b", senses=2).page()
    assert page.count("<section") == 2
    assert [part for part in ("<ellipse", "<dt>translations", "<dt>substitutes") if part in page] == parts


def test_markup_in_the_text_is_only_text(aligner, caplog):
    found = find_senses(aligner, ['the <script> "></svg><img> car'], "<script>")
    for html in (found.page(), found._repr_html_()):
        assert "<script" not in html and "<img" not in html and "<mark>&lt;script&gt;</mark>" in html
    assert "not in the model's vocabulary" in caplog.text


@pytest.mark.parametrize(
    "text, options, message",
    [
        (["the dog"], {}, "'car' is not a token"),
        ("the car", {}, "not one string"),
        (["car"], {"senses": 0}, "between 1 and 8"),
        (["car", "car"], {"senses": 2}, "only 1 of"),
        (["car"], {"occurrences": 0}, "positive"),
        (["car"], {"seed": -1}, "negative"),
    ],
)
def test_bad_arguments_are_named(aligner, text, options, message):
    with pytest.raises(InputError, match=message):
        find_senses(aligner, text, "car", **options)


def test_link_counts_alone_have_no_senses():
    with pytest.raises(InputError, match="no word vectors"):
        find_senses(load(FIXTURES / "format2" / "model", counts_only=True), ["car"], "car")
