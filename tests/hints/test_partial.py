import numpy as np
import pytest

from pyro_embedalign import InputError, load
from pyro_embedalign.hints.known_links import excerpt, known_pairs
from pyro_embedalign.hints.partial_links import partial_pairs, read_partial_links
from pyro_embedalign.hints.user_hints import UserHints
from pyro_embedalign.links.symmetrize import METHODS
from pyro_embedalign.text.bitext import Bitext

CAR = "the red car", "la voiture rouge"


@pytest.fixture(scope="module")
def aligner(model):
    return load(model, "cpu")


def hinted(partial, known=None):
    return UserHints(known, partial).added_to(Bitext.from_pairs([("a b", "x y")] * 3))


@pytest.mark.parametrize("method", METHODS)
def test_a_required_link_is_added_and_a_forbidden_one_is_not_made(method, aligner):
    choices = [None, {(1, 1): True}, {(0, 0): False}]
    free, required, forbidden, last = aligner.align([CAR] * 4, method=method, partial_links=choices)
    assert free.links == last.links == [(0, 0), (1, 2), (2, 1)]
    assert required.links == [(0, 0), (1, 1), (1, 2), (2, 1)] and required.scores[1, 1] == 1
    assert (0, 0) not in forbidden.links and {(1, 2), (2, 1)} <= set(forbidden.links)


def test_training_gives_a_word_its_required_link_and_no_forbidden_one():
    grids = hinted([{(0, 1): True}, {(0, 1): False}]).hint_grids(np.arange(3), 2, 2)
    assert (grids[0] == 0).tolist() == [[True, True, False], [False, False, True], [True, True, False]]
    assert np.argwhere(grids[1:]).tolist() == [[0, 1, 2]]


@pytest.mark.parametrize(
    "partial, cause",
    [
        ([None, {(2, 0): False}], "line 2: link 2-0 is outside sentences of 2 and 2"),
        ([{(0, -1): True}], "line 1: link 0--1 is outside"),
        ([None] * 3 + [{(0, 0): True}], "line 4 has links, but the text has 3"),
        ([{(0, 1): True}], "line 1: link 0-1 is required, but the pair's known links lack it"),
        ([{(0, 0): False}], "line 1: link 0-0 is forbidden, but the pair's known links have it"),
        ([[(0, 0)]], "line 1: expected"),
        ([{"0-0": True}], "line 1: expected"),
    ],
)
def test_links_that_cannot_hold_are_refused(partial, cause):
    with pytest.raises(InputError, match=f"partial_links, {cause}"):
        hinted(partial, known=[[(0, 0)]])


def test_a_file_has_a_line_for_each_pair(tmp_path):
    (tmp_path / "links").write_bytes(b"\xef\xbb\xbf0-1:0.93  1!1\t0-1\r\n\r\n2!0")
    assert read_partial_links(tmp_path / "links") == [{(0, 1): True, (1, 1): False}, None, {(2, 0): False}]


@pytest.mark.parametrize("line, cause", [("0-1 0!1", "link 0-1 is both"), ("0?1", "'0.1' is neither")])
def test_a_bad_line_is_named(line, cause, tmp_path):
    (tmp_path / "links").write_text(f"\n{line}\n")
    with pytest.raises(InputError, match=f"links, line 2: {cause}"):
        read_partial_links(tmp_path / "links")


def test_known_links_may_end_early_or_in_empty_lines():
    assert list(known_pairs(hinted(None, [None, [(0, 0)]]))) == [1]
    assert list(known_pairs(hinted(None, [[(0, 0)], None, None, [], None]))) == [0]
    with pytest.raises(InputError, match="has links for 4 pairs, but the text has 3"):
        hinted(None, [None, None, None, [(0, 0)]])


def test_an_excerpt_keeps_each_hint_with_its_pair():
    whole = hinted([{(0, 0): True}, {(1, 0): False}], known=[None, None, [(1, 1)]])
    part = excerpt(whole, range(1, 3))
    assert partial_pairs(part) == {0: {(1, 0): False}} and known_pairs(part) == {1: known_pairs(whole)[2]}
