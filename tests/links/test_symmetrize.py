import pytest
from hypothesis import given
from hypothesis import strategies as st

from pyro_embedalign.links.symmetrize import SYMMETRIZERS

# 1-1 and then 2-1 grow from 0-0. 4-4 touches nothing and joins two free words; 0-6 joins one.
FORWARD, REVERSE = {(0, 0), (1, 1), (4, 4), (0, 6)}, {(0, 0), (2, 1)}


@pytest.mark.parametrize(
    "method, expected",
    [
        ("intersect", {(0, 0)}),
        ("union", FORWARD | REVERSE),
        ("grow-diag", {(0, 0), (1, 1), (2, 1)}),
        ("grow-diag-final-and", {(0, 0), (1, 1), (2, 1), (4, 4)}),
        ("grow-diag-final", {(0, 0), (1, 1), (2, 1), (4, 4), (0, 6)}),
    ],
)
def test_a_worked_example(method, expected):
    assert SYMMETRIZERS[method](FORWARD, REVERSE) == expected


def test_a_link_between_two_linked_words_is_never_added():
    both = {(0, 0), (1, 1)}
    assert SYMMETRIZERS["grow-diag-final"](both | {(0, 1)}, both) == both


@given(
    i_of=st.dictionaries(st.integers(0, 5), st.integers(0, 4)),
    j_of=st.dictionaries(st.integers(0, 4), st.integers(0, 5)),
)
def test_the_methods_lie_between_the_intersection_and_the_union(i_of, j_of):
    forward, reverse = {(i, j) for j, i in i_of.items()}, set(j_of.items())
    links = {name: symmetrize(forward, reverse) for name, symmetrize in SYMMETRIZERS.items()}
    for final in ("grow-diag-final", "grow-diag-final-and"):
        assert links["intersect"] <= links["grow-diag"] <= links[final] <= links["union"]
    for side in (0, 1):  # final leaves no word of the union unlinked
        assert {link[side] for link in links["grow-diag-final"]} == {link[side] for link in links["union"]}
