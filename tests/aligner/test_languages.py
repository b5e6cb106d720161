"""Several L2 languages, from files to links."""

import pytest

from pyro_embedalign import InputError, load, score
from pyro_embedalign.cli import main
from pyro_embedalign.config.compose import compose
from pyro_embedalign.experiment import run_experiment
from pyro_embedalign.links.files import Gold, format_links
from pyro_embedalign.text import sample


def write(path, sentences):
    path.write_text("".join(" ".join(sentence) + "\n" for sentence in sentences))


def shouted(sentence):
    """A third language, whose word order is that of L1."""
    return [f"{word[::-1]}!" for word in sentence]


@pytest.mark.parametrize("separate", [False, True])
@pytest.mark.parametrize("experiment", ["counts_only", pytest.param("align", marks=pytest.mark.slow)])
def test_each_language_is_learned_from(experiment, separate, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    first, test = sample.generate(300, 0), sample.generate(30, 2)
    second = sample.generate(200, 1) if separate else first
    for name, sentences in {
        "en": (p.l1 for p in first),
        "fr": (p.l2 for p in first),
        "en2": (p.l1 for p in second),
    }.items():
        write(tmp_path / name, sentences)
    write(tmp_path / "xx", (shouted(p.l1) for p in second))
    write(tmp_path / "test.en", (p.l1 for p in test))
    write(tmp_path / "test.xx", (shouted(p.l1) for p in test))
    write(tmp_path / "gold", ([format_links((i, i) for i in range(len(p.l1)))] for p in test))
    other = f"{{language:xx,l2:xx,l1:{'en2' if separate else 'null'},test:{{l1:test.en,l2:test.xx,links:gold}}}}"
    data = "data=files", "data.l1=en", "data.l2=fr", "data.languages=[en,fr]", f"data.others=[{other}]"
    config = compose(f"+experiment={experiment}", "directions=forward", "trainer.epochs=5", "device=cpu", *data)
    assert run_experiment(config, tmp_path / "run")["test_xx"]["aer"] < 10

    aligner = load(tmp_path / "run" / "model")
    linked = {counts.units[1].vocabulary.words[0] for counts in (aligner.counts, aligner.into("xx").counts)}
    assert linked == {aligner.l2.words[0], aligner.vocabularies.others["xx"].words[0]}
    assert sum(aligner.l1.counts) == sum(len(p.l1) for p in first + second * separate)
    assert score([Gold(p.links, p.links) for p in test], aligner.align((p.l1, p.l2) for p in test))["aer"] < 20
    capsys.readouterr()
    main(["align", "--model", "run/model", "--into", "xx", "-s", "test.en", "-t", "test.xx"])
    assert capsys.readouterr().out == (tmp_path / "run" / "test_xx.links").read_text()
    with pytest.raises(InputError, match="no language 'de', only fr, xx"):
        aligner.into("de")
    with pytest.raises(InputError, match="one language of a larger model"):
        aligner.into("xx").save(tmp_path / "part")
