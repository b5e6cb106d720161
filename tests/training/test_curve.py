import pytest

from pyro_embedalign.training.curve import Curve


@pytest.mark.parametrize(
    "epochs, dev, last", [(1, {}, ["90", "1,000", "0"]), (3, {"dev_aer": 12.5}, ["30", "3,000", "0", "12.5"])]
)
def test_each_figure_has_its_panel_with_its_last_value_in_view(tmp_path, epochs, dev, last):
    curve = Curve(tmp_path)
    for epoch in range(1, epochs + 1):
        curve.add({"epoch": epoch, "loss": 90 / epoch, "elbo": -1.0, "kl": 1000 * epoch, "kl_weight": 0.0} | dev)
    panels = curve.figure().axes
    assert [panel.texts[0].get_text() for panel in panels] == last
    for panel in panels:
        (low, high), values = panel.get_ylim(), panel.lines[0].get_ydata()
        assert low <= min(values) <= max(values) < high
        assert list(panel.get_xticks()) == list(range(1, epochs + 1))
