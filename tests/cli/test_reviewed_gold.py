"""Other commands read the pairs that a review accepted with no links."""

from contextlib import closing
from pathlib import Path

import pytest

from pyro_embedalign.links.files import parse_links
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.tools.review.gold_file import GoldFile


@pytest.fixture
def gold(corpus, tmp_path):
    """Pair 1 has a link, pair 2 is not reviewed, and pair 3 has no links."""
    with closing(GoldFile(tmp_path / "gold")) as file:
        file.read(Bitext.from_pairs(line.split(" ||| ") for line in corpus.read_text().splitlines()))
        file.put(0, parse_links("0-0", ""))
        file.put(2, parse_links("", ""))
    return file.path


def test_links_in_such_a_pair_are_scored_as_wrong(embedalign, gold, tmp_path):
    (tmp_path / "links").write_text("0-0\n" * 300)
    assert "precision\t50.00" in embedalign("score", gold, tmp_path / "links", "--skip-empty")[1]


@pytest.mark.parametrize("flags", [["--counts-only"], ["--fast", "--set=trainer.epochs=1"]])
def test_such_a_pair_is_known_to_have_none(embedalign, corpus, gold, flags):
    status, lines, _ = embedalign("align", "-i", corpus, "--known-links", gold, *flags)
    assert status == 0 and lines[0] == "0-0" and lines[1] and not lines[2]


def test_damaged_notes_are_an_error(embedalign, gold):
    Path(f"{gold}.review.json").write_text("{")
    status, _, messages = embedalign("score", gold, gold)
    assert status == 2 and "review.json is damaged" in messages
