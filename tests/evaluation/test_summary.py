import json

from pyro_embedalign.evaluation.summary import summarize


def write_runs(folder, runs):
    for number, (overrides, figures) in enumerate(runs):
        (folder / str(number)).mkdir()
        metrics = {"data": "files", "seed": 0, "overrides": overrides.split(), **figures}
        (folder / str(number) / "metrics.json").write_text(json.dumps(metrics))


def test_runs_that_differ_only_in_their_seed_share_a_row(tmp_path):
    write_runs(
        tmp_path,
        [
            ("+experiment=enfr guide=bow seed=1", {"dev": {"aer": 1}, "test": {"aer": 10, "f1": 3, "elbo": -5}}),
            ("+experiment=enfr guide=bow seed=2", {"dev": {"aer": 1}, "test": {"aer": 14, "f1": 3, "elbo": -5}}),
            ("+experiment=enfr guide=a|$b^$ seed=1", {"test": {"aer": 30}, "lst": {"gap_cos": 41}}),
        ],
    )
    assert summarize(tmp_path).splitlines() == [
        "| settings | seeds | test.aer | test.elbo | lst.gap_cos |",
        "| --- | --- | --- | --- | --- |",
        "| guide=bow | 2 | 12.00 ± 2.83 | -5.00 ± 0.00 | - |",
        r"| guide=a\|$b^$ | 1 | 30.00 | - | 41.00 |",
    ]
    assert (tmp_path / "summary.png").read_bytes().startswith(b"\x89PNG")


def test_runs_with_no_figures_and_no_runs_at_all(tmp_path):
    assert summarize(tmp_path) == "" and not list(tmp_path.iterdir())
    write_runs(tmp_path, [("seed=1", {}), ("seed=2", {})])
    assert summarize(tmp_path).splitlines()[2] == "| all | 2 |"
